"""How many threads large kernels may use."""

import operator

from seamjit import _core
from seamjit._variables import MAX_THREADS


def get_num_threads() -> int:
    """Return the limit. At first it is the cores that affinity and the container's quota allow."""
    return _core.get_num_threads()


def set_num_threads(count: int) -> None:
    """Use at most `count` threads, the calling one included. No result depends on it."""
    if not 1 <= operator.index(count) <= MAX_THREADS:
        raise ValueError(f"the number of threads must be from 1 to {MAX_THREADS}, not {count}")
    _core.set_num_threads(count)
