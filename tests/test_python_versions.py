"""Behaviour that rests on what differs between versions of CPython."""

import traceback
import types
from collections import namedtuple

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import assert_agrees, assert_compiled, assert_native

Pair = namedtuple("Pair", "left right")


class Holder:
    def __init__(self):
        self.scale = 1.0


class Word(str):
    pass


def test_globals_that_are_the_dict_of_an_instance():
    def scaled(n):
        total = 0.0
        for _ in range(n):
            total += scale  # noqa: F821
        return total

    holder = Holder()
    holder.__builtins__ = __builtins__
    function = jit(types.FunctionType(scaled.__code__, vars(holder)))
    assert_compiled(function, 10)
    for value in (2.0, 3.0, 4.0):
        holder.scale = value
        assert function(10) == 10 * value


def test_class_that_has_run_out_of_versions():
    class Model:
        rate = 0.0

    @jit
    def total(model, n):
        result = 0.0
        for _ in range(n):
            result += model.rate
        return result

    for rate in range(1100):
        Model.rate = float(rate)
        assert total(Model(), 4) == 4 * rate


@pytest.mark.parametrize("base", [object, int, float, tuple, list, dict, Exception])
@pytest.mark.parametrize("slots", [(), ("extra", "__dict__")])
def test_attributes_beside_the_fields_of_a_base(base, slots):
    class Derived(base):
        if slots and not base.__itemsize__ and base is not Exception:
            __slots__ = slots

    @jit
    def count(n):
        made = []
        for i in range(n):
            item = Derived()
            item.first = i
            item.extra = 0.5
            item.first += 1
            made.append(item)
        return [(vars(item), item.extra) for item in made]

    for _ in range(4):
        assert_agrees(count, 40)


def test_values_that_have_left_their_instance():
    @jit
    def grow(holders):
        for holder in holders:
            holder.scale += 1.0
            holder.later = holder.scale
        return [list(vars(holder).items()) for holder in holders]

    def holders():
        made = [Holder() for _ in range(40)]
        vars(made[30])
        made[31].__dict__ = {"scale": 5.0}
        del made[32].__dict__
        made[32].scale = 7.0
        vars(made[33])[Word("odd")] = 1
        for i in range(40):
            setattr(made[34], f"field{i}", i)
        return made

    for _ in range(5):
        assert grow(holders()) == grow.__wrapped__(holders())


def test_new_tuples_hash_by_their_items():
    @jit
    def hashes(n):
        made = []
        for i in range(n):
            made.append((i, i + 0.5))
            made.append(Pair(i, -i))
        return [hash(item) for item in made]

    assert_compiled(hashes, 30)


@pytest.mark.parametrize(
    "items",
    [
        [0.1] * 10,
        [1e100, 1.0, -1e100, 1],
        [0.1, 1 << 60, 0.1, -(1 << 60), 0.1],
        [0.1, 1 << 70, 0.1, -(1 << 70)],
        [0.1 + 0.1j] * 10,
    ],
)
def test_sums_round_as_this_version_does(items):
    @jit
    def sums(items):
        a, b, c = items[0], items[1], items[2]
        return sum(items), sum(x for x in items), sum([x for x in items]), sum((a, b, c))

    for _ in range(4):
        assert_agrees(sums, items)


def test_constant_slices():
    @jit
    def corners(grid):
        total = 0.0
        for i in range(len(grid)):
            total += grid[:, 0][i] + grid[1:][0, i]
        return total

    assert_native(corners, np.arange(9.0).reshape(3, 3))


def test_locals_die_in_this_versions_order():
    log = []

    class Mortal:
        def __init__(self, name):
            self.name = name

        def __del__(self):
            log.append(self.name)

    def inner(n):
        a, b = Mortal(n), Mortal(n + 1)
        return a.name + b.name

    def outer(n):
        first, second = Mortal("first"), Mortal("second")
        for i in range(n):
            inner(i)
        return first.name + second.name

    outer(20)
    expected = log.copy()
    jitted = jit(outer)
    for _ in range(5):
        log.clear()
        jitted(20)
        assert log == expected


def test_where_a_generator_expression_asks_for_its_iterator():
    def largest(items):
        return max(item for item in items)

    def places(function):
        with pytest.raises(TypeError) as caught:
            function(5.0)
        return [(at.name, at.colno, at.end_colno) for at in traceback.extract_tb(caught.tb)]

    assert places(jit(largest)) == places(largest)
