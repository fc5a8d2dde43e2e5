"""Dict and set displays, f-strings, nested functions and starred calls, as ops of their own."""

import math

import numpy as np
import pytest

import seamjit
from tests.support.checks import assert_agrees, assert_native, warmup


@pytest.fixture(autouse=True)
def compile_at_once():
    with warmup(0):
        yield


class Loud:
    """Says when it is hashed, formatted or iterated."""

    def __init__(self, name):
        self.name = name

    def __hash__(self):
        print("hash", self.name)
        return 1

    def __format__(self, spec):
        print("format", self.name, spec)
        return self.name

    def __repr__(self):
        return f"Loud({self.name!r})"

    def __iter__(self):
        print("iterate", self.name)
        return iter((1.0, 2.0))


def noted(value):
    print("evaluate")
    return value


def test_plain_displays_and_strings_need_no_frame():
    @seamjit.jit
    def f(a, name, width):
        for i, x in enumerate(a):
            row = {"i": i, name: x * 2, i: f"{name!r:>8}|{x:{width}.2f}|{i}{x!s}{i=}", "i": 0}  # noqa: F601
            seen = {i, i + 8, name}
        return row, seen, f"{width}"

    assert_native(f, np.arange(5.0), "é", 7)
    assert_agrees(f, np.arange(5.0), [], 7)
    assert_agrees(f, np.arange(5.0), "x", "bad")


def test_order_of_hashing_and_formatting():
    @seamjit.jit
    def f(n):
        for i in range(n):
            a, b = Loud("a"), Loud("b")
            sizes = len({a: noted(i), b: noted(2)}), len({a, noted(b)})
            text = f"{a}{noted(1)}{b:{noted(3)}}{a!r:{noted(12)}}"
        return sizes, text, list({17, 9, 1, 25})

    assert_agrees(f, 3)


def bisect(f, low, high):
    while high - low > 1e-6:
        middle = (low + high) / 2
        low, high = (low, middle) if f(middle) > 0 else (middle, high)
    return low


def test_a_fresh_closure_on_each_pass_is_inlined():
    @seamjit.jit
    def f(a):
        total = 0.0
        for target in a:

            def cube(x):
                return x * x * x - target  # noqa: B023

            total += bisect(cube, 0.0, 9.0) + bisect(lambda x: x * x - target, 0.0, 9.0)  # noqa: B023
        return total

    assert_native(f, np.arange(1.0, 6.0))
    compilations = f.stats().compilations
    assert_native(f, np.arange(2.0, 9.0))
    assert f.stats().compilations == compilations


def test_functions_are_made_as_python_makes_them():
    @seamjit.jit
    def f(n):
        made = []
        for i in range(n):

            def step(by=i, *, flag):
                "Doc."
                nonlocal n
                n += by
                return n

            made += [step, lambda k=i * 2: (k, i), lambda k=i * 2: (i, k)]  # noqa: B023
            step(flag=0)
        facts = [(g.__qualname__, g.__doc__, g.__defaults__, g.__module__) for g in made]
        return facts, made[1](), made[2](), n, made[0].__code__ is made[3].__code__

    assert_agrees(f, 3)
    assert_agrees(f, 3)


def slope(t, y, rate, floor=0.0):
    return floor - rate * y + t


def euler(f, t, y, *args):
    return y + 0.1 * f(t, y, *args)


def test_starred_calls_are_inlined():
    @seamjit.jit
    def f(rhs, points, extra):
        y = 1.0
        for point in points:
            y = euler(rhs, 0.5, y, *extra) + slope(*point, 2.0, floor=y) + max(*point)
            y = math.atan2(*(y, 3.0))
        return y

    assert_native(f, slope, np.arange(12.0).reshape(6, 2), [0.3, 1])
    assert_agrees(f, slope, np.arange(18.0).reshape(6, 3), [0.3, 1])
    assert_agrees(f, slope, np.arange(12.0).reshape(6, 2), [0.3])


@pytest.mark.parametrize("stars", [(1.0, 2.0), 5, Loud("s"), "ab"], ids=repr)
def test_starred_calls_keep_their_order_and_errors(stars):
    @seamjit.jit
    def f(which, stars, names):
        if which == 0:
            return slope(*stars, rate=noted(1.0))
        if which == 1:
            return slope(*stars, noted(1.0))
        return slope(*stars, floor=noted(1.0), **names)

    with warmup(10**9):
        for which in range(2):
            assert_agrees(f, which, stars, None)
        for names in [{"rate": 2}, {"floor": 1}, {1: 2}, 3]:
            assert_agrees(f, 2, stars, names)
