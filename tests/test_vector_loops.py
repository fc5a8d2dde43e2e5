"""Loops that run several passes at once give what CPython gives, wherever they have to stop."""

import math

import numpy as np
import pytest

import seamjit
from seamjit import _core
from seamjit._ufunc_loops import define
from tests.fuzz import loops
from tests.support.checks import assert_agrees, assert_compiled, setting

SIZE = 75


def is_vectorised(jitted):
    return ".give_up" in jitted.graph("llvm")


def blend(x, y, out):
    for i in range(len(x)):
        out[i] = 0.25 * x[i] + y[i] * y[i]


def branches(x, y, out):
    for i in range(len(x)):
        if x[i] < 0.3:
            continue
        if y[i] > 0.5 and i > 0:
            out[i] = math.sqrt(x[i] - 0.3) / y[i - 1]
        else:
            out[i] = math.exp(-x[i])


def ladder(x, y, out):
    for i in range(len(x)):
        if x[i] < 0.3:
            out[i] = y[i] * 2
        elif x[i] < 0.6:
            out[i] += 1 / y[i]
        else:
            out[i] = x[i] ** 2


def recurrences(x, y, out):
    scale, total, previous = 1.0, 0.0, 0.0
    for i in range(len(x)):
        out[i] = x[i] / y[i] * scale + previous
        if y[i] > 0.4:
            total += x[i] / 3
        previous = x[i]
        scale *= 1.01
    return scale, total, previous


def extremes(x, y, out):
    low, high, best, where = x[0], x[0], y[0], 0
    for i in range(len(x)):
        low = min(low, x[i])
        high = max(high, x[i])
        if y[i] > best:
            best, where = y[i], i
    return low, high, best, where


def counts(x, y, out):
    count, total = 0, 0
    for i in range(len(x)):
        if x[i] > 0.5:
            count += 1
        total += int(y[i] * 1000) - i * i
        out[i] = i % 7 + (i >> 1)
    return count, total


def search(x, y, out):
    for i, (a, b) in enumerate(zip(x, y)):  # noqa: B905
        if a * b > 0.9:
            return i
        out[i] = a - b
    return -1


def backwards(x, y, out):
    for i in range(len(x) - 1, -1, -1):
        out[i] = x[i] * y[i - 3]


def gathers(x, y, out):
    for i in range(len(x)):
        out[i] = y[int(x[i] * 70)] + 1


def compacts(x, y, out):
    kept = 0
    for i in range(len(x)):
        if x[i] > y[i]:
            out[kept] = x[i] * 2
            kept += 1
    return kept


def neighbours(x, y, out):
    total = 0.0
    for i in range(len(x)):
        r2 = x[i] * x[i] + y[i] * y[i]
        if r2 > 0.3:
            continue
        total += r2
        out[0] += r2
        out[i] -= 1
    return total


def convolves(x, y, out):
    total = 0.0
    for i in range(len(x) - 9):
        s = 0.0
        for j in range(len(y) // 8):
            s += x[i + j] * y[j]
        out[i] = s
        total += s
    return total


def escapes(x, y, out):
    for i in range(len(x)):
        z = 0.0
        for n in range(40):
            z = z * z + x[i]
            if z > 4.0:
                out[i] = n - math.log(z)
                break
        else:
            out[i] = y[i]


def halves(x, y, out):
    for i in range(len(x)):
        z, steps = x[i], 0
        while z > 0.01 and steps < 50:
            z *= y[i]
            steps += 1
        s = z
        for j in range(i, len(y)):
            s += y[j]
        out[i] = s + steps


LOOPS = [
    convolves,
    escapes,
    halves,
    neighbours,
    blend,
    branches,
    ladder,
    recurrences,
    extremes,
    counts,
    search,
    backwards,
    gathers,
    compacts,
]


@pytest.fixture(params=[True, False], ids=["forced", "chosen"])
def forced(request):
    with setting(_core.set_always_vectorises, request.param):
        yield request.param


def arrays(dtype=np.float64):
    return [row.astype(dtype) for row in np.random.default_rng(1).random((3, SIZE))]


@pytest.mark.parametrize("loop", LOOPS)
def test_any_pass_may_be_unusual(loop, forced):
    jitted = seamjit.jit(loop)
    assert_compiled(jitted, *arrays())
    assert is_vectorised(jitted) or not forced
    with setting(_core.set_max_compilations, 1):
        for odd in (0.0, -0.0, -3.0, 1e308, math.inf, math.nan):
            for at in (0, 1, 18, 39, SIZE - 1):
                for which in (0, 1):
                    given = arrays()
                    given[which][at] = odd
                    assert_agrees(jitted, *given)
        for short in range(3):
            given = arrays()
            given[short] = given[short][:41]
            assert_agrees(jitted, *given)


@pytest.mark.parametrize("loop", [blend, branches, extremes])
def test_single_precision(loop, forced):
    assert_compiled(seamjit.jit(loop), *arrays(np.float32))


def shifts(v, read, write, again):
    for i in range(20, 50):
        v[i + write] = v[i + read] * 0.5 + v[i + read + 1]
        v[i + again] += 1.0


def spreads(v, read, write, again):
    for i in range(10, 25):
        v[2 * i + write] = v[i + read] / 3 + v[20 + again]


def descends(v, read, write, again):
    for i in range(50, 20, -1):
        v[i + write] = v[i + read] / 3 + v[i + again]


@pytest.mark.parametrize("loop", [shifts, spreads, descends])
def test_accesses_at_any_distance(loop, forced):
    jitted = seamjit.jit(loop)
    assert_compiled(jitted, arrays()[0], 1, 0, 0)
    assert is_vectorised(jitted) or not forced
    distances = (-9, -8, -4, -3, -2, -1, 0, 1, 2, 4, 8, 19)
    for read in distances:
        for again in distances:
            assert_agrees(jitted, arrays()[0], read, 0, again)


def test_ties_between_zeros_keep_the_first(forced):
    jitted = seamjit.jit(extremes)
    assert_compiled(jitted, *arrays())
    for sign in (1.0, -1.0):
        for first, second in ((0.0, -0.0), (-0.0, 0.0)):
            x = np.full(SIZE, sign)
            x[[3, 8]] = first, second
            assert_agrees(jitted, x, x, x)


def adds(values, total):
    for value in values:
        total += value
    return total


def test_a_sum_that_overflows_on_the_way(forced):
    jitted = seamjit.jit(adds)
    values = np.arange(SIZE)
    assert_compiled(jitted, values, np.int64(0))
    assert is_vectorised(jitted) or not forced
    assert_agrees(jitted, values, np.int64(2**63 - 100))
    values[20:24] = 2**62, 2**62, -(2**62), -(2**62)
    assert_agrees(jitted, values, np.int64(0))


def test_a_plain_loop_is_chosen():
    jitted = seamjit.jit(blend)
    assert_compiled(jitted, *arrays())
    assert is_vectorised(jitted)
    assert "vectorised" in str(jitted.explain(*arrays()))


def test_a_pass_that_is_not_skipped_may_change_later_ones(forced):
    def spreading(x, y):
        for i in range(len(x) - 2):
            if x[i] * x[i] > 0.01:
                continue
            y[0] += 1.0
            y[i + 2] = 0.0

    jitted = seamjit.jit(spreading)
    assert_compiled(jitted, *arrays()[:2])
    for _ in range(3):
        mine, plain = arrays()[0], arrays()[0]
        jitted(mine, mine)
        spreading(plain, plain)
        assert mine.tolist() == plain.tolist()


@pytest.mark.parametrize(
    "seed",
    range(8),
)
def test_random_loops(seed, forced):
    jitted = seamjit.jit(define(loops.source(seed).replace("def f", "def run"), math=math, np=np))
    with setting(_core.set_max_compilations, 2):
        for call in range(10):
            assert_agrees(jitted, *loops.arguments(seed, call))
