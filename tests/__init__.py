"""The Python tests, and the helpers that they share with the benchmarks."""

import os

# Tests compile many thousands of functions that nobody will run again.
os.environ["SEAMJIT_CACHE_DIR"] = ""
