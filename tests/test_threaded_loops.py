"""Loops whose passes are independent run on threads, and nothing else shows it."""

import math
import signal
import sys
import threading
import time

import numpy as np
import pytest

import seamjit
from seamjit import _core
from tests.support.checks import assert_agrees, assert_compiled, assert_native, setting


@pytest.fixture(autouse=True)
def three_threads():
    before = seamjit.get_num_threads()
    seamjit.set_num_threads(3)
    with setting(_core.set_forces_threads, True):
        yield
    seamjit.set_num_threads(before)


def shares(jitted, *args):
    """Whether a warm call, which must agree with the original, uses the pool."""
    assert_compiled(jitted, *args)
    before = _core.shared_jobs()
    assert_agrees(jitted, *args)
    return _core.shared_jobs() > before


def grid(rows=40, columns=12):
    return np.random.default_rng(0).random((rows, columns)) + 1


def product(a, b, c):
    for i in range(c.shape[0]):
        for j in range(c.shape[1]):
            for k in range(a.shape[1]):
                c[i, j] += a[i, k] * b[k, j]


def smooth(a, steps):
    b = a.copy()
    for _ in range(steps):
        for i in range(1, a.shape[0] - 1):
            for j in range(1, a.shape[1] - 1):
                b[i, j] = a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1]
        a, b = b, a
    return a


def triangle(a):
    for i in range(len(a)):
        for j in range(i + 1, len(a)):
            a[i, j] += i * j


def flat_backwards(a, rows, columns):
    for i in range(rows - 1, -1, -1):
        for j in range(columns):
            a[i * columns + j] += i


def row_histograms(a, counts):
    for i in range(len(a)):
        for x in a[i]:
            counts[i, int(x * 3)] += 1


def count_and_last(a, total, step):
    last = 0.0
    for i in range(len(a)):
        last = float(a[i, 1])
        if a[i, 0] < 1.5:
            total += step
    return total, last, i


def in_time(u):
    for t in range(len(u) - 1):
        for i in range(1, u.shape[1]):
            u[t + 1, i] = u[t, i - 1] + 1


@pytest.mark.parametrize(
    ("function", "args"),
    [
        (product, (grid(), grid(12, 9), grid(40, 9))),
        (smooth, (grid(), 3)),
        (triangle, (grid(20, 20),)),
        (flat_backwards, (grid().ravel(), 40, 12)),
        (row_histograms, (grid(), np.zeros((40, 7), np.int32))),
        (count_and_last, (grid(), 5, 3)),
        (in_time, (grid(),)),
    ],
)
def test_independent_passes_are_shared(function, args):
    assert shares(seamjit.jit(function), *args)


def running_sum(a):
    for i in range(1, len(a)):
        a[i] += a[i - 1]


def float_sum(a):
    total = 0.0
    for x in a:
        total += x
    return total


def scatter(a, places):
    for i in range(len(places)):
        a[places[i]] += i


def shifted(a, by):
    for i in range(len(a) - by):
        a[i + by] = a[i] + 1


def used_count(a):
    count = 0
    for i in range(len(a)):
        if a[i] < 1.5:
            count += 1
        a[i] = count


@pytest.mark.parametrize(
    ("function", "args"),
    [
        (running_sum, (grid().ravel(),)),
        (float_sum, (grid().ravel(),)),
        (scatter, (np.zeros(5), np.arange(100) % 5)),
        (shifted, (grid().ravel(), 3)),
        (used_count, (grid().ravel(),)),
    ],
)
def test_dependent_passes_are_not(function, args):
    assert not shares(seamjit.jit(function), *args)


def test_rows_that_overlap_stay_in_order():
    def add_rows(a):
        for i in range(a.shape[0]):
            for j in range(a.shape[1]):
                a[i, j] = a[i, j] * 0.5 + i

    results = []
    for function in (add_rows, *[seamjit.jit(add_rows)] * 3):
        memory = np.ones(500)
        function(np.lib.stride_tricks.as_strided(memory, (400, 20), (8, 8)))
        results.append(memory.tobytes())
    assert len(set(results)) == 1


def test_a_failing_pass_hides_the_stores_of_later_ones():
    @seamjit.jit
    def roots(a, out):
        for i in range(a.shape[0]):
            for j in range(a.shape[1]):
                out[i, j] += math.sqrt(a[i, j])

    assert shares(roots, grid(600, 50), grid(600, 50))
    for row in (0, 1, 299, 599):
        a = grid(600, 50)
        a[row, 7] = -1
        assert_agrees(roots, a, grid(600, 50))


@pytest.mark.parametrize(("total", "step"), [(2**63 - 9, 1), (0, 2**60), (-(2**62), 2**59)])
def test_a_sum_may_outgrow_a_word(total, step):
    jitted = seamjit.jit(count_and_last)
    assert shares(jitted, grid(), 0, 1)
    assert_agrees(jitted, grid(), total, step)


def halvings(a, out):
    for i in range(len(a)):
        x = a[i]
        out[i] = 1 // int(x)
        while x != 1:
            x = x >> 1


def test_an_endless_pass_that_is_never_reached_does_not_hang():
    jitted = seamjit.jit(halvings)
    assert shares(jitted, np.arange(1, 9), np.zeros(8))
    assert_agrees(jitted, np.array([5, 0, -1, -1, -1, -1]), np.zeros(6))


def test_a_signal_leaves_whole_passes_in_order():
    @seamjit.jit
    def slow(out, n):
        for i in range(len(out)):
            x = 0.5
            for _ in range(n):
                x = math.sin(x) + 0.5
            out[i] += x

    def interrupt(*_):
        raise TimeoutError

    assert shares(slow, np.zeros(50), 20)
    out = np.zeros(100_000)
    previous = signal.signal(signal.SIGALRM, interrupt)
    try:
        start = time.monotonic()
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        with pytest.raises(TimeoutError):
            slow(out, 20_000)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert time.monotonic() - start < 5
    done = np.count_nonzero(out)
    assert (out[:done] == out[0]).all()


def test_small_loops_are_left_alone():
    with setting(_core.set_forces_threads, False):
        assert not shares(seamjit.jit(product), grid(), grid(12, 9), grid(40, 9))


def test_workers_hold_no_references():
    jitted = seamjit.jit(triangle)
    a = grid(20, 20)
    assert shares(jitted, a)
    before = sys.getrefcount(a)
    jitted(a)
    assert sys.getrefcount(a) == before


def test_explain_says_why_a_loop_stays_serial():
    jitted = seamjit.jit(running_sum)
    assert_native(jitted, grid().ravel())
    assert "one pass may write an element" in " ".join(str(jitted.explain(np.ones(99))).split())


def test_prange_is_a_native_range():
    numba = pytest.importorskip("numba")

    @seamjit.jit
    def squares(a):
        for i in numba.prange(1, len(a)):
            a[i] = i * i
        return isinstance(range(3), numba.prange)

    assert shares(squares, np.zeros(50))
    assert_agrees(squares, np.zeros(0))


SCALE = 1.0


def test_a_handler_may_rebind_what_the_loop_reads(monkeypatch):
    @seamjit.jit
    def scaled(out, n):
        for i in range(len(out)):
            x = 0.5
            for _ in range(n):
                x = math.sin(x) + 0.5
            out[i] = SCALE + 0 * x

    def rebind(*_):
        seen.append(np.count_nonzero(out))
        monkeypatch.setitem(globals(), "SCALE", 2.0)

    assert shares(scaled, np.zeros(50), 20)
    out, seen = np.zeros(4000), []
    previous = signal.signal(signal.SIGALRM, rebind)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.002)
        scaled(out, 5000)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert (out[: seen[0]] == 1).all()
    assert (out[seen[0] :] == 2).all()


def test_an_array_that_another_thread_could_write_is_never_rolled_back():
    a, done = grid(300, 300), threading.Event()
    other = threading.Thread(target=done.wait)
    other.start()
    jitted, before = seamjit.jit(product), _core.shared_jobs()
    with setting(_core.set_forces_threads, False):
        for _ in range(4):
            jitted(a, a, np.zeros_like(a))
    done.set()
    other.join()
    assert jitted.stats().native_entries and _core.shared_jobs() == before
