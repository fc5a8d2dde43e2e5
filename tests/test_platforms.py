"""One function of each kind. scripts/test-platforms runs these on an emulated CPU, from a repaired
wheel, and on a free-threaded Python."""

import math
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import seamjit
from tests.support.checks import assert_agrees, assert_compiled

IS_FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
free_threaded = pytest.mark.skipif(not IS_FREE_THREADED, reason="needs a free-threaded Python")
VECTOR = np.linspace(0.1, 9, 301)
MATRIX = np.sqrt(np.arange(64.0)).reshape(8, 8) + 9 * np.eye(8)


def scalars(n):
    total, bits = 0.0, 1
    for i in range(1, n):
        total += math.floor(i / 3) + (i / 7) ** 2 + math.sin(i) + i % 0.7
        bits = (bits * 31 + i.bit_count()) & 0xFFFFFFFF
    return total, bits


def lanes(a):
    out = np.empty_like(a)
    for i in range(len(a)):
        out[i] = a[i] * a[i] + 0.1 if a[i] > 2 else math.sqrt(a[i])
    return out


def fused(a):
    return np.where(a > 2, a * a + 0.1, np.floor(a) / 3)


def transcendental(a):
    return (np.exp(-a) + np.sin(a) + np.log(a) + 5).sum()


def dense(m):
    return np.linalg.solve(m, m @ m + 1)


def containers(n):
    counts = {}
    for i in range(n):
        counts[i % 7] = counts.get(i % 7, 0) + i
    return [(key, value * 0.5) for key, value in counts.items()]


@pytest.mark.parametrize(
    ("function", "argument", "rtol"),
    [
        (scalars, 300, 0),
        (lanes, VECTOR, 0),
        (fused, VECTOR, 0),
        (transcendental, VECTOR, 1e-13),
        (dense, MATRIX, 1e-11),
        (containers, 100, 0),
    ],
)
def test_each_kind_of_work(function, argument, rtol):
    jitted = seamjit.jit(function)
    (assert_agrees if IS_FREE_THREADED else assert_compiled)(jitted, argument, rtol=rtol)


@free_threaded
def test_without_a_gil_the_report_and_strict_say_why():
    assert "free-threaded" in str(seamjit.jit(scalars).explain(5))
    assert "free-threaded" in seamjit.jit(scalars).graph()
    with pytest.raises(seamjit.FallbackError, match="free-threaded"):
        seamjit.jit(scalars, strict=True)(5)


@free_threaded
def test_without_a_gil_threads_share_functions():
    from scipy.integrate import quad

    shared = seamjit.jit(containers)
    ufunc = seamjit.vectorize(lambda x: x + 1)
    integrand = seamjit.low_level_callable(lambda x: 2 * x)

    def work(n):
        assert shared(n) == seamjit.jit(containers)(n) == containers(n)
        assert list(ufunc(VECTOR[:5])) == list(VECTOR[:5] + 1)
        assert quad(integrand, 0, n)[0] == pytest.approx(n * n)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, [*range(50)] * 40))
    assert not sys._is_gil_enabled()
    assert shared.stats().native_entries == 0
