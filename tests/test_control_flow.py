"""Branches, loops and tuples."""

import itertools

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import activity_of, assert_agrees, assert_native
from tests.support.sources import jit_body


def test_ladder_and_short_circuits():
    @jit
    def f(x, y):
        if x < 0 and y / x > 1:
            return 1
        elif 0 < x <= y < 10 or not y:
            return x or y
        elif x == y:
            return None
        return 2.5 if x > y else -1

    for args in ((-1, -5), (2, 3), (0, 0), (11, 11), (12, 3), (0, 30)):
        assert_native(f, *args)


def test_range_forms():
    @jit
    def f(start, stop, step):
        count, i = 0, -99
        for i in range(start, stop, step):
            count += 1
        return count, i

    for args in ((0, 10, 3), (10, 0, -3), (5, 5, 1), (0, 5, -1), (np.int32(1), np.int64(4), 1)):
        assert_native(f, *args)
    top = 2**63 - 1
    limits = [(top - 3, top, 2), (-top - 1, top, top), (top, -top - 1, -top - 1), (top, top + 3, 1)]
    for args in [*limits, (0, 5, 0), (0, 5.0, 1)]:
        assert_agrees(f, *args)


def test_rebinding_the_counter_or_the_bound_does_not_steer_the_loop():
    @jit
    def f(n):
        total = 0
        for i in range(n):
            i += 5
            n -= 1
            total += i * n
        return total, i

    assert_native(f, 9)
    assert_agrees(f, 0)


@pytest.mark.parametrize(
    "header",
    [
        "for x in a",
        "for x in a[::-2]",
        "for x, y in m",
        "for x, y in enumerate(a)",
        "for x, y in enumerate(a, 5)",
        "for x, y in enumerate(a, start=-2)",
        "for y, x in zip(a, a[2:])",
        "for x, y, z in zip(range(4), a, m)",
        "for i, (x, y) in enumerate(zip(a, a[1:]))",
        "for i, (x, y) in enumerate(m)",
        "for x in (1, 2.5, a[3])",
        "for x, y in ((0, 1), (3, 0), (-1, 0))",
    ],
)
def test_for_with_break_continue_and_else(header):
    f = jit_body(
        "a, m, stop",
        f"""
        total = 0.0
        {header}:
            if x == stop:
                break
            if x == 1:
                continue
            total = total * 2 + x
        else:
            total = -total
        return total, x
        """,
    )
    a, m = np.arange(6.0), np.arange(8.0).reshape(4, 2)
    for stop in (99, 2, 3):
        assert_native(f, a, m, stop)
    assert_agrees(f, a[:0], m[:0], 1)
    assert_agrees(f, a, m.T, 99)


def test_while_else_inside_a_loop():
    @jit
    def count_primes(n):
        count = 0
        for k in range(2, n):
            d = 2
            while d * d <= k:
                if k % d == 0:
                    break
                d += 1
            else:
                count += 1
                continue
            if k > 150:
                break
        return count

    assert_native(count_primes, 200)


def test_a_loop_sees_stores_into_its_own_array():
    f = jit_body("a", "for i, x in enumerate(a):\n    a[(i + 1) % len(a)] += x")
    assert_native(f, np.arange(8))


def test_an_exit_resumes_the_iterators_where_they_were():
    @jit
    def f(a, b):
        total = 0
        for i, (x, y) in enumerate(zip(a, b[::-1]), 3):
            total += i * int(x) * int(y)
        return total

    assert_native(f, np.arange(9), np.arange(9))
    assert_agrees(f, np.arange(9) * 2**59, np.arange(9))


def test_tuple_indexed_by_a_variable():
    f = jit_body("t, i", "return t[i], t[-1], len(t)")
    for t, i in itertools.product([(1.5, 2.5, 3.5), (1, 2.5, True)], [0, 2, -2]):
        assert_native(f, t, i)
    for args in (((1.5, 2.5, 3.5), 3), ((1.5, 2.5, 3.5), -4), ((), 0), ([1.5], 0)):
        assert_agrees(f, *args)


def test_tuple_carried_round_a_loop():
    @jit
    def f(n, state):
        for i in range(n):
            a, (b, c) = state
            state = b, (c, a + i)
        return state

    assert_native(f, 10, (1, (2, 3)))
    for state in ((1, (2, 3, 4)), (1,), (1, 2), (1, [2, 3])):
        assert_agrees(f, 10, state)


def test_maybe_unbound_variable():
    @jit
    def f(a):
        for x in a:
            if x > 2:
                found = x
        return found

    assert_native(f, np.arange(5))
    assert_agrees(f, np.arange(2))


@pytest.mark.default_warmup
def test_a_long_first_call_moves_into_machine_code():
    f = jit_body("n", "s = 0\nfor i in range(n):\n    s += i\nreturn s")
    result, activity = activity_of(f, lambda: f(3_000_000))
    assert result == sum(range(3_000_000))
    assert activity.native_entries


@pytest.mark.default_warmup
def test_a_short_function_is_compiled_by_its_200th_call():
    f = jit_body("x", "return x * x + 1.5")
    for _ in range(200):
        f(2.0)
    assert_native(f, 2.0)
