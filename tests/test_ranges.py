"""Checks that the ranges of integers prove leave the code, and the others stay."""

import re
from types import FunctionType

import numpy as np
import pytest

import seamjit
from tests.support.checks import assert_agrees, assert_native


def histogram(image):
    counts = np.zeros(256, dtype=np.int64)
    for i in range(len(image)):
        counts[image[i]] += 1
    return counts


def neighbours(grid):
    out = np.zeros(len(grid), dtype=np.int64)
    for i in range(1, len(grid) - 1):
        alive = 0
        for d in range(-1, 2):
            if grid[i + d]:
                alive += 1
        out[i] = alive
    return out


def insertion_sort(a):
    for i in range(1, len(a)):
        value = a[i]
        k = i
        while k > 0 and a[k - 1] > value:
            a[k] = a[k - 1]
            k -= 1
        a[k] = value
    return a


def medians(a):
    out = np.zeros(len(a))
    window = np.empty(3)
    for i in range(1, len(a) - 1):
        n = 0
        for d in (-1, 0, 1):
            k = n
            while k > 0 and window[k - 1] > a[i + d]:
                window[k] = window[k - 1]
                k -= 1
            window[k] = a[i + d]
            n += 1
        out[i] = window[1]
    return out


def guarded_gather(a, indices):
    total = 0.0
    for j in indices:
        if 0 <= j < len(a):
            total += a[j]
    return total


def off_by_one(a, indices):
    total = 0.0
    for j in indices:
        if 0 <= j <= len(a):
            total += a[j]
    return total


def falls_past_the_start(a, k):
    total = 0.0
    while k > -100:
        total += a[k]
        k -= 1
    return total


def outgrows_its_loop(n, step):
    total = 2**63 - 50
    for i in range(n & 63):
        for _ in range(3):
            total += (step + i) & 3
    return total


def narrow_sums(a):
    out = np.zeros_like(a)
    for i in range(len(a)):
        out[i] = (a[i] >> 1) + (a[i] >> 1) + (a[i] & 3)
    return out


def backwards(a, first, last):
    total = 0.0
    for i in range(first, last):
        total += a[40 - 2 * i] - a[i]
    return total


def relax(distance):
    n = len(distance)
    for k in range(n):
        for i in range(n):
            for j in range(n):
                through = distance[i, k] + distance[k, j]
                if through < distance[i, j]:
                    distance[i, j] = through
    return distance


def scale_by_pivot(a, k):
    for j in range(len(a)):
        a[j] = a[j] * 0.5 + a[k]
    return a


def to_singles(a):
    out = np.empty(len(a), dtype=np.float32)
    for i in range(len(a)):
        out[i] = a[i]
    return out


def clip_some(a):
    total = 0.0
    for x in a:
        if x > 0.5:
            total += 1.0
        if x > 2.0:
            total *= 0.5
    return total


RANDOM = np.random.default_rng(0)
REALS = RANDOM.random(41)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (histogram, (np.arange(256, dtype=np.uint8),)),
        (neighbours, (REALS > 0.5,)),
        (insertion_sort, (REALS,)),
        (medians, (REALS,)),
        (guarded_gather, (REALS, np.arange(-5, 50))),
        (backwards, (REALS, 0, 21)),
        (relax, (RANDOM.uniform(-0.01, 9, (37, 37)),)),
    ],
)
def test_runs_natively(function, arguments):
    assert_native(seamjit.jit(function), *arguments)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (histogram, (np.arange(-128, 128, dtype=np.int8),)),
        (histogram, (np.arange(300, dtype=np.uint16),)),
        (off_by_one, (REALS, np.arange(-5, 50))),
        (falls_past_the_start, (REALS, 40)),
        (outgrows_its_loop, (60, 1)),
        (narrow_sums, (np.arange(256, dtype=np.uint8),)),
        (backwards, (REALS, 0, 41)),
        (backwards, (REALS, 0, 42)),
        (backwards, (REALS, -1, 21)),
        (to_singles, (np.append(REALS, [np.nan, np.inf]),)),
        (to_singles, (np.append(REALS, [1e300]),)),
        *[(scale_by_pivot, (REALS, k)) for k in (0, 7, 8, 23, 40)],
    ],
)
def test_agrees_at_the_edges(function, arguments):
    compiled = seamjit.jit(function)
    for _ in range(3):
        assert_agrees(compiled, *arguments)
    assert compiled.stats().native_entries > 0


def last_graph(function, stage, *arguments):
    compiled = seamjit.jit(function)
    for _ in range(3):
        compiled(*arguments)
    assert compiled.stats().native_entries > 0
    return compiled.graph(stage)


@pytest.mark.parametrize(
    ("function", "arguments", "check"),
    [
        (guarded_gather, (REALS, np.arange(-5, 50)), " bounds "),
        (histogram, (np.arange(256, dtype=np.uint8),), " bounds "),
        (neighbours, (REALS > 0.5,), " overflow "),
    ],
)
def test_a_proved_check_is_gone(function, arguments, check):
    assert check not in last_graph(function, "prove-checks", *arguments)


@pytest.mark.default_warmup
def test_like_runs_give_the_same_branch_weights():
    texts = []
    for seed in (1, 2):
        fresh = FunctionType(clip_some.__code__.replace(), globals())
        texts.append(last_graph(fresh, "llvm", np.random.default_rng(seed).random(50_000)))
    assert texts[0] == texts[1]
    assert "!unpredictable" in texts[0]
    assert re.search(r'"branch_weights", i32 1, i32 (15|127)}', texts[0])


def test_short_nests_lose_their_safepoints():
    assert last_graph(medians, "prove-checks", REALS).count("safepoint") == 1
    assert "this loop is unrolled" in str(seamjit.jit(medians).explain(REALS))
