"""Python called from machine code: what it sees, and what it may change behind the loop's back."""

import logging
import math
import traceback
import warnings
from fractions import Fraction

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import (
    assert_agrees,
    assert_compiled,
    assert_native,
    assert_stays_compiled,
)

logger = logging.getLogger(__name__)


def test_a_library_result_is_used_with_no_exit():
    @jit
    def f(a):
        total = 0.0
        for i in range(len(a)):
            total += float(f"{a[i]:.1f}") * math.sqrt(i)
        return total

    assert_stays_compiled(f, np.linspace(0, 1, 50))


def test_only_the_rare_call_goes_to_python():
    @jit
    def f(n):
        total = 0.0
        for i in range(n):
            total += i * 0.5
            if i % 1000 == 0:
                print(i, total)
        return total

    assert assert_stays_compiled(f, 5000).fallback_calls == 5


@pytest.mark.parametrize("odd", [3, 2**70, Fraction(1, 3), np.float32(2), None])
def test_a_result_of_a_new_type_runs_nothing_twice(odd):
    @jit
    def f(queue, log):
        total = 0.0
        while queue:
            log.append(total)
            total += queue.pop() * 2
        return total

    assert_compiled(f, [1.5] * 9, [])
    assert_agrees(f, [1.5, 2.5, odd, 3.5, 4.5], [])


CHANGES = {
    "reshaped": lambda a: a.resize((2, 4), refcheck=False),
    "flattened": lambda a: a.resize(8, refcheck=False),
    "shrunk": lambda a: a.resize((2, 2), refcheck=False),
    "moved": lambda a: a.resize((50000, 2), refcheck=False),
    "read_only": lambda a: a.setflags(write=False),
    "refilled": lambda a: a.fill(9),
    "new_dtype": lambda a: a.__setstate__(np.ones((4, 2), np.int32).__reduce__()[2]),
}


@pytest.mark.parametrize("name", CHANGES)
def test_array_changed_by_a_callback(name):
    @jit
    def f(a, hooks):
        total = 0.0
        for i in range(4):
            a[i, 1] = a[i, 0] + a.shape[0]
            hooks[i](a)
            total += a[0, 1] + len(a)
        return total

    assert_compiled(f, np.ones((4, 2)), [id] * 4)
    for _ in range(3):
        assert_agrees(f, np.ones((4, 2)), [id, CHANGES[name], id, id])


def warn_at(x, level):
    if x == 3:
        warnings.warn("three", stacklevel=level)
    return x * 2


def relay(x, level):
    return warn_at(x, level) + 1


@pytest.mark.parametrize("level", [1, 2, 3, 4])
def test_stacklevel_counts_inlined_helpers(level):
    @jit
    def f(n, level):
        total = 0
        for i in range(n):
            total += relay(i, level)
        return total

    assert_stays_compiled(f, 6, level)


def report(x):
    logger.warning("here %d", x)
    logger.warning("caller %d", x, stacklevel=2)
    return x + 1


def test_log_records_name_the_helper_and_its_caller(caplog):
    @jit
    def f(n):
        total = 0
        for i in range(n):
            total += report(i)
        return total

    def records(function):
        caplog.clear()
        function(3)
        return [(r.getMessage(), r.pathname, r.funcName, r.lineno) for r in caplog.records]

    assert_stays_compiled(f, 3)
    assert records(f) == records(f.__wrapped__) != []


def ratio(x, y):
    return x / y


def test_errors_and_numpy_warnings_come_from_the_helper():
    @jit
    def f(x, n):
        total = 0.0
        for i in range(3):
            total += ratio(x, n - i)
        return total

    def frames(function):
        with pytest.raises(ZeroDivisionError) as caught:
            function(1.0, 2)
        return [(s.filename, s.name, s.lineno) for s in traceback.extract_tb(caught.tb)]

    assert_native(f, 1.0, 9)
    assert frames(f) == frames(f.__wrapped__)
    assert_native(f, np.float64(1), 9)
    assert_agrees(f, np.float64(1), 2)


def test_a_callback_may_call_the_function_again():
    @jit
    def f(n, again):
        total = 0
        for i in range(n):
            total += i + sum(map(again, [i]))
        return total

    assert_compiled(f, 5, lambda i: f(i, abs))
