"""A variable whose type changes along the way stays native, and ends with Python's type."""

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import assert_agrees, assert_native
from tests.support.numbers import NUMPY_TYPES
from tests.support.sources import jit_body


@pytest.mark.parametrize("start", ["0", "0.0"])
@pytest.mark.parametrize("dtype", NUMPY_TYPES)
def test_sum_that_starts_as_a_python_number(dtype, start):
    f = jit_body("a", f"s = {start}\nfor i in range(len(a)):\n    s += a[i]\nreturn s")
    assert_native(f, np.arange(10).astype(dtype))
    assert_native(f, np.zeros(0, dtype))
    assert_agrees(f, np.full(700, 100).astype(dtype))


@pytest.mark.parametrize("dtype", [np.int32, np.float32, np.float64])
@pytest.mark.parametrize(
    "update",
    [
        "s = max(s, x)",
        "s = min(-x, s)",
        "s = x if x > s else s",
        "s = s + x if x > 0 else 0",
        "s = max(0, s + x) * 0.5",
        "s += x > 0",
    ],
)
def test_type_depends_on_the_data(update, dtype):
    f = jit_body("a", f"s = 0\nfor x in a:\n    {update}\nreturn s")
    for data in ([-1, 3, -9, 4, 2], [-1, -2], [0, 0], [5, -9]):
        assert_native(f, np.array(data, dtype))


def test_types_that_rotate_between_variables():
    @jit
    def f(n, a, b, c):
        for _ in range(n):
            a, b, c = b, c, a
        return a, b + 1, c * 2

    for n in (7, 0, 1, 2):
        assert_native(f, n, 1, 2.5, np.float32(3))


def test_several_accumulators_in_nested_loops():
    @jit
    def f(a):
        best, total, count = -1, 0, False
        for row in a:
            inner = 0
            for x in row:
                if x > 2:
                    inner += x
                    count += 1
            best = max(best, inner)
            total += inner / 2
        return best, total, count

    assert_native(f, np.arange(12.0).reshape(4, 3))
    assert_native(f, np.zeros((2, 3)))


def test_none_until_first_found():
    @jit
    def f(a):
        best = None
        for x in a:
            if best is None or x < best:
                best = x
        return best

    assert_native(f, np.array([3.0, 1.0, 2.0]))
    assert_agrees(f, np.zeros(0))
