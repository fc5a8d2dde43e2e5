"""Pickles a jitted function as its original would be: by name, or by value under cloudpickle."""

import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

from seamjit import _sources
from seamjit._decorator import jit
from seamjit._fingerprint import fingerprint, is_found_by_name
from seamjit._function import JitCallable, JitFunction, is_cloudpickle
from seamjit._reach import Reach

_MAX_REUSED = 256
# Each task brings its own pickle of a function, and would otherwise start cold.
_reused: dict[bytes, JitFunction[..., Any]] = {}


def goes_by_name(function: Any, pickler: dict[str, Any]) -> bool:
    """`pickler` is the globals of the code that asked, since pickle's protocol does not say."""
    sent_by_value = ["__main__", *pickler.get("_PICKLE_BY_VALUE_MODULES", ())]
    is_listed = any(f"{function.__module__}.".startswith(f"{name}.") for name in sent_by_value)
    return is_found_by_name(function) and not (is_listed and is_cloudpickle(pickler))


def reduce(function: JitFunction[..., Any], pickler: dict[str, Any]) -> str | tuple[Any, ...]:
    if goes_by_name(function, pickler):
        return str(function.__qualname__)
    excerpts, key = [], None
    if is_cloudpickle(pickler):
        helpers = Reach(function).functions()
        excerpts = sorted({found for helper in helpers if (found := _sources.excerpt(helper))})
        key = None if pickler.get("_PICKLE_BY_VALUE_MODULES") else fingerprint(function)
    arguments = (function.__wrapped__, function.__seamjit_options__, excerpts, key)
    return rebuild, arguments, vars(function) if type(function) is JitCallable else None


def dask_token(function: JitFunction[..., Any]) -> object:
    """Dask wants the same token for a copy, and the bytes of a pickle by value would differ."""
    if goes_by_name(function, {"__name__": "cloudpickle"}):
        return function.__module__, function.__qualname__
    normalize = sys.modules["dask.base"].normalize_token
    return normalize((function.__wrapped__, function.__seamjit_options__))


def rebuild(
    original: Callable[..., Any],
    options: dict[str, bool],
    excerpts: list[_sources.Excerpt],
    key: bytes | None,
) -> JitFunction[..., Any]:
    function = jit(original, **options)
    _sources.receive(excerpts, original if isinstance(original, FunctionType) else function)
    if key is None:
        return function
    if len(_reused) >= _MAX_REUSED:
        _reused.clear()
    return _reused.setdefault(key, function)
