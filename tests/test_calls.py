"""Helpers, other jitted functions, recursion, and the globals that they read."""

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import assert_agrees, assert_compiled, assert_native
from tests.support.observe import attempt
from tests.support.sources import jit_body

GAIN = 2.0
WEIGHTS = np.arange(4.0)


def blend(x, y=2.0, *, scale=1):
    return (x + y) * scale


def other_blend(x, y=2.0, *, scale=1):
    return (x - y) * scale


def first_above(a, limit):
    for i in range(len(a)):
        if a[i] > limit:
            return i, a[i]
    return -1, 0.0


def blend_all(n):
    total = 0.0
    for i in range(n):
        total += blend(i) + blend(i, 0.5) + blend(y=i, x=1, scale=3)
    return total


def weigh(n):
    total = 0.0
    for i in range(n):
        total += abs(WEIGHTS[i % 4] * GAIN)
    return total


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def factorial(n):
    return 1 if n == 0 else n * factorial(n - 1)


def is_even(n):
    return True if n == 0 else is_odd(n - 1)


def is_odd(n):
    return False if n == 0 else is_even(n - 1)


def test_helper_with_defaults_and_keywords():
    assert_native(jit(blend_all), 10)


@pytest.mark.parametrize(
    "attribute, value",
    [
        ("__defaults__", (7.0,)),
        ("__kwdefaults__", {"scale": 5}),
        ("__code__", other_blend.__code__),
    ],
)
def test_helper_changed_in_place(monkeypatch, attribute, value):
    f = jit(blend_all)
    assert_native(f, 10)
    monkeypatch.setattr(blend, attribute, value)
    assert_native(f, 10)


def test_helper_rebound(monkeypatch):
    f = jit(blend_all)
    assert_native(f, 10)
    monkeypatch.setitem(globals(), "blend", other_blend)
    assert_native(f, 10)
    monkeypatch.setitem(globals(), "blend", lambda x: x)
    assert_agrees(f, 10)


def test_helper_with_a_loop_and_several_returns():
    @jit
    def f(a):
        total = 0
        for limit in range(8):
            index, value = first_above(a, limit)
            total += index * value
        return total

    assert_native(f, np.arange(5.0))


def test_jitted_callee():
    @jit
    def square(x):
        return x * x

    @jit
    def f(n):
        total = 0
        for i in range(n):
            total += square(i)
        return total

    assert_native(f, 20)
    assert f(20) == 2470


@pytest.mark.parametrize("function", [fibonacci, factorial, is_even])
def test_recursion(function):
    assert_native(jit(function), 12)


def test_recursion_through_the_wrapper():
    @jit
    def fill(a, low, high):
        if high - low == 1:
            a[low] = low
            return 1
        middle = (low + high) // 2
        return fill(a, low, middle) + fill(a, middle, high)

    assert_native(fill, np.zeros(13), 0, 13)
    a = np.zeros(13)
    assert attempt(fill, a, 0, 16)[1] == "IndexError"
    assert a.tolist() == list(range(13))


def test_overflow_deep_in_a_recursion():
    f = jit(factorial)
    assert_native(f, 10)
    assert_agrees(f, 40)


def test_endless_recursion():
    f = jit(is_even)
    assert_native(f, 10)
    with pytest.raises(RecursionError):
        f(-1)
    assert_agrees(f, 500)


@pytest.mark.parametrize(
    "name, value",
    [("GAIN", 3.5), ("GAIN", 3), ("WEIGHTS", np.ones(9, np.int32)), ("abs", lambda x: -x)],
)
def test_globals_are_live(monkeypatch, name, value):
    f = jit(weigh)
    assert_native(f, 10)
    monkeypatch.setitem(globals(), name, value)
    assert_native(f, 10)


def test_global_deleted(monkeypatch):
    f = jit(weigh)
    assert_native(f, 10)
    monkeypatch.delitem(globals(), "GAIN")
    assert_agrees(f, 10)
    assert_agrees(f, 0)


def test_module_attribute_replaced(monkeypatch):
    f = jit_body("x", "return math.cos(x) + math.tau")
    assert_native(f, 0.5)
    monkeypatch.setattr("math.tau", 6)
    assert_agrees(f, 0.5)
    monkeypatch.setattr("math.cos", abs)
    assert_agrees(f, 0.5)


def test_global_rebound_by_a_callback():
    @jit
    def f(n, rebind):
        total = 0
        rebind(GAIN=2.0)
        for i in range(n):
            total += GAIN * i
            if i == 5:
                rebind(GAIN=7)
        rebind(GAIN=2.0)
        return total

    assert_compiled(f, 10, globals().update)


def test_closures_of_one_code_keep_their_own_cells():
    def make(k):
        return jit(lambda x: x * k)

    for k in (2, 3, 0.5):
        assert_native(make(k), 7)
