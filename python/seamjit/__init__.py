"""A JIT for Python that gives Python's exact answer."""

from seamjit._decorator import jit
from seamjit._function import JitFunction, Stats
from seamjit._strict import FallbackError
from seamjit._threads import get_num_threads, set_num_threads

__all__ = ["FallbackError", "JitFunction", "Stats", "get_num_threads", "jit", "set_num_threads"]
