"""The Python tests and their helpers."""

import os

# Tests compile many thousands of functions that nobody will run again.
os.environ["SEAMJIT_CACHE_DIR"] = ""
# A fault in the compiler would otherwise pass for a function that runs as the original.
os.environ.setdefault("SEAMJIT_TESTING", "1")
