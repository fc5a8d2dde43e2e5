"""The scalar types, with ordinary values of each and the values at which arithmetic goes wrong."""

import functools
import math

import numpy as np

PYTHON_TYPES = [bool, int, float, complex]
NUMPY_INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
NUMPY_TYPES = [np.bool_, *NUMPY_INTEGERS, np.float32, np.float64, np.complex64, np.complex128]
NATIVE_TYPES = PYTHON_TYPES + NUMPY_TYPES
# These need only be right. np.longlong has int64's bits, but is a class of its own.
RARE_TYPES = [np.float16, np.longdouble, np.clongdouble, np.longlong, np.ulonglong]

_INTEGERS = [0, 1, -1, 2, -3, 7, 63, 64, 128, -129, 256, 2**31, 2**32, 2**53 + 1, -(2**53) - 1]
_WORD_LIMITS = [2**63 - 1, -(2**63), 2**63, -(2**63) - 1, 2**64 - 1, 2**64, 10**400]
_FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.5, 0.1, 300.0, math.inf, -math.inf, math.nan]


def type_name(kind):
    return kind.__name__ if kind in PYTHON_TYPES else f"np.{kind.__name__}"


def category(kind):
    """NumPy's letter for the type: b, i, u, f or c."""
    return np.dtype(kind).kind


def ordinary(kind, whole):
    """A value near the small positive integer `whole`."""
    letter = category(kind)
    return kind({"f": whole + 0.25, "c": complex(whole, 0.5)}.get(letter, whole))


@functools.cache
def edges(kind):
    letter = category(kind)
    if letter == "b":
        return [kind(False), kind(True)]
    if kind is int:
        return _INTEGERS + _WORD_LIMITS
    if letter in "iu":
        info = np.iinfo(kind)
        values = {*_INTEGERS, info.min, info.min + 1, info.max - 1, info.max, info.bits}
        return [kind(v) for v in sorted(values) if info.min <= v <= info.max]
    info = np.finfo(kind)
    if letter == "f":
        powers = [v for v in (2.0**31, 2.0**53, 2.0**63, -(2.0**63), 2.0**64) if info.bits > 16]
        limits = [info.max, info.min, info.tiny, info.smallest_subnormal]
        return [kind(v) for v in _FLOATS + powers + limits]
    parts = [(0, 0), (-0.0, 0), (0, -0.0), (1, 0), (-1, 0), (-1, -0.0), (0, 1), (2, 0), (0.1, -2.5)]
    parts += [(math.inf, 0), (1, -math.inf), (math.nan, 1), (0, math.nan)]
    parts += [(info.max, info.max), (info.tiny, -info.tiny)]
    return [kind(complex(real, imaginary)) for real, imaginary in parts]
