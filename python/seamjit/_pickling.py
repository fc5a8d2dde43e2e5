"""Pickles a jitted function as its original would be: by name, or by value under cloudpickle."""

from collections.abc import Callable
from typing import Any

from seamjit import _sources
from seamjit._decorator import jit
from seamjit._fingerprint import fingerprint, is_found_by_name
from seamjit._function import JitFunction
from seamjit._reach import Reach

_MAX_REUSED = 256
# Each task brings its own pickle of a function, and would otherwise start cold.
_reused: dict[bytes, JitFunction[..., Any]] = {}


def reduce(function: JitFunction[..., Any], pickler: dict[str, Any]) -> str | tuple[Any, ...]:
    """`pickler` is the globals of the code that asked, since pickle's protocol does not say."""
    # Some libraries carry cloudpickle under a name of their own.
    is_cloudpickle = "cloudpickle" in pickler.get("__name__", "")
    sent_by_value = ["__main__", *pickler.get("_PICKLE_BY_VALUE_MODULES", ())]
    module = f"{function.__module__}."
    by_value = is_cloudpickle and any(module.startswith(f"{name}.") for name in sent_by_value)
    if is_found_by_name(function) and not by_value:
        return str(function.__qualname__)
    excerpts, key = [], None
    if is_cloudpickle:
        helpers = Reach(function).functions()
        excerpts = sorted({found for helper in helpers if (found := _sources.excerpt(helper))})
        key = fingerprint(function) if len(sent_by_value) == 1 else None
    arguments = (function.__wrapped__, function.__seamjit_options__, excerpts, key)
    # A recursive function is rebuilt before its original is complete, so its name comes as state.
    return rebuild, arguments, vars(function) if key is None else _own_state(function)


def _own_state(function: JitFunction[..., Any]) -> dict[str, Any]:
    """A reused function keeps the original that it has."""
    return {name: value for name, value in vars(function).items() if name != "__wrapped__"}


def rebuild(
    original: Callable[..., Any],
    options: dict[str, bool],
    excerpts: list[_sources.Excerpt],
    key: bytes | None,
) -> JitFunction[..., Any]:
    _sources.receive(excerpts)
    function = jit(original, **options)
    if key is None:
        return function
    if len(_reused) >= _MAX_REUSED:
        _reused.clear()
    return _reused.setdefault(key, function)
