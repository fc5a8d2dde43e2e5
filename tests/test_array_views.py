"""Rows and slices: the memory that they share, and short ones used as small vectors."""

import itertools
import tracemalloc

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import assert_agrees, assert_native
from tests.support.sources import jit_body


def table(rows=6):
    return np.arange(rows * 3.0).reshape(rows, 3)


@pytest.mark.parametrize(
    "view", ["a[1]", "a[-1]", "a[:, 1]", "a[1, 1:]", "a[1:4]", "a[::-1, ::2]", "a[2:][1][:2]"]
)
def test_a_view_writes_through(view):
    f = jit_body("a", f"v = {view}\nv[0] = -1.0\nreturn v, v.shape")
    assert_native(f, table())
    a = table()
    got, want = f(a)[0], f.__wrapped__(a)[0]
    assert got.base is want.base
    assert got.__array_interface__ == want.__array_interface__


def test_slice_bounds_are_clamped():
    f = jit_body("a, start, stop, step", "return a[start:stop:step]")
    assert_native(f, np.arange(5.0), 1, 4, 2)
    bounds = (-(2**63), -6, -5, -1, 0, 2, 5, 6, 2**63 - 1)
    for args in itertools.product(bounds, bounds, (1, 2, -1, -3, 2**63 - 1, -(2**63), 0)):
        assert_agrees(f, np.arange(5.0), *args)
    for args in ((None, None, -1), (0, 2**70, 1), (1.0, 2, 1)):
        assert_agrees(f, np.arange(5.0), *args)


def test_a_view_of_a_read_only_array_is_read_only():
    f = jit_body("a, write", "v = a[1]\nif write:\n    v[0] = 1.0\nreturn v")
    assert_native(f, table(), True)
    a = table()
    a.flags.writeable = False
    assert_native(f, a, False)
    assert not f(a, False).flags.writeable
    assert_agrees(f, a, True)


SHORT = {
    "unpack": "x, y, z = a[i]; s += x * y - z",
    "unpack_slice": "x, y = a[i, 1:]; s += x * y",
    "row_elements": "row = a[i]; s += row[0] * row[-1]",
    "copy_row": "a[i] = a[i - 1]",
    "copy_overlapping": "a[i, 1:] = a[i, :-1]",
    "copy_reversed": "a[i] = a[i, ::-1]",
    "copy_method": "old = a[i].copy(); a[i, 0] = 9.0; s += old[0]",
    "fill": "a[i, :] = 2.5",
    "scale": "a[i] = a[i] * 0.5",
    "scale_in_place": "a[i] *= 0.5",
    "scalar_on_the_left": "a[i, :2] = 1.0 - a[i - 1, 1:]",
}


def row_loop(statement):
    return jit_body("a", f"s = 0.0\nfor i in range(len(a)):\n    {statement}\nreturn s")


@pytest.mark.parametrize("statement", SHORT.values(), ids=SHORT)
def test_short_views(statement):
    f = row_loop(statement)
    assert_native(f, table())
    for other in (table().T, table()[:, :2], table().astype(np.int32), table() * 1e307):
        assert_agrees(f, other)


def test_short_views_leave_no_memory_behind():
    f = row_loop(SHORT["scale"])
    a = table(20000)
    assert_native(f, table())
    tracemalloc.start()
    try:
        f(a)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 20000


def test_swapping_rows_swaps_views_not_values():
    @jit
    def f(a):
        a[0], a[1] = a[1], a[0]

    assert_native(f, table())


def test_swapping_buffers():
    @jit
    def f(old, new, steps):
        for _ in range(steps):
            for i in range(1, len(old) - 1):
                new[i] = (old[i - 1] + old[i + 1]) / 2
            old, new = new, old
        return old

    assert_native(f, np.arange(9.0) ** 2, np.zeros(9), 3)
    a, b = np.ones(9), np.ones(9)
    assert f(a, b, 3) is b and f(a, b, 4) is a


def test_may_share_memory_compares_bounds():
    f, a = jit_body("x, y", "return np.may_share_memory(x, y)"), np.arange(40.0)
    views = [a[:10], a[9:20], a[10:20], a[::2], a[1::2], a[19:9:-1], a[5:5], a[:10].copy()]
    assert_native(f, a[:10], a[9:20])
    for x, y in itertools.product(views, repeat=2):
        assert f(x, y) is np.may_share_memory(x, y)
    grid = a.reshape(5, 8)
    for y in (a[:8], a[:9], a[39:]):
        assert_native(f, grid[:0:-1, :7], y)
