"""A JIT for Python that gives Python's exact answer."""

from seamjit._decorator import jit
from seamjit._function import JitFunction, Stats

__all__ = ["JitFunction", "Stats", "jit"]
