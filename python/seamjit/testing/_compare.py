"""Compares two results by value, type, dtype, memory order and the sign of zero."""

from __future__ import annotations

import dataclasses
import inspect
import sys
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np


def difference(
    want: Any, got: Any, rtol: float | None = 0, types: bool = True, at: str = ""
) -> str | None:
    """Describe the first difference, or return None. With `types` off, only values count.

    Any NaN equals any other. `rtol` is relative to the largest finite element of an array.
    None allows for the rounding of reductions: half the digits of each type.
    """

    def first(pairs: Iterable[tuple[Any, Any, Any]]) -> str | None:
        found = (difference(a, b, rtol, types, f"{at}[{key!r}]") for key, a, b in pairs)
        return next(filter(None, found), None)

    if want is got:
        return None
    if types and type(want).__qualname__ != type(got).__qualname__:
        return f"{_mismatch(want, got, at)} ({type(got).__name__}, not {type(want).__name__})"
    if isinstance(want, np.ma.MaskedArray):
        parts: tuple[Any, ...] = (np.ma.getmaskarray, np.ma.filled)
        return first((part.__name__, part(want), part(got)) for part in parts)
    if type(want).__module__.startswith("pandas") and hasattr(want, "to_dict"):
        return difference(_columns(want), _columns(got), rtol, types, at)
    if isinstance(want, (np.ndarray, np.generic, float, complex)):
        return _array_difference(np.asarray(want), np.asarray(got), rtol, types, at)
    if dataclasses.is_dataclass(want) and not isinstance(want, type):
        names = [field.name for field in dataclasses.fields(want)]
        return first((name, getattr(want, name), getattr(got, name)) for name in names)
    if isinstance(want, dict):
        if not isinstance(got, dict) or want.keys() != got.keys():
            return _mismatch(want, got, at)
        order = difference(list(want), list(got), rtol, types, f"{at}.keys()")
        return order or first((key, want[key], got[key]) for key in want)
    if isinstance(want, (list, tuple, deque)):
        if not hasattr(got, "__len__") or len(want) != len(got):
            return _mismatch(want, got, at)
        return first((i, a, b) for i, (a, b) in enumerate(zip(want, got, strict=True)))
    if isinstance(want, np.random.Generator):
        return difference(want.bit_generator.state, got.bit_generator.state, 0, types, at)
    if hasattr(want, "getvalue"):
        return difference(want.getvalue(), got.getvalue(), rtol, types, at)
    if callable(want):
        return None
    if want is not None and inspect.getattr_static(want, "__eq__") is vars(object)["__eq__"]:
        return difference(_attributes(want), _attributes(got), rtol, types, at)
    return None if want == got else _mismatch(want, got, at)


def _mismatch(want: Any, got: Any, at: str) -> str:
    return f"{at}: {got!r:.300}, expected {want!r:.300}"


def _attributes(instance: Any) -> dict[str, Any]:
    """The state of an instance of the program's own class; a library's objects are opaque."""
    package = type(instance).__module__.partition(".")[0]
    return {} if package in sys.stdlib_module_names else getattr(instance, "__dict__", {})


def _columns(table: Any) -> list[Any]:
    columns = table.items() if table.ndim == 2 else [(table.name, table)]
    return [(name, np.array(column)) for name, column in [("index", table.index), *columns]]


def _order(array: Any) -> tuple[bool, bool]:
    return array.flags.c_contiguous, array.flags.f_contiguous


def _array_difference(want: Any, got: Any, rtol: float | None, types: bool, at: str) -> str | None:
    if want.shape != got.shape or (types and want.dtype != got.dtype):
        return f"{at}: {got.dtype}{got.shape}, expected {want.dtype}{want.shape}"
    if types and _order(want) != _order(got):
        return f"{at}: strides {got.strides}, expected {want.strides}"
    if want.dtype == object:
        return difference(want.tolist(), got.tolist(), rtol, types, at)
    with np.errstate(all="ignore"):
        same = _same_elements(want, got, rtol)
    if same.all():
        return None
    i = int(np.argmin(same))
    return _mismatch(want.flat[i], got.flat[i], f"{at}.flat[{i}]" if want.ndim else at)


def _same_elements(want: Any, got: Any, rtol: float | None) -> Any:
    if want.dtype.kind not in "fcmM" or got.dtype.kind not in "fcmM":
        return np.asarray(want == got)
    if rtol != 0 and want.dtype.kind in "fc":
        rtol = rtol or float(np.finfo(want.dtype).eps) ** 0.5
        scale = np.abs(want[np.isfinite(want)]).max(initial=0)
        return np.isclose(got, want, rtol=rtol, atol=rtol * scale, equal_nan=True)
    if want.dtype.kind == got.dtype.kind == "c":
        return _same_elements(want.real, got.real, 0) & _same_elements(want.imag, got.imag, 0)
    same = want == got
    if want.dtype.kind == got.dtype.kind == "f":
        same &= np.signbit(want) == np.signbit(got)
    return same | (np.isnan(want) & np.isnan(got))
