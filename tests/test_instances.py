"""Attributes, methods, operators and constructors of classes written in Python."""

import copy
import enum
import gc
import sys
import threading
import types
import weakref
from collections import namedtuple
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import assert_agrees, assert_compiled, assert_native


def agrees_repeatedly(function, *args):
    jitted = jit(function)
    for _ in range(4):
        assert_agrees(jitted, *args)
    assert jitted.stats().native_entries


def natively_on_fresh(function, make):
    """As assert_native, for arguments that a copy would give a dict."""
    jitted = jit(function)
    for _ in range(5):
        ours, theirs = make(), make()
        before = jitted.stats()
        assert jitted(*ours) == function(*theirs)
        assert repr(ours) == repr(theirs)
    after = jitted.stats()
    assert after.native_entries == before.native_entries + 1
    assert (after.exits, after.fallback_calls) == (before.exits, before.fallback_calls)
    assert "rt.execute" not in jitted.graph("specialise").rsplit("func @" + function.__name__)[1]


@dataclass
class Vec:
    x: float
    y: float = 0.0

    def __add__(self, other):
        if not isinstance(other, Vec):
            return NotImplemented
        return Vec(self.x + other.x, self.y + other.y)

    def __mul__(self, k):
        return Vec(self.x * k, self.y * k)

    __rmul__ = __mul__

    def __neg__(self):
        return Vec(-self.x, -self.y)

    def __abs__(self):
        return self.length

    def __lt__(self, other):
        return self.x < other.x

    @property
    def length(self):
        return (self.x * self.x + self.y * self.y) ** 0.5

    @length.setter
    def length(self, value):
        self.x, self.y = value, 0.0

    @staticmethod
    def unit():
        return Vec(1.0)

    @classmethod
    def diagonal(cls, size):
        return cls(y=size, x=size)


@dataclass(slots=True)
class Slotted:
    x: float
    y: int


@dataclass(frozen=True)
class Frozen:
    x: float
    y: int = 2000


Pair = namedtuple("Pair", "x y")


@pytest.mark.parametrize(
    "make",
    [Vec, Slotted, lambda x, y: copy.copy(Vec(x, y)), lambda x, y: types.SimpleNamespace(x=x, y=y)],
)
def test_fields_are_read_and_written(make):
    def f(p, n):
        for i in range(n):
            p.x += 0.5 * p.y
            p.y -= i
        return p.x

    natively_on_fresh(f, lambda: (make(1.0, 5000), 20))


@pytest.mark.parametrize("kind", [Vec, Slotted, Frozen, Pair])
def test_a_short_lived_instance_is_not_allocated(kind):
    @jit
    def f(n):
        total = 0.0
        for i in range(n):
            p = kind(i * 0.5, i)
            total += p.x + p.y
        return total

    assert_native(f, 20)
    assert f.graph("insert-releases").split("func @")[1].count("rt.box") <= 1


def test_operators_properties_and_class_methods():
    def f(n):
        a, total = copy.copy(Vec(3.0, 4.0)), Vec(0.0)
        for i in range(n):
            total += -(2.0 * a) + Vec.unit() * i + Vec.diagonal(abs(a))
            if a < total and total != None:
                a.length = 1.5
        return total, total == a

    assert_compiled(jit(f), 9)


def test_an_overwritten_number_is_not_shared():
    def f(n):
        p, seen = copy.copy(Vec(0.5, 70_000)), []
        for _ in range(n):
            p.x += 1.0
            p.y += 100_000
            seen.append((p.x, p.y))
            other = p.x
        return seen, other

    agrees_repeatedly(f, 10)


def test_an_instance_keeps_its_identity_and_field_order():
    class Node:
        def __init__(self, value, flip):
            if flip:
                self.next, self.value = None, value
            else:
                self.value, self.next = value, self

    def f(n):
        nodes = []
        for i in range(n):
            a = Node(i, i % 2)
            b = a
            if i % 3:
                b.value = -i
            nodes.append((a, b))
        return [(a is b, list(a.__dict__), a.value, a.next is a) for a, b in nodes]

    agrees_repeatedly(f, 12)


class Shape:
    made = 0

    def __init__(self, size):
        super().__init__()
        self.size = size
        Shape.made += 1

    def area(self, scale=1.0):
        return self.size * scale


class Square(Shape):
    SIDES = 4

    def __init__(self, size):
        super().__init__(size * size)

    def area(self, scale=1.0):
        return super().area(scale) * self.SIDES


def test_a_site_switches_between_classes():
    def f(shapes):
        total = 0.0
        for shape in shapes:
            if shape:
                total += shape.area() + Square(2.0).area(3.0)
        return total

    assert_native(jit(f), [Shape(1.0), Square(2.0), None] * 4)
    many = [type(f"S{i}", (Shape,), {})(float(i)) for i in range(12)]
    jitted = jit(f)
    for _ in range(12):
        made = Shape.made
        assert jitted(many) == f(many)
        assert Shape.made == made + 24
    compilations = jitted.stats().compilations
    jitted(many)
    assert jitted.stats().compilations == compilations


@pytest.mark.parametrize(
    "patch",
    [
        lambda cls, p: setattr(cls, "get", lambda self: -1.0),
        lambda cls, p: setattr(p, "get", lambda: -2.0),
        lambda cls, p: setattr(cls, "x", property(lambda self: 7.0, lambda self, v: None)),
        lambda cls, p: setattr(
            cls, "__getattribute__", lambda self, name: float if name == "get" else 3.0
        ),
        lambda cls, p: setattr(cls, "__setattr__", lambda self, name, value: None),
        lambda cls, p: setattr(cls, "rate", 5),
        lambda cls, p: setattr(p, "rate", 0.25),
        lambda cls, p: setattr(p, "__class__", type("Other", (cls,), {"rate": 9.0})),
        lambda cls, p: p.__dict__.update(x=100.0),
        lambda cls, p: delattr(p, "x"),
    ],
)
def test_a_change_in_mid_loop_is_seen(patch):
    def run(decorate):
        class Thing:
            rate = 2.0

            def get(self):
                return self.x

        @decorate
        def f(p, hook):
            total = 0.0
            for i in range(30):
                p.x += p.rate
                total += p.get()
                if i % 10 == 9:
                    hook(i)
            return total

        p = Thing()
        p.x = 1.0
        for _ in range(3):
            f(p, abs)
        try:
            return f, f(p, lambda i: i == 19 and patch(Thing, p))
        except AttributeError as error:
            return f, str(error)

    jitted, got = run(jit)
    assert got == run(lambda f: f)[1]
    assert jitted.stats().native_entries


class Picky:
    def __init__(self, log, result=None):
        log.append("init")
        return result

    def __add__(self, log):
        log.items.append("add")
        return NotImplemented if len(log.items) > 5 else 1

    def __len__(self):
        self.left -= 1
        return self.left


class Reflecting:
    def __init__(self):
        self.items = []

    def __radd__(self, other):
        return NotImplemented if len(self.items) > 8 else 100


def test_what_python_does_after_a_method_is_still_done():
    def add(n):
        p, log, total = Picky([]), Reflecting(), []
        try:
            for _ in range(n):
                total.append(p + log)
        except TypeError as error:
            total.append(str(error))
        return total

    def construct(log):
        for i in range(10):
            Picky(log, i if i > 7 else None)

    def measure(n):
        p = Picky([])
        p.left = n
        for _ in range(10):
            n += len(p)
        return n

    agrees_repeatedly(add, 12)
    agrees_repeatedly(construct, [])
    agrees_repeatedly(measure, 6)


class Phase(enum.Enum):
    SOLID = 1
    LIQUID = 2


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


def test_enums_and_named_tuples():
    @jit
    def f(pair, n):
        phase, total = Phase.SOLID, 0
        for i in range(n):
            phase = Phase.LIQUID if phase == Phase.SOLID else Phase.SOLID
            a, b = pair
            total += phase.value + (Level.HIGH > i) + pair.x + pair[1] + a * b
        return total, phase

    assert_native(f, Pair(1, 2.5), 9)


class Scaler:
    def __init__(self, k):
        self.k = k

    def apply(self, x, offset=0.0):
        return self.k * x + offset

    __call__ = apply


def affine(k, x, offset=0.0):
    return k * x + offset


@pytest.mark.parametrize(
    "make",
    [
        lambda k: Scaler(k),
        lambda k: Scaler(k).apply,
        lambda k: partial(affine, k, offset=k),
        lambda k: partial(Scaler(k).apply, offset=1.0),
        lambda k: lambda x, k=k: k * x,
        lambda k: np.sin,
    ],
)
def test_a_fresh_callback_is_inlined_without_recompiling(make):
    @jit
    def f(callback, n):
        total = 0.0
        for i in range(n):
            total += callback(i * 0.5)
        return total

    for k in range(4):
        f(make(float(k)), 9)
    before = f.stats()
    assert f(make(7.5), 9) == f.__wrapped__(make(7.5), 9)
    after = f.stats()
    assert (after.compilations, after.exits, after.fallback_calls) == (
        before.compilations,
        before.exits,
        before.fallback_calls,
    )
    assert after.native_entries == before.native_entries + 1


def test_finalisers_run_when_python_runs_them():
    class Noisy:
        def __init__(self, counts):
            self.counts = counts

        def __del__(self):
            self.counts[1] += self.counts[0]

    @dataclass
    class Holder:
        item: object = None
        spare: list = field(default_factory=list)

    def f(counts):
        holder = Holder()
        for i in range(12):
            holder.item = [(Noisy(counts),)]
            counts[0] += 1
            counts[2] += counts[1]
            local = Holder(Noisy(counts))
            counts[0] += local.item.counts[1]
            local.item = None
            counts[2] += counts[1]

    agrees_repeatedly(f, np.zeros(3, np.int64))


def test_references_balance():
    @jit
    def f(shared, n):
        p = Vec(shared, shared)
        for _ in range(n):
            p = Vec(p.y, Pair(shared, 1.0).x)
            shared.x = Vec(1.0) * 2.0
        return p

    shared = Vec(0.0)
    for _ in range(4):
        f(shared, 5)
    counts = sys.getrefcount(shared), sys.getrefcount(Vec)
    f(shared, 1000)
    assert (sys.getrefcount(shared), sys.getrefcount(Vec)) == counts


def test_a_dropped_class_is_freed_with_its_function():
    def make():
        class Local:
            @jit
            def step(self):
                for _ in range(5):
                    self.x += Local.rate

            rate = 1.0

        p = Local()
        p.x = 0.0
        p.step(), p.step()
        return weakref.ref(Local)

    alive = make()
    gc.collect()
    assert alive() is None


def test_a_tuple_frees_its_last_item_first():
    log = []

    class Mortal:
        def __init__(self, name):
            self.name = name

        def __del__(self):
            log.append(self.name)

    @jit
    def f():
        for item in (Mortal(1), Mortal(2), Mortal(3)):
            item = None
        return item

    for _ in range(5):
        log.clear()
        f()
        assert log == [3, 2, 1]


@pytest.mark.parametrize("kind", [Vec, Slotted])
def test_a_replaced_instance_is_reused_only_if_nothing_else_sees_it(kind):
    def f(n):
        seen = []
        cell = [kind(0.0, 1.0)]
        for i in range(n):
            cell[0] = kind(cell[0].x + 1.5, cell[0].y * 2.0)
            if i % 5 == 1:
                seen.append(cell[0])
            if i % 5 == 3:
                seen.append(cell[0].x)
        return repr(seen), repr(cell)

    jitted = jit(f)
    assert_compiled(jitted, 20)
    assert "OverwriteInstance" in jitted.graph("specialise")


def test_a_site_switches_between_builtins_and_between_classes_that_it_calls():
    @jit
    def f(functions, n):
        total = 0.0
        for i in range(n):
            total += functions[i % 2](0.5 * i) + functions[2 + i % 2](1.0 * i, i).x
        return total

    assert_native(f, [np.sin, abs, Vec, Slotted], 12)


def test_what_was_never_allocated_still_frees_its_items_in_order():
    class Mortal:
        def __init__(self, log, name):
            self.log, self.name = log, name

        def __del__(self):
            self.log.append(self.name)

    def f(log):
        for i in range(4):
            group = (Mortal(log, 1), Vec(y=Mortal(log, 2), x=Mortal(log, 3)), Mortal(log, 4))
            group = Pair(Mortal(log, 5), Slotted(Mortal(log, 6), Mortal(log, 7)))
            group = i

    agrees_repeatedly(f, [])


def test_a_loop_sees_what_another_thread_stores():
    @jit
    def spin(flags, items, table):
        passes = 0
        while not flags.x or not items[0] or not table["go"]:
            passes += 1
        return passes

    flags, items, table = Vec(1), [1], {"go": 1}
    spin(flags, items, table)
    for clear, restore in [
        (partial(setattr, flags, "x", 0), partial(setattr, flags, "x", 1)),
        (partial(items.__setitem__, 0, 0), partial(items.__setitem__, 0, 1)),
        (partial(table.update, go=0), partial(table.update, go=1)),
    ]:
        # On a busy machine, the first store may come before the loop has been compiled.
        for delay in (0.2, 1, 5):
            clear()
            threading.Timer(delay, restore).start()
            if passes := spin(flags, items, table):
                break
        assert passes > 0
    assert spin.stats().native_entries


def test_a_long_chain_is_freed_and_cycles_are_collected():
    @jit
    def f(n):
        head = None
        for i in range(n):
            head = Vec(head, i)
        head = None
        for i in range(n):
            loop = Vec(0.0)
            loop.x = loop

    f(5)
    f(300_000)
    assert f.stats().native_entries
    assert sum(type(each) is Vec for each in gc.get_objects()) < 200_000
