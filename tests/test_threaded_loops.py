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
from seamjit._ufunc_loops import define
from tests.fuzz import loops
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


def tree(x, steps):
    values = np.empty(steps + 1)
    for j in range(steps + 1):
        values[j] = math.sqrt(x) * j
    for i in range(steps, 0, -1):
        for j in range(i):
            values[j] = 0.5 * (values[j] + values[j + 1])
    return values[0]


def trees(a, out, steps):
    for i in range(len(a)):
        out[i] += tree(a[i, 0], steps)


def last_row(x, out):
    first = previous = np.ones(len(x))
    for _ in range(5):
        row = np.zeros(len(x))
        for j in range(1, len(row)):
            row[j] += previous[j] + previous[j - 1] * x[j] + first[j]
        previous = row
    out[:] = previous


def fresh_rows(a, out):
    for i in range(len(a)):
        last_row(a[i], out[i])


def sorted_copies(a, out):
    for i in range(len(a)):
        row = np.empty(a.shape[1])
        row[:] = a[i]
        for j in range(1, len(row)):
            while j > 0 and row[j - 1] > row[j]:
                row[j - 1], row[j] = row[j], row[j - 1]
                j -= 1
        out[i] = row[3]


def edit_distance(a, b):
    previous, row = np.zeros(len(b) + 1), np.zeros(len(b) + 1)
    for i in range(len(a)):
        row[0] = i + 1
        for j in range(len(b)):
            row[j + 1] = min(row[j] + 1, previous[j + 1] + 1, previous[j] + abs(a[i] - b[j]))
        previous, row = row, previous
    return previous[-1]


def distances(a, out):
    for i in range(len(a)):
        out[i] = edit_distance(a[i], a[0])


def column_sums(a, out):
    for column in range(a.shape[1]):
        x = a[:, column]
        out[0, column] = 0
        for t in range(1, len(x)):
            out[t, column] += out[t - 1, column] + math.sqrt(x[t])


def reused(a, out, work):
    for i in range(len(a)):
        count = int(a[i, 0] * 6)
        for j in range(count):
            work[j] = math.sqrt(a[i, j]) * 50
        for j in range(6):
            out[i] += work[count - 1 - j]


def cleared(a, out):
    counts = np.zeros(8, np.int32)
    for i in range(len(a)):
        counts[:] = 0
        for j in range(a.shape[1]):
            counts[int(a[i, j] * 4)] += 1
        out[i] = counts
    return counts


def peaks(a):
    out = np.zeros(a.shape)
    stack = np.empty(len(a), np.intp)
    for column in range(a.shape[1]):
        top = 0
        for t in range(len(a)):
            while top > 0 and a[stack[top - 1], column] <= a[t, column]:
                top -= 1
            stack[top] = t
            top += 1
            out[t, column] = stack[0]
    return out


@pytest.mark.parametrize(
    ("function", "args"),
    [
        (trees, (grid(), np.zeros(40), 9)),
        (fresh_rows, (grid(), grid())),
        (distances, (grid(), np.zeros(40))),
        (sorted_copies, (grid(), np.zeros(40))),
        (column_sums, (grid(), grid())),
        (reused, (grid(), np.zeros(40), np.ones(14))),
        (reused, (grid(), np.zeros(40), np.ones(14, np.uint8))),
        (cleared, (grid(), np.zeros((40, 8), np.int32))),
        (peaks, (grid(),)),
    ],
)
def test_passes_may_have_arrays_and_columns_of_their_own(function, args):
    jitted = seamjit.jit(function)
    assert shares(jitted, *args)
    before = _core.shared_jobs()
    assert_agrees(jitted, *args)
    assert _core.shared_jobs() == before + 1, "an inner loop was shared, not the outer one"


def test_an_array_that_cannot_be_made_raises_in_its_turn():
    jitted = seamjit.jit(trees)
    assert shares(jitted, grid(), np.zeros(40), 9)
    for steps in (-1, -5, 2**61):
        assert_agrees(jitted, grid(), np.zeros(40), steps)


@pytest.mark.parametrize(
    ("function", "rest"),
    [(column_sums, (grid(),)), (reused, (np.zeros(40), np.ones(14))), (trees, (np.zeros(40), 5))],
)
def test_a_failing_pass_leaves_columns_and_scratch_as_one_thread_would(function, rest):
    jitted = seamjit.jit(function)
    assert shares(jitted, grid(), *rest)
    for place in ((1, 0), (20, 5), (39, 2), (7, 11)):
        a = grid()
        a[place] = -1
        assert_agrees(jitted, a, *rest)


def test_a_pass_may_read_what_an_earlier_one_left_in_scratch():
    jitted = seamjit.jit(reused)
    assert shares(jitted, grid(), np.zeros(40), np.ones(14))
    a = grid()
    a[25, 0] = 0.5
    assert_agrees(jitted, a, np.zeros(40), np.ones(14))


def test_columns_that_meet_stay_in_order():
    def spill(a, by):
        for column in range(a.shape[1] - by):
            for t in range(1, len(a)):
                a[t, column + by] = a[t - 1, column] + 1

    jitted = seamjit.jit(spill)
    assert shares(jitted, grid(), 0)
    assert not shares(jitted, grid(), 2)


def extremes(a, least, most):
    where, found = -1, False
    for i in range(len(a)):
        for j in range(a.shape[1]):
            most = max(most, a[i, j])
            if a[i, j] < least:
                least = a[i, j]
                where = i * 100 + j
            if a[i, j] > 1.99:
                found = True
    return least, where, most, found


@pytest.mark.parametrize("dtype", ["d", "f", "l"])
def test_the_first_extreme_wins(dtype):
    jitted = seamjit.jit(extremes)
    a = (grid() * 3 - 4).round().astype(dtype)
    assert shares(jitted, a, a.max(), a.min())
    assert_agrees(jitted, a * 0, a.max(), a.min())
    assert_agrees(jitted, a, a.min(), a.max())


def test_an_extreme_keeps_its_type_and_passes_over_nan():
    jitted = seamjit.jit(extremes)
    assert shares(jitted, grid(), math.inf, 0.0)
    a = grid()
    a[::3] = np.nan
    for least, most in ((9.0, 0.0), (0.0, 9.0), (math.nan, math.nan), (np.nanmin(a).item(), 2.0)):
        assert_agrees(jitted, a, least, most)


def survey(a, limit):
    least, some, every = math.inf, False, True
    place = (-1, -1)
    for i in range(len(a)):
        for j in range(a.shape[1]):
            some |= a[i, j] > limit
            every &= a[i, j] <= limit
            if a[i, j] < least:
                least, place = a[i, j], (i, j)
    return least, place, some, every


def test_truths_and_a_place_are_gathered():
    jitted = seamjit.jit(survey)
    assert shares(jitted, grid(), 1.99)
    for a in (grid(), grid() * np.nan):
        assert_agrees(jitted, a, 3.0)
    unplaced = jitted(grid() * np.nan, 3.0)[1]
    before = sys.getrefcount(unplaced)
    for a in (grid(), grid() * np.nan):
        jitted(a, 3.0)
    assert sys.getrefcount(unplaced) == before


def records(a, best):
    count = 0
    for x in a:
        if x < best:
            best = x
            count += 1
    return count


def last_least(a, best):
    where = 0
    for i in range(len(a)):
        if a[i] <= best:
            best, where = a[i], i
    return where


def runner_up(a, best):
    second = best
    for x in a:
        if x < best:
            second, best = best, x
    return second


@pytest.mark.parametrize("function", [records, last_least, runner_up])
def test_what_depends_on_the_way_to_an_extreme_is_not_shared(function):
    assert not shares(seamjit.jit(function), grid().ravel(), np.float64(9))


def test_fastmath_results_do_not_depend_on_the_thread_count():
    @seamjit.jit(fastmath=True)
    def waves(a, flat, out):
        for i in range(len(a)):
            total = 0.0
            for j in range(a.shape[1]):
                total += a[i, j] * math.exp(a[i, j]) / 3
            out[i] = total
        for i in range(len(flat)):
            flat[i] = math.sin(flat[i]) * 1.1 + math.exp(flat[i]) / 7

    results = set()
    for count in (3, 3, 3, 1, 2, 5):
        seamjit.set_num_threads(count)
        flat, out, before = grid(203, 7).ravel(), np.zeros(203), _core.shared_jobs()
        waves(grid(203, 37), flat, out)
        if waves.stats().calls > 2:
            assert (_core.shared_jobs() > before) == (count > 1)
            results.add(out.tobytes() + flat.tobytes())
    assert len(results) == 1


@pytest.mark.parametrize("seed", range(3, 27, 4))
def test_random_loops(seed):
    jitted = seamjit.jit(define(loops.source(seed).replace("def f", "def run"), math=math, np=np))
    with setting(_core.set_max_compilations, 2):
        for call in range(8):
            assert_agrees(jitted, *loops.arguments(seed, call))
