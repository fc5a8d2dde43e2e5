"""Dicts and sets in machine code."""

import gc
import sys
import threading
from collections import Counter, OrderedDict, defaultdict, namedtuple

import numpy as np
import pytest

import seamjit
from tests.support.checks import assert_agrees, assert_native, assert_stays_compiled

Point = namedtuple("Point", "x y")


class Loud:
    """Collides with the int 3, and says when it is compared or dies."""

    def __hash__(self):
        return 3

    def __eq__(self, other):
        print("compared with", other)
        return False


def test_counting():
    @seamjit.jit
    def count(a):
        counts, sums, seen = dict(), dict(), set()
        for i, x in enumerate(a):
            counts[x] = counts.get(x, 0) + 1
            key = (x % 3 - 2, -(i % 3))
            if key in sums:
                sums[key] += 0.5 * x
            else:
                sums[key] = 1.0
            seen.add((i % 2, "a", x))
        return counts, sums, seen, len(counts), sum(counts.values()), max(counts.values())

    assert_native(count, np.arange(300) % 17 - 4)


def test_keys_of_every_kind_are_found():
    @seamjit.jit
    def found(table, keys):
        bits = 0
        for key in keys:
            bits = bits * 2 + (key in table)
        for i in range(-3, 4):
            bits = bits * 2 + (i in table)
            bits = bits * 2 + ((i, -1) in table)
        return bits

    keys = [-1, 2.0, True, np.int32(3), 2**61, -(2**63), 2**70, 0.5, None, "é€", b"x", int]
    keys += [(-2, -1), Point(1, -1), (1, ("a", 2.5), 3, 4), ()]
    probes = [*keys, -2, 2, 1, 3.0, np.float64(0.5), "".join("é€"), (-1, -2), (1, -1), 2**70 + 0, 9]
    for make in (dict.fromkeys, set, frozenset):
        assert_stays_compiled(found, make(keys), probes)


def test_a_comparison_that_reaches_user_code_is_left_to_python():
    @seamjit.jit
    def fill(make, n):
        table = make([Loud()])
        hits = 0
        for i in range(n):
            hits += i in table
        return hits

    for make in (set, dict.fromkeys, set, dict.fromkeys):
        assert_agrees(fill, make, 6)


def test_removing():
    @seamjit.jit
    def churn(n):
        table, members, total = dict(), set(), 0
        for i in range(n):
            total += table.setdefault(i % 7, i)
            total += table.pop((i * 3) % 7, -1)
            members.add(i % 11)
            members.discard(i * 5 % 11)
            if members and i % 4 in members:
                members.remove(i % 4)
            if table and i % 5 in table:
                total += table.pop(i % 5)
            if i % 6 in table:
                del table[i % 6]
        return table, order_of(members), total

    def order_of(members):
        order = 0
        for member in members:
            order = order * 11 + member
        return order

    assert_native(churn, 200)


@pytest.mark.parametrize("key", [5, "b", [1]])
def test_errors(key):
    @seamjit.jit
    def read(table, keys):
        total = 0
        for key in keys:
            total += table[key]
        return total

    assert_native(read, {1: 2, "a": 3}, [1, "a", 1])
    for _ in range(2):
        assert_agrees(read, {1: 2, "a": 3}, [1, "a", key])


def test_iteration():
    @seamjit.jit
    def walk(table):
        total = 0.0
        for i, (key, value) in enumerate(table.items()):
            total += i * len(key) * value
            table[key] = value + 1
        for key, value in zip(table, table.values()):
            total += len(key) - value
        for key in table.keys():
            total += table[key]
        return total

    table = {"x" * i: i / 3 for i in range(40)}
    del table["xx"]
    assert_native(walk, table)


@pytest.mark.parametrize("make", [dict.fromkeys, set])
def test_a_table_that_changes_under_its_iterator(make):
    def change(table, key, swaps):
        if isinstance(table, set):
            table.add(key + 100)
            table -= {key} if swaps else set()
        else:
            table[key + 100] = None
            if swaps:
                del table[key]

    @seamjit.jit
    def walk(table, at, swaps):
        total = 0
        for key in table:
            total += key
            if key == at:
                change(table, key, swaps)
        return total

    @seamjit.jit
    def run(at, swaps):
        return walk(make(range(9)), at, swaps)

    for at, swaps in [(-1, False), (4, False), (4, True), (8, False), (4, True), (4, False)]:
        assert_agrees(run, at, swaps)


@pytest.mark.parametrize("counts", [Counter(), defaultdict(int)])
def test_defaultdict_and_counter(counts):
    @seamjit.jit
    def tally(counts, sums, groups, n):
        for i in range(n):
            counts[i % 5] += 1
            sums[i % 3, i % 2] += 0.25
            groups[i % 4].add(i)
        return counts[77], len(counts)

    assert_native(tally, counts, defaultdict(float), defaultdict(set), 50)


def test_subclasses_and_factories():
    class Doubling(dict):
        def __setitem__(self, key, value):
            super().__setitem__(key, 2 * value)

        def __missing__(self, key):
            return 1

    class Holder:
        pass

    def attributes():
        holder = Holder()
        holder.a = holder.b = 1
        return vars(holder)

    def bump(make):
        table = make()
        for _ in range(5):
            for key in "ab":
                table[key] += 1
        return list(table.items())

    for make in (
        Doubling,
        attributes,
        lambda: OrderedDict(a=1, b=2),
        lambda: defaultdict(lambda: 7),
    ):
        jitted = seamjit.jit(bump)
        for _ in range(3):
            assert_agrees(jitted, make)


def test_a_replaced_value_dies_at_once():
    class Mortal:
        def __del__(self):
            log.append(len(log))

    @seamjit.jit
    def replace(table, n):
        seen = 0
        for i in range(n):
            table[i] = i
            seen += len(log)
            table.pop(i + n)
            seen += len(log)
        return seen

    for _ in range(4):
        log = []
        assert replace({i: Mortal() for i in range(10)}, 5) == sum(range(11))


def test_references_and_cycles():
    @seamjit.jit
    def store(table, key, value, n):
        for _ in range(n):
            table[key] = value
            table[key, 1] = table.get(key)
            table.pop((key, 1))

    key, value = object(), []
    before = sys.getrefcount(key), sys.getrefcount(value)
    for _ in range(4):
        store({}, key, value, 20)
    assert (sys.getrefcount(key), sys.getrefcount(value)) == before

    @seamjit.jit
    def put(table, value):
        for i in range(1):
            table[i] = value

    for _ in range(4):
        table = {0: 0}
        put(table, value)
        assert gc.is_tracked(table)


SCALE = 1
CALLS = 0
SETTINGS = {"rate": 0.5}


def test_writing_to_the_globals_as_a_dict():
    @seamjit.jit
    def rescale(scope, n):
        total = 0
        for i in range(n):
            total += SCALE
            scope["SCALE"] = i
        scope["SCALE"] = 1
        return total

    for scope in ({}, {}, {}, globals(), globals(), globals()):
        assert rescale(scope, 10) == (37 if scope is globals() else 10)


def test_global_objects_and_rebound_globals():
    @seamjit.jit
    def run(n):
        global CALLS
        CALLS = 0
        total = 0.0
        for _ in range(n):
            CALLS += 1
            total += SETTINGS["rate"] * CALLS
        return total

    @seamjit.jit
    def read(n):
        return CALLS * n + 1

    for n in (2000, 3000):
        assert_native(run, n)
        assert_native(read, 2)
        run(n + 1)
        assert read(1) == n + 2


def test_a_lookup_leaves_a_loop_of_unknown_length_and_still_sees_another_thread():
    @seamjit.jit
    def wait(flags, limit):
        passes = 0
        while not flags["stop"] and passes != limit:
            passes += 1
        return passes

    assert_native(wait, {"stop": False}, 100)
    assert "fuel.spend" in wait.graph("specialise")
    flags = {"stop": False}
    threading.Timer(0.05, flags.update, [{"stop": True}]).start()
    assert wait(flags, 10**11) < 10**11


def test_a_load_stays_behind_the_check_that_it_needs():
    @seamjit.jit
    def f(d, n, code):
        total = 0.0
        for i in range(n):
            if i % 2:
                total += d[n] + len(chr(code))
        return total

    assert_native(f, {6: 1.5}, 6, 65)
    assert_agrees(f, {6: 1.5}, 1, 60_000)
    assert_agrees(f, {6: 1.5}, 4, 60_000)
