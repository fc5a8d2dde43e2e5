"""Containers and `is` go by the identity of a NaN, so machine code must keep it."""

import math
from dataclasses import dataclass

import numpy as np
import pytest

import seamjit
from tests.support.checks import WARM_CALLS, assert_agrees, assert_native
from tests.support.sources import jit_body

OWN_NAN = float("nan")
NANS = [np.nan, math.nan, OWN_NAN, np.float64("nan"), np.float32("nan"), complex(0, math.nan)]


def assert_keeps_answering(f, *args):
    """Passes the very objects, where `assert_agrees` would copy a NumPy scalar."""
    for _ in range(WARM_CALLS):
        assert f(*args) == f.__wrapped__(*args)


@pytest.mark.parametrize(
    "test",
    [
        "x in items",
        "items.count(x), [1.0, x].index(x)",
        "[x] == [items[1]], (x, 1) == (items[1], 1)",
        "{items[1]: 2}.get(x), x in set(items)",
        "x is np.nan, x is math.nan, x in (None, np.nan)",
        "[y for y in items] == items",
        "float(x.real) is np.nan, max(x.real, 1.0) is np.nan, +x is np.nan",
    ],
)
def test_a_nan_that_is_passed_in(test):
    f = jit_body("x, items", f"return x * 2 == 3, {test}")
    assert_keeps_answering(f, 1.5, [1.0, 1.5])
    assert f.stats().native_entries
    for nan in NANS:
        assert_keeps_answering(f, nan, [1.0, nan])


@dataclass
class Reading:
    value: float


def test_a_nan_comes_back_as_itself():
    @seamjit.jit
    def first_odd(items, reading, pair):
        found = 0.0
        for x in items:
            if not x * 0 == 0:
                found = x
        reading.value = found
        return found, pair[1]

    for nan in [math.inf, *NANS]:
        for _ in range(WARM_CALLS):
            reading = Reading(0.0)
            found, second = first_odd([1.0, nan, 2.0], reading, (1.0, nan))
            assert found is second is reading.value is nan or nan == math.inf
    assert first_odd.stats().native_entries


@pytest.mark.parametrize(
    "body",
    [
        "table[x] = []\n    table[x].append(1)",
        "seen.append(x)\n    n += x in seen",
        "seen[0] = x\n    n += seen.count(x)",
        "n += (x,) == (x,)",
        "n += len({x, x})",
        "pair = (x, 1)\n    seen.append(pair)\n    n += pair[0] in seen[-1]",
    ],
)
def test_a_nan_from_an_array_is_one_object(body):
    f = jit_body(
        "a", f"table, seen, n = {{}}, [0.0], 0\nfor x in a:\n    {body}\nreturn n, len(table)"
    )
    a = np.arange(40.0)
    assert_keeps_answering(f, a)
    assert f.stats().native_entries
    a[::3] = np.nan
    assert_keeps_answering(f, a)
    exits = f.stats().exits
    f(a)
    assert f.stats().exits == exits


@pytest.mark.parametrize("nan", [np.nan, math.nan, OWN_NAN], ids=["numpy", "math", "own"])
def test_a_constant_nan_stays_native_and_itself(nan):
    f = jit_body(
        "a, out",
        """
        last, missing = NAN, 0
        for i in range(len(a)):
            if a[i] > 0:
                last = float(a[i])
            elif a[i] < 0:
                last = float(a[i]) * NAN
            out[i] = last
            missing += last is NAN
        return missing, last is NAN, math.isnan(last)
        """,
    )
    f.__wrapped__.__globals__["NAN"] = nan
    for a in ([0.0, 0.0, 1.0, 0.0, -1.0, 0.0], [0.0] * 6):
        assert_native(f, np.array(a), np.zeros(6))


def test_arithmetic_on_stored_nans_stays_native():
    f = jit_body(
        "items, y", "n = 0\nfor x in items:\n    n += x * y > 1 or math.isnan(x)\nreturn n"
    )
    assert_native(f, [1.0, float("nan"), np.nan, 3.0], float("nan"))


def test_a_nan_put_in_an_object_array_is_itself():
    f = jit_body("x", "return x + 1, np.array([x, np.nan], dtype=object)[1] is np.nan")
    for _ in range(WARM_CALLS):
        assert assert_agrees(f, 1.0) and f(1.0)[1]


@pytest.mark.parametrize("number", [2.5, 10**6, 10**30, np.float64(2.5)])
def test_is_tells_equal_numbers_apart(number):
    f = jit_body("a, b, items", "return a + 1, a is b, items[0] is a, a is b + 0")
    assert_keeps_answering(f, number, number, [number, "text"])
