"""What stays in CPython: the frames that it runs under, and what it may change."""

import contextlib
import gc
import operator
import sys
import threading
import traceback
import types
import warnings
import weakref
from datetime import datetime, timedelta

import numpy as np
import pytest

import seamjit
from tests.support.checks import assert_agrees, assert_stays_compiled, warmup

SCALE = 2.0
TABLE = np.arange(6.0)


@pytest.fixture(autouse=True)
def compile_at_once():
    with warmup(0):
        yield


def in_a_library(source, **names):
    """A function with no source, which only CPython can run."""
    return eval(source, {"sys": sys, "np": np, **names})


def through(callback, i):
    return callback(i)


def outer(callback, n):
    total = 0.0
    for i in range(n):
        total += through(callback, i) * SCALE + TABLE[1]
    return total


def test_kept_frames_know_their_callers():
    def stacks(function):
        kept = []
        keep = in_a_library("lambda i: kept.append(sys._getframe(1)) or 1.0", kept=kept)
        function(keep, 60)
        gc.collect()
        return [
            (f.f_code.co_name, f.f_lineno, f.f_back.f_code.co_name, f.f_back.f_back.f_code.co_name)
            for f in kept
        ]

    jitted = seamjit.jit(outer)
    assert stacks(jitted) == stacks(jitted) == stacks(outer)
    assert jitted.stats().native_entries


def test_a_late_error_and_a_late_warning_name_the_user():
    def report(function):
        callback = in_a_library(
            "lambda i: (i == 70 and warn('late', stacklevel=3)) or 1 / (90 - i)", warn=warnings.warn
        )
        with pytest.warns() as caught, pytest.raises(ZeroDivisionError) as error:
            function(callback, 100)
        steps = traceback.extract_tb(error.tb)[1:]
        return caught[0].lineno, [(step.name, step.lineno, step.colno) for step in steps]

    jitted = seamjit.jit(outer)
    assert report(jitted) == report(jitted) == report(outer)


def test_a_profiler_sees_balanced_calls():
    jitted = seamjit.jit(outer)
    jitted(float, 50)
    events = []
    sys.setprofile(lambda frame, event, arg: events.append(event))
    try:
        jitted(in_a_library("lambda i: 1.0"), 50)
    finally:
        sys.setprofile(None)
    assert events.count("call") == events.count("return") > 50


@pytest.mark.parametrize("change", ["SCALE = 5.0", "TABLE.dtype = 'i8'", "TABLE.shape = 6, 1"])
def test_a_change_after_many_quiet_calls_is_seen(change, monkeypatch):
    def run(function):
        monkeypatch.setitem(globals(), "SCALE", 2.0)
        monkeypatch.setitem(globals(), "TABLE", np.arange(6.0))
        source = "lambda i: (i == 150 and exec(change, names)) or 1.0"
        return repr(function(in_a_library(source, change=change, names=globals()), 200))

    assert run(seamjit.jit(outer)) == run(outer)


def test_linked_frames_let_the_function_be_collected():
    jitted = seamjit.jit(outer)
    jitted(in_a_library("lambda i: 1.0"), 50)
    alive = weakref.ref(jitted)
    del jitted
    gc.collect()
    assert alive() is None


def test_threads_share_a_call_site():
    jitted = seamjit.jit(outer)
    barrier = threading.Barrier(2)
    wait = in_a_library("lambda i: barrier.wait(20) * 0 + 1.0", barrier=barrier)
    results = []
    threads = [threading.Thread(target=lambda: results.append(jitted(wait, 60))) for _ in "ab"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [180.0, 180.0]


def test_with_blocks_stay_in_the_loop():
    lock = threading.Lock()

    @seamjit.jit
    def f(a):
        total = 0.0
        for x in a:
            with np.errstate(divide="ignore"), lock:
                total += np.exp(np.log(x))
            with contextlib.suppress(KeyError):
                total += x
        return total

    assert_stays_compiled(f, np.arange(1.0, 40.0))
    assert_agrees(f, np.arange(40.0))


def test_deleting_items_and_attributes():
    @seamjit.jit
    def f(n, key):
        items, table, box = list(range(9)), dict.fromkeys(range(9)), types.SimpleNamespace()
        for i in range(n):
            box.x = i
            del items[-1], table[i + key], box.x
        del items[:1]
        del box.x
        return items, table, operator.index(n)

    for n, key in [(3, 0), (12, 0), (3, 8)]:
        assert_agrees(f, n, key)


def test_c_methods_dates_and_tuple_results():
    @seamjit.jit
    def f(moments, lock, n):
        total = 0.0
        for moment in moments:
            whole, part = operator.call(divmod, moment.microsecond + n, 7)
            total += moment.year + moment.month * moment.day - moment.hour + moment.weekday()
            total += (moment - moments[0]).days + whole * part + lock.locked()
        lock.release()
        return total

    moments = [datetime(2020, 1, 1) + timedelta(days=i * 41.37, microseconds=i) for i in range(60)]
    for n in (1, 1, 1, 2.5):
        results = []
        for function in (f, f.__wrapped__):
            lock = threading.Lock()
            lock.acquire()
            results.append(function(moments, lock, n))
        assert results[0] == results[1]
    assert f.stats().native_entries
    with pytest.raises(RuntimeError, match="unlocked"):
        f(moments, threading.Lock(), 1)


def test_an_argument_reshaped_after_many_quiet_calls():
    def f(a, callback):
        total = 0.0
        for i in range(100):
            callback(a, i)
            total += a[1].sum() + len(a)
        return total

    reshape = in_a_library("lambda a, i: i == 80 and setattr(a, 'shape', (6, 2))")
    jitted = seamjit.jit(f)
    for _ in range(3):
        a, b = np.arange(12.0).reshape(2, 6).copy(), np.arange(12.0).reshape(2, 6).copy()
        assert jitted(a, reshape) == f(b, reshape)
