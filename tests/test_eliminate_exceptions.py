"""Branches that only raise become guards, and still raise as in Python."""

import numpy as np

from seamjit import jit
from tests.support.checks import assert_agrees, assert_native


def fail(message):
    raise ValueError(message)


def checked_sum(a, scale, limit):
    total = 0.0
    for i in range(len(a)):
        if scale <= 0:
            fail("the scale must be positive")
        if i > limit:
            raise OverflowError(f"item {i} is past {limit}")
        assert a[i] >= 0, (i, a[i])
        total += a[i] * scale
        a[i] = total
    return total


def warm():
    f = jit(checked_sum)
    assert_native(f, np.ones(50), 2.0, 100)
    return f


def test_each_raising_arm_is_a_guard():
    f = warm()
    assert f.graph("specialise").count(" raise") == 3
    lines = [line for line in f.graph("eliminate-exceptions").splitlines() if " raise" in line]
    assert [line.split()[0] for line in lines] == ["guard"] * 3


def test_only_the_check_of_the_data_stays_in_the_loop():
    assert warm().graph("hoist-guards").count(" raise") == 1


def test_exceptions_and_earlier_stores_are_pythons():
    negative, nan = np.ones(50), np.ones(50)
    negative[30], nan[30] = -1, np.nan
    for args in [
        (np.ones(50), 0.0, 99),
        (np.ones(50), 2.0, 20),
        (negative, 2.0, 99),
        (nan, 2.0, 99),
    ]:
        assert assert_agrees(warm(), *args).exits >= 1


def test_a_failing_check_in_a_loop_that_never_runs_raises_nothing():
    assert_agrees(warm(), np.ones(0), -1.0, -1)


def test_an_earlier_error_is_not_lost_on_the_way_to_a_raise():
    @jit
    def f(a, x):
        if x**-1 == 0:
            for value in a:
                x += value
        raise KeyError(x)

    assert assert_agrees(f, np.ones(5), 0.0).native_entries
