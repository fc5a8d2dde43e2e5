"""Calls that go straight to machine code bind, count references and exit as others do."""

import sys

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
