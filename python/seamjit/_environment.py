"""Reads the SEAMJIT_ environment variables, once, at import."""

import os

from seamjit import _core
from seamjit._threads import MAX_THREADS


def _whole_number(name: str, most: int, least: int = 0) -> int | None:
    text = os.environ.get(name, "").strip()
    if not text:
        return None
    if not text.isdecimal() or not least <= int(text) <= most:
        raise ValueError(f"{name} must be a whole number from {least} to {most}, not {text!r}")
    return int(text)


ENABLED = not _whole_number("SEAMJIT_DISABLE", 1)

if (warmup := _whole_number("SEAMJIT_WARMUP", 10**12)) is not None:
    _core.set_warmup(warmup)
_core.set_testing(bool(_whole_number("SEAMJIT_TESTING", 1)))
NUM_THREADS = _whole_number("SEAMJIT_NUM_THREADS", MAX_THREADS, least=1)
if NUM_THREADS is not None:
    _core.set_num_threads(NUM_THREADS)
elif (_share := os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()).isdecimal():
    # This is how joblib and Dask give each worker its share of the cores.
    _core.set_num_threads(max(1, min(int(_share), _core.get_num_threads())))
