"""Hands a ufunc's call to operands that define `__array_ufunc__`, as NumPy does."""

from typing import Any

import numpy as np


def overriders(operands: tuple[Any, ...]) -> list[Any]:
    """One operand of each class that takes over ufuncs, subclasses first."""
    usual = np.ndarray.__array_ufunc__
    found: list[Any] = []
    for operand in operands:
        kind = type(operand)
        if getattr(kind, "__array_ufunc__", usual) is usual or kind in map(type, found):
            continue
        bases = (i for i, other in enumerate(found) if isinstance(operand, type(other)))
        found.insert(next(bases, len(found)), operand)
    return found


def hand_over(
    ufunc: Any, method: str, takers: list[Any], inputs: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """The result of the first taker that accepts the call."""
    if all(type(taker).__array_ufunc__ is not None for taker in takers):
        if any(map(_is_lazy, takers)):
            dtype = options.pop("dtype", None)
            ufunc = ChunkUfunc(ufunc, _guess_dtype(ufunc, inputs) if dtype is None else dtype)
        for taker in takers:
            result = type(taker).__array_ufunc__(taker, ufunc, method, *inputs, **options)
            if result is not NotImplemented:
                return result
    names = ", ".join(type(taker).__name__ for taker in takers)
    raise TypeError(f"{ufunc.__name__} does not support operands of type {names}")


def _is_lazy(operand: Any) -> bool:
    return hasattr(type(operand), "__dask_graph__") and operand.__dask_graph__() is not None


def _guess_dtype(ufunc: Any, inputs: tuple[Any, ...]) -> Any:
    samples: list[Any] = []
    for value, axes in zip(inputs, ufunc.core.inputs, strict=True):
        if np.isscalar(value):
            samples.append(value)
            continue
        array = value if hasattr(value, "shape") else np.asarray(value)
        core = array.shape[len(array.shape) - len(axes) :]
        samples.append(np.ones((1, *core), getattr(array, "dtype", np.float64)))
    try:
        with np.errstate(all="ignore"):
            results = ufunc(*samples)
    except Exception as error:
        raise TypeError(f"{ufunc.__name__} needs dtype= for a lazy array") from error
    dtypes = [each.dtype for each in (results if ufunc.nout > 1 else [results])]
    has_fractions = any(np.asarray(sample).dtype.kind in "fc" for sample in samples)
    dtypes = [np.dtype(float) if has_fractions and d.kind in "iu" else d for d in dtypes]
    return tuple(dtypes) if ufunc.nout > 1 else dtypes[0]


class ChunkUfunc:
    """A ufunc with one output dtype for all chunks. Dask would cast them to that of the first."""

    def __init__(self, ufunc: Any, dtype: Any) -> None:
        self.ufunc, self.dtype = ufunc, dtype
        self.__name__ = ufunc.__name__
        self.nin, self.nout, self.signature = ufunc.nin, ufunc.nout, ufunc.signature

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        return self.ufunc(*inputs, **{"dtype": self.dtype, **options})
