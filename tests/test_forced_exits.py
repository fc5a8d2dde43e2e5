"""Whichever check fails, the executor finishes the call as CPython would have."""

import contextlib
import math
import sys

import numpy as np
import pytest

from seamjit import _core, jit
from tests.fuzz.campaign import run_campaign
from tests.support.checks import (
    WARM_CALLS,
    activity_of,
    assert_agrees,
    assert_native,
    max_compilations,
    setting,
)
from tests.support.forcing import force_each_exit, forcible_checks

SCALE = 1.5


def checked_arithmetic(n, seed):
    total = 0
    for i in range(n):
        seed = (seed * 31 + i) % 1009
        total += seed * seed - i // 3
    return total, seed


def stores_in_place(a, order):
    for i in range(1, len(order)):
        a[order[i]] += a[i - 1] * SCALE
        order[i] = i % 3
    return a


def changing_types(a):
    best, total = 0, 0
    for value in a:
        best = max(best, value)
        total += math.sqrt(abs(value))
    return best, total


def fallbacks(values, log):
    total = 0.0
    while values:
        log.append(total)
        total += values.pop() * 2
        print(f"{total:.1f}")
    return total


def bump(a, i, log):
    a[i] += 1
    log.append(i)
    return a[i] * i


def twice(a, i, log):
    return bump(a, i, log) + bump(a, i - 1, log)


def inlined_helpers(a, log):
    total = 0
    for i in range(len(a)):
        total += twice(a, i, log)
    return total


def count_paths(depth, visits):
    visits[depth] += 1
    if depth < 2:
        return depth
    return count_paths(depth - 1, visits) + 2 * count_paths(depth - 2, visits)


def handlers(divisors, log):
    total = 0
    for divisor in divisors:
        try:
            with contextlib.suppress(ZeroDivisionError):
                total += 60 // divisor
        finally:
            log.append(total)
    return total


def warns(a):
    for i in range(len(a)):
        a[i] = 1 / a[i]
    return a


def raises_at_last(a, n):
    for i in range(n):
        a[i] += i


def array_expressions(a, m):
    for _ in range(2):
        view = a[1:]
        view += a[:-1] * 0.5
        m[0] = m @ a[:3]
    return view, np.zeros(3) + m[1]


def closure(n):
    total = 0

    def add(value):
        nonlocal total
        total += value
        return total

    pair = (0, 1.0)
    for i in range(n):
        pair = (add(i) + pair[0], pair[1] * 2)
    return pair, total


def iterators(a, items):
    total = 0
    for i, (x, y) in enumerate(zip(a, items, strict=False)):
        a[i] = total = total + x * y
    return total


PROGRAMS = {
    checked_arithmetic: (6, 17),
    stores_in_place: (np.arange(5.0), np.array([4, 0, 3, 3, 1])),
    changing_types: (np.array([-1.0, 2.0, 0.5, 4.0]),),
    fallbacks: ([1.5, 2, 3.5, 4.5], []),
    inlined_helpers: (np.arange(3), []),
    count_paths: (5, np.zeros(6, np.int64)),
    handlers: ([3, 0, 4, 5], []),
    warns: (np.array([2.0, 0.0, 4.0, 0.0]),),
    raises_at_last: (np.ones(4), 5),
    array_expressions: (np.arange(4.0), np.eye(3)),
    closure: (4,),
    iterators: (np.arange(4.0), [1, 2, 3, 4]),
}


@pytest.fixture(autouse=True)
def _forcible():
    with forcible_checks():
        yield


@pytest.mark.parametrize("function", PROGRAMS, ids=lambda function: function.__name__)
def test_each_exit_gives_the_same_results_and_effects(function):
    jitted, args = jit(function), PROGRAMS[function]
    with max_compilations(4):
        for _ in range(WARM_CALLS):
            assert_agrees(jitted, *args)
    *forced, _ = (activity for _, activity in force_each_exit(lambda: assert_agrees(jitted, *args)))
    assert any(activity.exits for activity in forced)


def test_every_forced_check_exits_and_none_is_learnt_from():
    jitted = jit(checked_arithmetic)
    assert_native(jitted, 6, 17)
    code = jitted.graph("llvm")
    exits = [a.exits for _, a in force_each_exit(lambda: assert_agrees(jitted, 6, 17))]
    assert len(exits) > 6
    assert exits == [1] * (len(exits) - 1) + [0]
    assert jitted.graph("llvm") == code


def test_no_exit_leaks_or_drops_a_reference():
    def f(rows, token):
        total = 0.0
        for i in range(len(rows)):
            held, row = rows[i]
            total += row[i] if held is token else 0.0
        return total

    jitted, token, row = jit(f), object(), np.arange(3.0)
    rows = [(token, row)] * 3
    for _ in range(WARM_CALLS):
        jitted(rows, token)
    before = sys.getrefcount(token), sys.getrefcount(row), sys.getrefcount(rows)
    runs = list(force_each_exit(lambda: activity_of(jitted, lambda: jitted(rows, token))))
    assert sum(activity.exits for _, (_, activity) in runs) > 3
    assert (sys.getrefcount(token), sys.getrefcount(row), sys.getrefcount(rows)) == before


def test_random_programs_agree_at_each_exit():
    tally = run_campaign(range(40), seconds=30, max_compilations=2, forces_exits=True)
    assert not tally.failed_seeds
    assert tally.calls > 20 * tally.programs


def test_ordinary_code_has_no_trace_of_the_switch():
    with setting(_core.force_exit, -1):
        jitted = jit(checked_arithmetic)
        assert_native(jitted, 6, 17)
        assert [check for check, _ in force_each_exit(lambda: jitted(6, 17))] == [1]
