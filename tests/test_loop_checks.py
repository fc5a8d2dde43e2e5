"""Loops whose checks and exact arithmetic are moved or put off still behave as Python's do."""

import math

import numpy as np
import pytest

import seamjit
from tests.support.checks import assert_agrees, assert_native


def by_abs(xs, ys, bound, out):
    for i in range(len(xs)):
        size = abs(complex(xs[i], ys[i]))
        if size > bound:
            out[i] = size
        elif size >= bound:
            out[i] = -1.0


def by_squares(xs, ys, bound, out):
    for i in range(len(xs)):
        r2 = xs[i] ** 2 + ys[i] ** 2
        if r2 > bound * bound:
            continue
        out[i] = r2


def by_root(xs, ys, bound, out):
    for i in range(len(xs)):
        x, y = float(xs[i]), float(ys[i])
        if math.sqrt(x**2 + y * y) < bound:
            out[i] += 1
        if bound <= (x**2 + y**2) ** 0.5:
            out[i] += x**2


def by_nearest(xs, ys, bound, out):
    for i in range(len(xs)):
        square = xs[i] ** 2
        r2 = square + ys[i] ** 2
        if square < r2 and r2 < bound:
            bound = out[i] = r2


@pytest.mark.parametrize("function", [by_abs, by_squares, by_root, by_nearest])
def test_distances_compare_exactly(function):
    jitted = seamjit.jit(function)
    angles = np.linspace(0.1, 6, 2000)
    xs, ys, out = np.cos(angles), np.sin(angles), np.zeros(2000)
    assert_native(jitted, xs, ys, 1.0, out)
    for scale in (1.0, 3.7, 1e-100, 1e-160, 1e-170, 1e130):
        for bound in (scale, 0.9 * scale, 1.1 * scale, -scale, 0.0, math.inf, math.nan):
            assert_agrees(jitted, xs[::9] * scale, ys[::9] * scale, bound, out)


@pytest.mark.parametrize("function", [by_abs, by_squares, by_root])
@pytest.mark.parametrize("point", [(1.7e308, 1.7e308), (1e154, 1e154), (math.inf, math.nan)])
def test_a_distance_that_is_only_compared_still_overflows(function, point):
    jitted = seamjit.jit(function)
    xs, ys, out = np.ones(9), np.ones(9), np.zeros(9)
    assert_native(jitted, xs, ys, 1.2, out)
    xs[5], ys[5] = point
    assert_agrees(jitted, xs, ys, 1.2, out)


def masked_differences(mask, values, out):
    for i in range(len(mask)):
        if mask[i]:
            out[i] = values[i + 1] - values[i - 1] + values[i + 2] - values[i - 2]


def test_a_mask_may_be_what_keeps_an_index_in_bounds():
    jitted = seamjit.jit(masked_differences)
    mask = np.ones(40, bool)
    mask[:2] = mask[-2:] = False
    values = np.arange(40.0) ** 2
    assert_native(jitted, mask, values, np.zeros(40))
    assert jitted.stats().compilations <= 3
    mask[-1] = True
    assert_agrees(jitted, mask, values, np.zeros(40))


def nearest_image(xs, box):
    for i in range(len(xs)):
        xs[i] -= box * round(xs[i] / box)


@pytest.mark.parametrize("box", [0.0, 1e-310, math.nan])
def test_rounding_a_quotient_that_is_not_finite(box):
    jitted = seamjit.jit(nearest_image)
    assert_native(jitted, np.linspace(-9, 9, 20), 2.5)
    assert_agrees(jitted, np.linspace(-9, 9, 20), box)


def divide_all(values, divisor, out):
    for i in range(len(values)):
        out[0, i] = values[i] // divisor
        out[1, i] = values[i] % divisor


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_division_by_an_invariant(dtype):
    jitted = seamjit.jit(divide_all)
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = np.random.default_rng(0).integers(least, most, 60, dtype)
    values[:8] = 0, 1, 6, 7, most, most - 1, most // 2 + 1, least
    out = np.zeros((2, 60), dtype)
    for divisor in (7, 1, 2, 3, 2**32, 2**32 + 1, most // 2, most // 2 + 2, most - 1, most):
        assert_native(jitted, values, dtype(divisor), out)
    for divisor in (0, least + 1, least // 5):
        assert_agrees(jitted, values, dtype(divisor), out)


def either_product(xs, scale):
    total = 0
    for x in xs:
        total += (x * scale if x > 0 else x / scale) > 1
    return total


@pytest.mark.parametrize("scale", [1e308, 1e-308])
def test_each_arm_still_warns_of_its_overflow(scale):
    jitted = seamjit.jit(either_product)
    assert_native(jitted, np.linspace(-9, 9, 20), 2.0)
    assert_agrees(jitted, np.linspace(-9, 9, 20), scale)


def running(a, b):
    for i in range(1, len(a)):
        a[i] = 0.5 * a[i - 1] + b[i]


def running_back(a, b):
    for i in range(len(a) - 2, -1, -1):
        a[i] = 0.5 * a[i + 1] + b[i]


def running_and_overwritten(a, b):
    for i in range(1, len(a)):
        a[i] = 0.5 * a[i - 1] + 1
        b[i] = 3 * b[i]


def overwritten_and_running(a, b):
    for i in range(1, len(a)):
        b[i - 1] = 3 * b[i - 1]
        a[i] = 0.5 * a[i - 1] + 1


def running_at_times(a, b):
    for i in range(1, len(a)):
        last = a[i - 1]
        if i % 3:
            a[i] = last + b[i]


@pytest.mark.parametrize(
    "function",
    [running, running_back, running_and_overwritten, overwritten_and_running, running_at_times],
)
@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_a_recurrence_sees_every_store(function, dtype):
    def call(a, b, same):
        function(a, a if same else b)

    jitted = seamjit.jit(call)
    values = np.sqrt(np.arange(30)).astype(dtype)
    for same in (False, True):
        assert_native(jitted, values, -values, same)
    assert_agrees(jitted, values[:1], values[:1].copy(), False)
    assert_agrees(jitted, values[::-2], -values[::2], False)


def mean_squared(xs, n):
    total = 0.0
    for i in range(n):
        total += xs[i]
    return total * total / 3


def test_a_sum_keeps_its_type_when_its_loop_is_empty():
    jitted = seamjit.jit(mean_squared)
    xs = np.ones(9, np.float32)
    assert_native(jitted, xs, 9)
    assert_native(jitted, xs, 0)
    assert_native(jitted, xs, 9)


def swapping_sums(xs, start):
    a, b = start, 0.1
    for x in xs:
        if x > 0.3:
            a, b = b, a + x
    return a, b


@pytest.mark.parametrize("start", [0.7, 1e300, math.inf])
def test_sums_that_become_float32(start):
    jitted = seamjit.jit(swapping_sums)
    xs = np.sin(np.arange(40, dtype=np.float32))
    assert_native(jitted, xs, 0.7)
    for size in (0, 2, 3, 40):
        assert_agrees(jitted, xs[:size], start)


def row_sums(rows, weights, out):
    for i in range(len(rows)):
        out[i] += 1
        total = squares = 0.0
        for k in range(len(weights)):
            total += rows[i, k] * weights[k]
            squares -= rows[i, k] * rows[i, k]
        out[i] += total < squares


@pytest.mark.parametrize("odd", [1e308, math.inf, math.nan])
def test_a_sum_checked_after_its_loop_warns_as_it_should(odd):
    jitted = seamjit.jit(row_sums)
    rows, weights = np.ones((9, 20)), np.full(20, 2.0)
    assert_native(jitted, rows, weights, np.zeros(9))
    rows[4, 7], rows[4, 11] = odd, -odd
    for _ in range(3):
        assert_agrees(jitted, rows, weights, np.zeros(9))


def widest_total(xs):
    a = b = widest = 0.0
    for x in xs:
        a += x
        b += x
        widest = max(widest, a + b)
    return widest


def test_two_finite_sums_may_overflow_together():
    jitted = seamjit.jit(widest_total)
    assert_native(jitted, np.ones(3))
    assert_agrees(jitted, np.array([1, 1e308, -1e308]))
