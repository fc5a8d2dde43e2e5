"""What pandas calls for `engine=seamjit.jit`. It imports nothing until then."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from seamjit._function import JitFunction

_PYTHON_TYPES = {"b": bool, "i": int, "u": int, "f": float, "c": complex}


class PandasEngine:
    """The interface of `pandas.api.executors.BaseExecutionEngine`."""

    @staticmethod
    def map(
        data: Any, func: Any, args: tuple[Any, ...], kwargs: Any, decorator: Any, skip_na: bool
    ) -> Any:
        if data.ndim == 2:
            return data.apply(PandasEngine.map, args=(func, args, kwargs, decorator, skip_na))
        na_action = "ignore" if skip_na else None
        is_numeric = isinstance(data.dtype, np.dtype) and data.dtype.char in "?bhilBHILfdFD"
        if not is_numeric or data.empty:
            jitted = decorator(func)
            return data.map(lambda value: jitted(value, *args, **kwargs), na_action=na_action)
        convert = _PYTHON_TYPES[data.dtype.kind]
        results = _results(func, args, kwargs, decorator, data.to_numpy(), convert, skip_na)
        if isinstance(results, list):
            # Each call gives the next result, and pandas chooses the dtype as it would have.
            return data.map(functools.partial(next, iter(results)))
        return type(data)(results, index=data.index, name=data.name, copy=False)

    @staticmethod
    def apply(
        data: Any, func: Any, args: tuple[Any, ...], kwargs: Any, decorator: Any, axis: Any
    ) -> Any:
        if not isinstance(data, np.ndarray):
            return data.apply(decorator(func), axis=axis, args=args, **kwargs)
        by_column = axis in (0, "index", "rows")
        rows = data.T if by_column else data
        results = _results(func, args, kwargs, decorator, rows, None, False)
        if not isinstance(results, list):
            return results
        # As in pandas, NumPy casts each result to the type of the first, and a str is an object.
        each = (np.array(one, dtype=object) if isinstance(one, str) else one for one in results)
        return np.apply_along_axis(functools.partial(next, each), 0 if by_column else 1, data)


def _results(
    func: Any, args: Any, kwargs: Any, decorator: Any, items: Any, convert: Any, skip_na: bool
) -> Any:
    """An array if all results have one plain numeric type, or else a list."""
    code = getattr(func, "__code__", None)
    if isinstance(func, JitFunction):
        func = func.__wrapped__  # The loop inlines a plain function by its code.
    if kwargs:
        func = functools.partial(func, **kwargs)
    first = items[0] if convert is None else convert(items[0])
    if not (skip_na and first != first):
        first = func(first, *args)
    kind: Any = type(first)
    is_plain = kind in (float, bool, np.float64, np.int64) or (kind is int and abs(first) < 2**63)
    stored = np.empty(len(items) if is_plain else 0, kind if is_plain else float)
    stored[:1] = first if is_plain else 0
    rest: list[Any] = [] if is_plain else [first]
    loop = _loop_for(code, decorator, convert, kind if is_plain else float)
    loop(func, args, items, skip_na, stored, rest)
    if not rest:
        return stored
    return [*map(kind, stored[: len(items) - len(rest)]), *rest]


@functools.lru_cache(maxsize=64)
def _loop_for(code: object, decorator: Callable[..., Any], convert: Any, kind: Any) -> Any:
    """Each function's code gets machine code of its own."""

    def loop(func: Any, args: Any, items: Any, skip_na: bool, stored: Any, rest: list[Any]) -> None:
        is_uniform = not rest
        for i in range(1, len(items)):
            item = items[i] if convert is None else convert(items[i])
            result = item if skip_na and item != item else func(item, *args)
            if is_uniform and type(result) is kind and (kind is not int or abs(result) < 2**63):
                stored[i] = result
            else:
                is_uniform = False
                rest.append(result)

    return decorator(loop)
