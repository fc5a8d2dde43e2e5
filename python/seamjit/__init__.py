"""A JIT for Python that gives Python's exact answer."""

from seamjit import _loading

TYPE_CHECKING = False

if TYPE_CHECKING or not _loading.is_deferred():
    from seamjit._decorator import jit
    from seamjit._function import JitFunction, Stats
    from seamjit._low_level import low_level_callable
    from seamjit._strict import FallbackError
    from seamjit._threads import get_num_threads, set_num_threads
    from seamjit._ufunc import Ufunc, vectorize

if not TYPE_CHECKING:
    __getattr__ = _loading.missing_attribute

__all__ = [
    "FallbackError",
    "JitFunction",
    "Stats",
    "Ufunc",
    "get_num_threads",
    "jit",
    "low_level_callable",
    "set_num_threads",
    "vectorize",
]
