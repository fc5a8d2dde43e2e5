"""Nests whose loops change places give what CPython gives, wherever they have to stop."""

import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import seamjit
from seamjit import _core
from tests.fuzz import nests
from tests.support.checks import assert_agrees, assert_compiled, setting

SIDE = 39


def product(a, b, c):
    for i in range(3):
        for j in range(b.shape[1]):
            for k in range(a.shape[1]):
                c[i, j] += a[i, k] * b[k, j]


def convolution(a, b, c):
    for j in range(a.shape[1] - 5):
        c[0, j] = 0.0
        for p in range(len(a) // 2):
            for q in range(len(a) // 8):
                c[0, j] += a[p, j + q] * b[p, q]
        c[0, j] /= 3


def padded(a, b, c):
    n, m = a.shape
    for j in range(m):
        s = 0.0
        for p in range(n // 4):
            if 0 <= j + p - 3 < m:
                s += a[p, j + p - 3] * b[p, 2]
        c[0, j] = s


def columns(a, b, c):
    for j in range(a.shape[1]):
        for i in range(a.shape[0]):
            c[i, j] += a[i, j] / b[i, j]


def sweeps(a, b, c):
    for j in range(a.shape[1]):
        c[0, j] = a[0, j]
        for i in range(1, len(a)):
            c[i, j] = (a[i, j] - c[i - 1, j]) / b[i, j]
        for i in range(len(a) - 2, -1, -1):
            c[i, j] -= b[i, j] * c[i + 1, j]


def transpose(a, b, c):
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            c[j, i] = a[i, j]


def transpose_by_rows(a, b, c):
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            c[i, j] = a[j, i] / b[j, i]


@pytest.fixture(autouse=True)
def any_strides(request):
    """Lanes take a row each only for some strides, unless they are forced to."""
    spec = getattr(request.node, "callspec", None)
    takes_rows = spec is not None and spec.params.get("nest") is transpose_by_rows
    with setting(_core.set_always_vectorises, takes_rows):
        yield


def matrices(dtype=np.float64):
    return [each.astype(dtype) for each in np.random.default_rng(2).random((3, SIDE, SIDE))]


@pytest.mark.parametrize(
    ("nest", "remark"),
    [(nest, "jammed") for nest in (product, convolution, padded)]
    + [(nest, "interchanged") for nest in (columns, sweeps, transpose, transpose_by_rows)],
)
def test_any_pass_may_be_unusual(nest, remark):
    jitted = seamjit.jit(nest)
    assert_compiled(jitted, *matrices())
    assert remark in str(jitted.explain(*matrices()))
    with setting(_core.set_max_compilations, 1):
        for odd in (0.0, 1e308, math.inf, math.nan):
            for at in ((0, 0), (2, 5), (17, 2), (30, 33)):
                given = matrices()
                given[1][at] = odd
                assert_agrees(jitted, *given)
                with np.errstate(all="raise"):
                    assert_agrees(jitted, *given)
        for short in range(3):
            given = matrices()
            given[short] = given[short][:20].copy()
            assert_agrees(jitted, *given)


@pytest.mark.parametrize("nest", [product, sweeps])
def test_single_precision(nest):
    assert_compiled(seamjit.jit(nest), *matrices(np.float32))


def test_rows_that_crowd_the_cache():
    jitted = seamjit.jit(transpose_by_rows)
    a, b = np.random.default_rng(4).random((2, 256, 256))
    assert_compiled(jitted, a, b, np.zeros_like(a))
    b[200, 13] = 0.0
    with np.errstate(all="raise"):
        assert_agrees(jitted, a, b, np.zeros_like(a))


def test_integer_products_of_any_size():
    jitted = seamjit.jit(product)
    a, b, c = (each.astype(np.int64) - 50 for each in np.multiply(matrices(), 100))
    assert_compiled(jitted, a, b, c)
    assert "jammed" in str(jitted.explain(a, b, c.copy()))
    for large in (2**31 - 1, 2**31, -(2**31), -(2**31) - 1, 2**40, 2**62):
        b[7, 9] = large
        assert_agrees(jitted, a, b, c)


def shifts(a, down, across):
    for j in range(17, 50):
        for i in range(2, len(a) - 2):
            a[i, j] = a[i + down, j + across] * 0.5 + 1


def test_columns_at_any_distance():
    jitted = seamjit.jit(shifts)
    a = np.random.default_rng(3).random((9, 70))
    assert_compiled(jitted, a, 1, 0)
    assert "interchanged" in str(jitted.explain(a.copy(), 1, 0))
    for down in (-1, 0, 1):
        for across in (-17, -16, -15, -4, -3, -1, 0, 1, 3, 4, 15, 16):
            assert_agrees(jitted, a, down, across)


@pytest.mark.parametrize("nest", [columns, transpose_by_rows])
def test_rows_that_overlap(nest):
    jitted = seamjit.jit(nest)
    a, b, _ = matrices()
    for row in (SIDE + 1, SIDE + 1, SIDE + 1, 20, 16, 15, 4, 3, 0):
        mine, plain = np.zeros((2, 2 * SIDE * SIDE))
        jitted(a, b, as_strided(mine, a.shape, (8 * row, 8)))
        nest(a, b, as_strided(plain, a.shape, (8 * row, 8)))
        assert mine.tolist() == plain.tolist()
    assert jitted.stats().native_entries


@pytest.mark.parametrize("seed", range(5))
def test_random_nests(seed):
    with setting(_core.set_always_vectorises, True):
        nests.check(seed)
