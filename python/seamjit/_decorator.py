"""The `jit` decorator."""

import functools
import linecache
import os
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any, overload

from seamjit import _numba
from seamjit._function import JitCallable, JitFunction, P, R
from seamjit._pandas_engine import PandasEngine

_OPTIONS = ("strict", "fastmath", "cache")
_NO_FUNCTION: Any = object()


@overload
def jit(
    function: Callable[P, R], /, *, strict: bool = ..., fastmath: bool = ..., cache: bool = ...
) -> JitFunction[P, R]: ...
@overload
def jit(
    *, strict: bool = ..., fastmath: bool = ..., cache: bool = ...
) -> Callable[[Callable[P, R]], JitFunction[P, R]]: ...
def jit(function: Any = _NO_FUNCTION, /, **options: Any) -> Any:
    """Return a callable that behaves as `function` does, and runs its numeric work natively."""
    for name, value in options.items():
        if name in _numba.OPTIONS:
            raise TypeError(
                f"jit() has no option {name!r}, which is Numba's: {_numba.OPTIONS[name]}"
            )
        if name not in _OPTIONS:
            raise TypeError(f"jit() has no option {name!r}: its options are {', '.join(_OPTIONS)}")
        if not isinstance(value, bool):
            raise TypeError(f"jit() option {name!r} must be True or False, not {value!r}")
    if function is _NO_FUNCTION:
        decorator = functools.partial(jit, **options)
        decorator.__dict__["__pandas_udf__"] = PandasEngine
        return decorator
    if type(function) is not FunctionType and _numba.is_signature(function):
        raise TypeError(_numba.SIGNATURE)
    if isinstance(function, JitFunction):
        function = function.__wrapped__
    if isinstance(function, (classmethod, staticmethod)):
        return type(function)(jit(function.__func__, **options))
    if isinstance(function, MethodType):
        return MethodType(jit(function.__func__, **options), function.__self__)
    if not callable(function):
        raise TypeError(f"jit() needs a callable, not {type(function).__name__}: {function!r}")
    if type(function) is FunctionType:
        if not os.path.isabs(function.__code__.co_filename):
            # The working directory may have changed by the first call.
            linecache.getlines(function.__code__.co_filename)
        return JitFunction(function, options)
    # Other attributes are read from the original as they are needed.
    return functools.update_wrapper(JitCallable(function, options), function, updated=())


jit.__dict__["__pandas_udf__"] = PandasEngine
