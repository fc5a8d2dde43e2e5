"""Reads the SEAMJIT_ environment variables, once, at import."""

import os

from seamjit import _core
from seamjit._variables import check_variables, whole_number

check_variables()

ENABLED = not whole_number("SEAMJIT_DISABLE")

if (warmup := whole_number("SEAMJIT_WARMUP")) is not None:
    _core.set_warmup(warmup)
_core.set_testing(bool(whole_number("SEAMJIT_TESTING")))
_core.skip_passes(os.environ.get("SEAMJIT_SKIP_PASSES", "").replace(",", " ").split())
NUM_THREADS = whole_number("SEAMJIT_NUM_THREADS")
if NUM_THREADS is not None:
    _core.set_num_threads(NUM_THREADS)
elif (_share := os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()).isdecimal():
    # This is how joblib and Dask give each worker its share of the cores.
    _core.set_num_threads(max(1, min(int(_share), _core.get_num_threads())))
