"""Control tokens let loads be shared and leave loops, while effects keep Python's order."""

import re

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import assert_agrees, assert_compiled, assert_native

# The first stage at which every pass that uses tokens has run.
OPTIMISED = "unpin-effects"


def loads(jitted, stage):
    return jitted.graph(stage).count("array.load")


def loads_in_loop(jitted, stage):
    return jitted.graph(stage).rpartition("loop.entry")[2].count("array.load")


def test_unrelated_arrays_have_their_own_chains():
    @jit
    def fill(a, b):
        for i in range(len(a)):
            a[i] = 1.0
            b[i] = 2.0

    assert_native(fill, np.zeros(50), np.zeros(50))
    chains = re.findall(r"array\.store.* gives\((\w+)\.\d+\)", fill.graph("pin-effects"))
    assert len(set(chains)) == 2


def test_loads_are_shared_across_a_store_to_another_array():
    @jit
    def twice(a, out):
        for i in range(len(a)):
            out[i] = a[i]
            out[i] += a[i]

    assert_native(twice, np.arange(50.0), np.zeros(50))
    assert (loads(twice, "pin-effects"), loads(twice, OPTIMISED)) == (3, 1)
    same = np.arange(50.0)
    assert_native(twice, same, same)


@pytest.mark.parametrize("dtype", [np.int8, np.uint32, np.float32, np.bool_])
def test_a_stored_element_reads_back_narrowed(dtype):
    @jit
    def round_trip(a, out):
        total = 0.0
        for i in range(len(a)):
            out[i] = a[i] + a[i]
            total += float(out[i])
        return total

    source = np.arange(50) / 7 if dtype is np.float32 else np.arange(50).astype(dtype)
    assert_compiled(round_trip, source, np.zeros(50, dtype))


def make_gather():
    @jit
    def gather(table, where, k, out):
        for i in range(len(out)):
            out[i] = table[where[k]] + i

    return gather


def test_loads_and_the_guards_on_them_leave_the_loop():
    gather = make_gather()
    assert_native(gather, np.arange(9), np.arange(5), 3, np.zeros(50, np.int64))
    assert loads_in_loop(gather, "pin-effects") == 2
    assert loads_in_loop(gather, OPTIMISED) == 0
    assert " bounds" not in gather.graph(OPTIMISED).rpartition("loop.entry")[2]


@pytest.mark.parametrize("length", [0, 50])
@pytest.mark.parametrize("where", [np.arange(0), np.full(5, 1 << 40)])
def test_a_hoisted_load_out_of_bounds_raises_only_if_reached(where, length):
    gather = make_gather()
    assert_native(gather, np.arange(9), np.arange(5), 3, np.zeros(50, np.int64))
    for _ in range(3):
        assert_agrees(gather, np.arange(9), where, 3, np.zeros(length, np.int64))


def test_a_load_stays_when_the_loop_writes_its_array():
    @jit
    def spread(a, out):
        for i in range(len(out)):
            out[i] = a[3] + 1.0

    assert_native(spread, np.arange(50.0), np.zeros(50))
    same = np.arange(50.0)
    assert_native(spread, same, same)


def test_the_first_item_of_an_array_that_may_be_empty():
    @jit
    def firsts(a, n):
        total = 0.0
        for _ in range(n):
            for x in a:
                total += x
                break
        return total

    assert_compiled(firsts, np.ones(5), 50)
    assert_compiled(firsts, np.ones(0), 50)


def test_python_sees_and_makes_writes_in_order():
    @jit
    def interleave(a):
        seen = []
        for i in range(20):
            before = a[0]
            a[1] = i
            print(a)
            a.fill(before + 1.0)
            seen.append((before, a[0], a[1]))
        return seen

    assert_compiled(interleave, np.zeros(2))


class Bump:
    def __init__(self, array):
        self.array = array

    def __del__(self):
        self.array[0] += 1.0


def test_a_finaliser_may_write_an_array():
    @jit
    def drop(a):
        total = 0.0
        for _ in range(20):
            held = Bump(a)
            total += a[0]
            held = None
            total += a[0]
        return total, held

    assert_compiled(drop, np.zeros(1))


def depth(a, n):
    return a[1] if n == 0 else depth(a, n - 1) + 1.0


def bump(a, n):
    a[0] += 1.0
    return 0.0 if n == 0 else bump(a, n - 1)


def test_a_load_is_repeated_after_a_callee_that_writes():
    @jit
    def around(a):
        return a[0] + bump(a, 5) + a[0] + depth(a, 5) + a[0]

    assert_native(around, np.ones(2))
    assert re.search(r"call\.native.* gives\(arrays", around.graph("pin-effects"))
