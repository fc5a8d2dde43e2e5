"""Short inner loops are unrolled, and remainders that wrap an index need no division."""

import numpy as np
import pytest

import seamjit
from tests.support.checks import NEVER, assert_agrees, assert_native, warmup
from tests.support.forcing import force_each_exit, forcible_checks


def deposit(cells, weights, n):
    mesh = np.zeros((n, n))
    for p in range(len(cells)):
        for a in range(2):
            for b in range(-1, 2):
                mesh[(cells[p] + a) % n, (p + b) % n] += weights[a] * b
    return mesh


def squares(points, axes):
    total = 0.0
    for i in range(len(points)):
        for k in range(axes):
            total += points[i, k] * points[i, k]
    return total, k


def loops_in(function):
    return function.graph("unroll-loops").count("loop.entry")


def test_a_constant_nest_becomes_one_loop():
    f = seamjit.jit(deposit)
    assert_native(f, np.arange(-20, 20), np.array([0.25, 0.75]), 7)
    assert loops_in(f) == 1


def test_every_exit_from_an_unrolled_pass_resumes_in_that_pass():
    f = seamjit.jit(deposit)
    args = np.arange(-1, 2), np.array([0.25, 0.75]), 3
    with forcible_checks():
        assert_native(f, *args)
        exits = sum(run.exits for _, run in force_each_exit(lambda: assert_agrees(f, *args)))
    assert exits > 12


def test_an_error_in_a_later_pass_keeps_the_earlier_stores():
    @seamjit.jit
    def fill(out, rows):
        for i in range(rows):
            for k in range(3):
                out[i, k] = 10 * i + k

    assert_native(fill, np.zeros((5, 3)), 5)
    assert_agrees(fill, np.zeros((5, 2)), 5)


def test_a_length_that_has_always_been_short_is_fixed_until_it_changes():
    f = seamjit.jit(squares)
    points = np.random.default_rng(0).normal(size=(40, 9))
    with warmup(NEVER):
        assert_agrees(f, points, 3)
    assert_native(f, points, 3)
    assert loops_in(f) == 1
    for axes in (2, 9, 0, 10):
        assert_agrees(f, points, axes)
    assert_native(f, points, 7)


@pytest.mark.parametrize("n", [1, 2, 7, 2**62 + 1, 2**63 - 1])
def test_remainders_around_each_period(n):
    @seamjit.jit
    def remainders(values, n):
        out = np.empty_like(values)
        for i in range(len(values)):
            out[i] = int(values[i]) % n
        return out

    near = [k * n + d for k in range(-3, 4) for d in (-1, 0, 1)] + [-(2**63), 2**63 - 1]
    assert_native(remainders, np.array([v for v in near if -(2**63) <= v < 2**63]), n)
