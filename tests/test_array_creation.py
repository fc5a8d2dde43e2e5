"""np.empty, zeros, ones, full and their _like forms."""

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import assert_agrees, assert_native
from tests.support.sources import jit_body


@pytest.mark.parametrize(
    "call",
    [
        *("zeros(n)", "zeros((n, 2))", "zeros(n, np.int32)", "zeros(n, dtype=bool)"),
        *("ones(n)", "ones((2, n, 2), dtype=np.float32)", "ones(n, dtype=complex)"),
        *("full(n, 7)", "full((n, n), 0.5)", "full(n, True)", "full(n, np.float32(2))"),
        *("full(n, 2.9, dtype=np.int64)", "full(n, -np.inf)"),
    ],
)
def test_from_a_shape(call):
    f = jit_body("n", f"return np.{call}")
    assert_native(f, 3)
    assert f(3).flags.owndata and f(3) is not f(3)
    for n in (0, 1, -1, 2**62, 2.0, True, np.uint8(2)):
        assert_agrees(f, n)


@pytest.mark.parametrize(
    "call",
    [
        *("zeros_like(a)", "ones_like(a)", "full_like(a, 2.5)", "zeros_like(a, dtype=np.uint8)"),
        *("zeros_like(a[0])", "zeros(a.shape, a.dtype)"),
    ],
)
def test_from_another_array(call):
    f = jit_body("a", f"return np.{call}")
    a = np.arange(24).reshape(2, 3, 4)
    assert_native(f, a)
    assert_native(f, a.astype(np.float32))
    for other in (a.T, a[:, ::-1], a.transpose(1, 0, 2), a.T[::2], a[:0], a.tolist()):
        for _ in range(2):
            assert_agrees(f, other)


@pytest.mark.parametrize("call", ["empty(len(a))", "empty(a.shape, np.int16)", "empty_like(a)"])
def test_empty_then_filled(call):
    f = jit_body("a", f"b = np.{call}\nfor i in range(len(a)):\n    b[i] = a[i] * 2\nreturn b")
    assert_native(f, np.arange(7, dtype=np.float32))


def test_a_fill_value_that_does_not_fit():
    f = jit_body("x", "return np.full(2, x, np.uint8), np.full(2, x)")
    assert_native(f, 3)
    for x in (256, -1, 2**63, 2**64, np.nan):
        assert_agrees(f, x)


def test_each_pass_gets_a_fresh_array():
    @jit
    def f(n):
        previous = np.ones(3)
        for i in range(n):
            current = np.zeros(3)
            current[i % 3] += previous[(i - 1) % 3] + 1
            previous = current
        return previous

    assert_native(f, 10)


def test_a_view_keeps_its_fresh_array_alive():
    f = jit_body("n", "a = np.full((n, 4), 3.0)\nreturn a[1]")
    assert_native(f, 3)
    assert f(3).base.shape == (3, 4)
