"""Calls that go straight to machine code bind, count references and exit as others do."""

import contextvars
import json
import sys
import types

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import assert_agrees, assert_native


def blend(x, /, y, weight=0.25, *, offset=1.0):
    return weight * x + y / offset


def first(a, i=0):
    return a[i] * 2


@pytest.mark.parametrize(
    "args, kwargs",
    [
        ((1.0,), {"offset": 3.0, "y": 2.0}),
        ((1.0,), {"".join(["wei", "ght"]): 3.0, "y": 2.0}),
        ((1.0, 2.0), {"y": 2.0}),
        ((), {"x": 1.0, "y": 2.0}),
        ((1.0, 2.0), {"other": 2.0}),
        ((1.0, 2.0), {"offset": 0.0}),
        ((1.0, 2.0, 3.0, 4.0), {}),
        ((1.0,), {}),
    ],
)
def test_a_warm_function_binds_as_the_original(args, kwargs):
    f = jit(blend)
    assert_native(f, 1.0, 2.0)
    assert_agrees(f, *args, **kwargs)


def test_closures_and_defaults_are_read_at_each_call():
    factor = 2.0

    def scale(x, shift=1.0):
        return x * factor + shift

    f = jit(scale)
    assert_native(f, 1.5)
    factor = 3.0
    scale.__defaults__ = (5.0,)
    assert f(1.5) == 9.5


def test_arguments_keep_their_counts():
    f, a = jit(first), np.ones(8)
    assert_native(f, a, 1)
    before = sys.getrefcount(a)
    for _ in range(5):
        assert f(a, 1) == f(a, i=2) == 2
        with pytest.raises(IndexError):
            f(a, 9)
    assert sys.getrefcount(a) == before


def test_only_functions_bind():
    class Holder:
        method = jit(lambda self, x: (self, x))
        builtin = jit(abs)

    holder = Holder()
    assert holder.method(1) == (holder, 1)
    assert holder.builtin(-1) == 1


SCALE = 2.0
library = types.ModuleType("library")
library.OFFSET = 1.0


def scaled(x):
    return abs(x) * SCALE + library.OFFSET


def test_constants_are_checked_at_each_call(monkeypatch):
    class Shifting(types.ModuleType):
        OFFSET = property(lambda self: 7.0)

    # The original is no guide to the last: newer CPythons miss the property once they are warm.
    for change, expected in (
        (lambda: monkeypatch.setitem(globals(), "SCALE", 3.0), 5.5),
        (lambda: monkeypatch.setitem(globals(), "abs", lambda x: x + 1), 6.0),
        (lambda: monkeypatch.setattr(library, "OFFSET", 4.0), 7.0),
        (lambda: monkeypatch.setattr(library, "__class__", Shifting), 10.0),
    ):
        f = jit(scaled)
        assert_native(f, 1.5)
        assert f(1.5) == 4.0
        change()
        assert f(1.5) == f(1.5) == expected
        monkeypatch.undo()


def test_classes_are_checked_at_each_call():
    class Spring:
        power = 2.0

        def __init__(self):
            self.stiffness = 3.0

    def force(spring, x):
        return spring.stiffness * spring.power * x

    f, spring = jit(force), Spring()
    assert [f(spring, 1.0) for _ in range(9)] == [6.0] * 9
    assert f.stats().native_entries
    for power in range(3, 9):
        Spring.power = float(power)
        assert f(spring, 1.0) == f(spring, 1.0) == 3.0 * power
    Spring.stiffness = property(lambda self: 1.0)
    assert f(spring, 1.0) == 8.0


def bump(a):
    a[0] += a[1]
    return a[1] * a[1]


def test_arrays_are_checked_at_each_call():
    f = jit(bump)
    assert_native(f, np.arange(8.0))
    frozen = np.arange(8.0)
    frozen.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        f(frozen)
    for make in (
        lambda: np.arange(16.0)[::2],
        lambda: np.arange(8.0).astype(">f8"),
        lambda: np.arange(8),
        lambda: np.arange(8.0).reshape(4, 2),
        lambda: np.ma.masked_equal(np.arange(8.0), 1),
    ):
        ours, theirs = make(), make()
        assert repr((f(ours), ours)) == repr((bump(theirs), theirs))


@pytest.mark.parametrize("has_variables", [False, True])
def test_errstate_is_checked_at_each_call(has_variables):
    f, tiny = jit(bump), np.full(8, 1e-200)

    def run():
        if has_variables:
            contextvars.ContextVar("other").set(1)
        assert_native(f, np.ones(8))
        for _ in range(3):
            assert f(tiny) == 0
            with np.errstate(under="raise"), pytest.raises(FloatingPointError):
                f(tiny)

    contextvars.Context().run(run)


@pytest.mark.default_warmup
def test_a_function_that_mostly_calls_libraries_goes_back_to_the_original():
    def count_failures(lines):
        failures = 0
        for line in lines:
            event = json.loads(json.loads(line))
            if event["status"] >= 500 and event["path"].startswith("/api"):
                failures += 1
        return failures

    f, lines = jit(count_failures), [json.dumps('{"status": 503, "path": "/api"}')] * 3000
    assert [f(lines) for _ in range(4)] == [3000] * 4
    before = f.stats()
    assert f(lines) == 3000
    assert f.stats() == before._replace(calls=5)
