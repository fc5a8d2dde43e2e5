"""`fastmath=True` frees the arithmetic, and keeps the program's own tests and errors."""

import math

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import assert_agrees, assert_native


def dot(a, b):
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i] ** 2
    return total


def partition(a, b):
    total = 0.0
    for i in range(len(a)):
        total += np.exp(-a[i] / b[i])
    return total


def waves(a, b):
    total = 0.0
    for i in range(len(a)):
        total += math.exp(a[i]) * math.log(b[i])
    return total


def count_gaps(a):
    count = 0
    for x in a:
        y = x * 2 + 1
        count += (y != y) + math.isnan(y - y) + math.isinf(y)
    return count


def ratio(x, y):
    return math.sqrt(x) / y + x % y


@pytest.mark.parametrize("function", [dot, partition, waves])
@pytest.mark.parametrize("dtype, rtol", [(np.float64, 1e-12), (np.float32, 1e-4)])
def test_sums_vectorise(function, dtype, rtol):
    a, b = (1 + np.random.default_rng(0).random((2, 1003))).astype(dtype)
    f = jit(fastmath=True)(function)
    assert_native(f, a, b, rtol=rtol)
    assert "fadd reassoc" in f.graph("llvm")
    assert "nnan" not in f.graph("llvm")


def test_arithmetic_is_exact_by_default():
    f = jit(dot)
    assert_native(f, np.arange(50.0), np.arange(50.0))
    assert "reassoc" not in f.graph("llvm")


def test_tests_for_nan_stay():
    with np.errstate(all="ignore"):
        assert_native(jit(fastmath=True)(count_gaps), np.array([1, np.nan, np.inf, 2] * 20))


@pytest.mark.parametrize("x, y", [(4.0, 0.0), (-4.0, 2.0)])
def test_exceptions_stay(x, y):
    f = jit(fastmath=True)(ratio)
    assert_native(f, 4.0, 2.0)
    assert_agrees(f, x, y)


@pytest.mark.parametrize("x, y", [(1e4, 1.0), (1.0, -1.0)])
def test_vector_math_still_raises(x, y):
    f, a, b = jit(fastmath=True)(waves), np.ones(200), np.ones(200)
    assert_native(f, a, b)
    a[77], b[77] = x, y
    assert_agrees(f, a, b)
