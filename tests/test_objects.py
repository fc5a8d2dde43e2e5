"""Identity, lifetimes and reference counts of the objects that machine code handles."""

import gc
import sys
import weakref

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import assert_agrees, assert_compiled, assert_native
from tests.support.observe import attempt
from tests.support.sources import jit_body


@pytest.mark.parametrize("make", ["a[1]", "a[1:]", "(a, k)", "np.zeros(2)", "a[1] * 2.0"])
class TestIdentity:
    def test_one_object_under_two_names(self, make):
        f = jit_body("a, k", f"v = {make}\nw = v\nu = {make}\nreturn v, w, u, v is w, v is u")
        assert_compiled(f, np.ones((3, 2)), 1)
        v, w, u, *_ = f(np.ones((3, 2)), 1)
        assert v is w and v is not u

    def test_one_object_given_to_python_twice(self, make):
        f = jit_body(
            "a, k",
            f"""
            seen = []
            v = {make}
            for i in range(3):
                seen.append(v)
            return seen[0] is seen[2], seen[0] is v
            """,
        )
        assert_compiled(f, np.ones((3, 2)), 1)

    def test_identity_survives_an_exit(self, make):
        f = jit_body("a, k", f"v = {make}\nw = (v, 1)\nk = k * k\nreturn v is w[0], k")
        assert_compiled(f, np.ones((3, 2)), 1)
        assert_agrees(f, np.ones((3, 2)), 2**62)


def test_arguments_come_back_as_themselves():
    f = jit_body("a, t", "x, y = t\nreturn a, t, x + y")
    a, t = np.ones(3)[1:], (1.5, 2)
    assert_native(f, a, t)
    assert f(a, t)[0] is a and f(a, t)[1] is t


def pick(row, pair, i):
    return row[i] + pair[1]


def juggle(a, token, index, factor, hook):
    total = 1
    for i in range(3):
        row, pair = a[i], (token, i)
        kept = a if i % 2 else np.zeros((3, 3))
        total = total * factor + int(pick(row, pair, index) + kept[0, 0])
        hook(pair)
    return total, row, pair


@pytest.mark.parametrize(
    "index, factor, hook",
    [(0, 2, id), (0, 2**40, id), (0, 0.5, id), (7, 2, id), (0, 2, float)],
    ids=["return", "overflow", "new_type", "error_in_helper", "error_in_fallback"],
)
def test_reference_counts_balance(index, factor, hook):
    f = jit(juggle)
    a, token = np.ones((3, 3)), object()

    def counts():
        gc.collect()
        return [sys.getrefcount(x) for x in (a, token)]

    before = counts()
    for _ in range(4):
        f(a, token, 0, 2, id)
    assert f.stats().native_entries
    for _ in range(30):
        attempt(f, a, token, index, factor, hook)
    assert counts() == before


@pytest.mark.parametrize("index", [0, 7])
def test_temporaries_do_not_leak(index):
    f = jit(juggle)

    def blocks_after(calls):
        for _ in range(calls):
            attempt(f, np.ones((3, 3)), None, index, 1000, id)
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(50)
    assert blocks_after(1000) - before < 300


class Noisy:
    def __init__(self, number):
        self.number = number

    def __del__(self):
        print("freed", self.number)


def test_an_object_lives_until_it_is_rebound():
    @jit
    def f(n, factor):
        total = 1
        for i in range(n):
            unused = Noisy(i)
            total *= factor
            print("pass", i)
        unused = None
        last = Noisy(-1)
        print("end")
        return total

    assert_compiled(f, 4, 2)
    assert_agrees(f, 4, 2**30)


def test_a_helper_frees_its_locals_on_return():
    def helper(i):
        held = Noisy(i)
        print("inside")
        return i * 2

    @jit
    def f(n):
        total = 0
        for i in range(n):
            total += helper(i)
            print("outside")
        return total

    assert_compiled(f, 3)


def test_an_array_outlives_its_last_other_reference():
    @jit
    def f(owner):
        row = owner[0][1]
        total = 0.0
        for i in range(3):
            owner.clear()
            owner.append(np.zeros((2, 3)))
            total += row[i]
        return total

    assert_compiled(f, [np.ones((2, 3))])


def test_a_function_that_refers_to_its_wrapper_is_collected():
    def make():
        @jit
        def f(n):
            return n and f(n - 1) + 1

        assert_compiled(f, 3)
        return weakref.ref(f.__wrapped__)

    original = make()
    gc.collect()
    assert original() is None


def test_two_new_views_are_never_the_same_object():
    f = jit_body("a", "v = a[1:]\na = a[::-1]\nreturn v is a, a[1:] is a[2:]")
    assert_compiled(f, np.ones(8))
    assert f(np.ones(8)) == (False, False)
