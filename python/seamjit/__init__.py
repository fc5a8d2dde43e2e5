"""A JIT for Python that gives Python's exact answer."""

from seamjit._decorator import jit
from seamjit._function import JitFunction, Stats
from seamjit._strict import FallbackError

__all__ = ["FallbackError", "JitFunction", "Stats", "jit"]
