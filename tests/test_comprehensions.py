"""Comprehensions, and generators that are consumed at once, are loops of the graph."""

import builtins
import gc
import math
import sys
import traceback
import weakref

import numpy as np
import pytest

import seamjit
from tests.support.checks import assert_agrees, assert_compiled, assert_native

# From Python 3.14, a generator that `sum` consumes is left to CPython.
assert_native_sum = assert_native if sys.version_info < (3, 14) else assert_agrees


def chain(n, stop=1):
    while n != stop:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        yield n


def pairs(n, *, gap):
    yield 0, 0
    for i in range(n):
        if i > 5:
            return i
        for j in range(i + gap, n):
            yield i, j


def inverses(values):
    for value in values:
        yield 1 / value


def odd_steps(n):
    for value in chain(n):
        if value % 2:
            yield value


def guarded(log):
    try:
        yield 1
        yield 2
    finally:
        log.append("closed")


def relay(log):
    for value in guarded(log):  # noqa: UP028
        yield value


def reciprocal(x):
    return 1 / x


def stop_at(x, limit):
    if x >= limit:
        raise StopIteration(x)
    return x


def reductions(a, n):
    total = 0.0
    for k in range(1, n):
        total += sum(a[i] * k for i in range(n) if i % 2)
        total += max(abs(x - k) for x in a) + min((i * k for i in range(k - 1)), default=-1)
        total += any(x > k for x in a) + all(i < j for i in range(k) for j in range(i + 1, n))
        total += sum((i / k for i in range(n)), 0.5)
    return total


def generators(n):
    total = 0
    for start in range(2, n):
        for value in chain(start):
            if value == 16:
                continue
            if value > 1000:
                break
            total += value
        else:
            total += 1
        for i, j in pairs(start, gap=2):
            total += i * j
        total += sum(chain(start, stop=1)) + max(x % 7 for x in odd_steps(start))
    for x in (i * i for i in range(n)):
        if x > 50:
            return total + x
    return None


def test_native():
    assert_native_sum(seamjit.jit(reductions), np.linspace(0, 9, 12), 12)
    assert_native_sum(seamjit.jit(generators), 30)


class Grid:
    def __init__(self, size):
        self.size = size

    def neighbours(self, i, reach=1):
        if i >= reach:
            yield i - reach
        if i + reach < self.size:
            yield i + reach


class Ring(Grid):
    def neighbours(self, i, reach=1):
        yield (i + reach) % self.size


def test_methods_and_enumerate():
    @seamjit.jit
    def f(grid):
        total = 0
        for i in range(grid.size):
            for rank, j in enumerate(grid.neighbours(i), start=1):
                total += rank * j
            total += sum(grid.neighbours(i, 2))
        return total

    assert_native_sum(f, Grid(9))
    borrower = Grid(9)
    borrower.neighbours = Grid(4).neighbours
    assert f(borrower) == f.__wrapped__(borrower)
    assert_agrees(f, Ring(9))


def displays(n):
    x = "outer"
    rows = [[x * y for y in range(x) if y != 2] for x in range(n)]
    last = [(seen := x) for x in range(n)]
    return (
        {len(row): row for row in rows},
        {a + b for a, *rest in rows[1:] for b in rest},
        [f"{x}{n}{[x + y for y in 'ab']}" for x in "cd"],
        (x, last, seen),
        tuple(-i for i in range(n)),
        sorted((i % 3 for i in range(n)), reverse=True),
        set(i // 2 for i in range(n)),
        list(chain(n)),
        "-".join(str(i) for i in range(n)),
        max(range(n), key=lambda i: i % 3),
        min((i - 2 for i in range(n)), key=abs),
        min([3, 1], key=None),
    )


def late_binding(n):
    functions = [lambda: i for i in range(n)]  # noqa: B023
    lazy = [(i + k + n for k in range(2)) for i in range(n)]
    scale = 1
    scaled = (scale * i for i in range(n))
    total = 0
    for scale in range(n):  # noqa: B007
        total += next(scaled) + sum(scale * i for i in range(3))
    n += 10
    return [f() for f in functions], [list(each) for each in lazy], total


def closes_on_time(n):
    log = []
    for _ in range(n):
        for value in relay(log):
            log.append(value)
            if value:
                log.append("leaving")
                break
        log.append(any(value for value in relay(log)))
        try:
            for value in relay(log):
                log.append(1 // (value - 1))
        except ZeroDivisionError:
            log.append("caught")
    return log


@pytest.mark.parametrize("function", [displays, late_binding, closes_on_time])
def test_agrees(function):
    jitted = seamjit.jit(function)
    for n in (5, 6):
        assert_agrees(jitted, n)


def test_closure_and_shadowing():
    x, y = 3, 4

    @seamjit.jit
    def f(n):
        return sum(x * y for x in range(n)) + x

    assert_native_sum(f, 9)


@pytest.mark.parametrize(
    "values",
    [
        [0.1] * 10,
        [1, True, 1e100, 1.0, -1e100, 3],
        [1e100, 1.0, -1e100, np.float64(1), 0.1, 0.2],
        [2**62, 2**62, 0.1, 1e30, -1e30],
        [0.1, 0.2, 2**70, 0.3, 1j],
        [math.inf, 1.0, math.nan, -0.0],
        [np.ones(2), 2, np.ones(2)],
        [1, "a"],
        [],
    ],
    ids=str,
)
def test_mixed_items(values):
    for f in (lambda a: sum(x for x in a), lambda a: max(x for x in a)):
        jitted = seamjit.jit(f)
        for _ in range(2):
            assert_agrees(jitted, values)


def frames_of(function, *args):
    try:
        function(*args)
    except Exception as error:
        return [
            (repr(each), [(at.name, at.lineno) for at in traceback.extract_tb(each.__traceback__)])
            for each in (error, error.__cause__)
            if each is not None
        ]
    return None


def nested_failure(a):
    return [
        sum(
            reciprocal(x)  # The frames stand on different lines.
            for x in a
        )
        for _ in range(2)
    ]


def generator_failure(a):
    for x in inverses(a):
        math.sqrt(x)


def stops(a):
    return sum(1.0 for _ in range(2) if any(stop_at(-x, 0) > 5 for x in a))


def unbound(a):
    if a[-1]:
        scale = 2
    return [scale * x for x in a], sum(len(f"{scale}") for _ in a)


def through_a_caller(a):
    return sum(nested_failure(a)[0] for _ in range(2))


@pytest.mark.parametrize(
    "function", [nested_failure, generator_failure, stops, unbound, through_a_caller]
)
def test_tracebacks(function):
    jitted = seamjit.jit(function)
    for values in ([1.0, 0.0], [1.0, 2.0], [1.0, 2.0], [1.0, 0.0], [1.0, -1.0], [1.0, "a"], 3):
        assert frames_of(jitted, values) == frames_of(function, values)


def stack_names():
    return [at.name for at in traceback.extract_stack()[-5:]]


def test_callees_see_the_frames():
    def f():
        return [list(stack_names() for _ in range(2)) for _ in range(2)]

    assert seamjit.jit(f)() == f()


def test_replaced_builtin_gets_a_live_generator(monkeypatch):
    @seamjit.jit
    def f(n):
        scale = 2
        result = all(scale * i for i in range(1, n))
        scale = 3
        return result

    assert_native(f, 4)
    with monkeypatch.context() as patch:
        patch.setitem(globals(), "all", lambda items: items)
        assert list(f(4)) == [3, 6, 9]
    with monkeypatch.context() as patch:
        patch.setattr(builtins, "all", list)
        result = f(4)
    assert result == [2, 4, 6]


def test_changed_generator(monkeypatch):
    @seamjit.jit
    def f(n):
        total = 0
        for item in chain(n):
            total += item
        return total

    def other(n, stop):
        yield n + stop

    assert_native(f, 27)
    monkeypatch.setattr(chain, "__defaults__", (4,))
    assert_compiled(f, 27)
    monkeypatch.setattr(chain, "__code__", other.__code__)
    assert f(27) == 31
    monkeypatch.setitem(globals(), "chain", range)
    assert f(4) == 6


def test_targets_are_released():
    class Item:
        pass

    @seamjit.jit
    def f(references):
        [references.append(weakref.ref(item)) for item in (Item(), Item())]
        any(references.append(weakref.ref(item)) or True for item in (Item(), Item()))
        return [reference() for reference in references]

    gc.collect()
    for _ in range(3):
        assert f([]) == [None] * 3


def test_no_reference_leaks():
    item = object()
    jitted = seamjit.jit(lambda a: max((x for x in a), key=id))
    jitted([item] * 3)
    before = sys.getrefcount(item)
    for _ in range(5):
        jitted([item] * 3)
    assert sys.getrefcount(item) == before
