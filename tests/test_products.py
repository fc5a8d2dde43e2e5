"""`@` and np.dot on float arrays, which Eigen runs."""

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import assert_agrees, assert_compiled, assert_warms_to
from tests.support.sources import jit_body

SPELLINGS = ["a @ b", "np.dot(a, b)"]


def whole_numbers(shape, dtype=np.float64):
    """Small positive integers, whose products are exact in any order of summation."""
    return np.random.default_rng(shape).integers(1, 9, shape).astype(dtype)


def assert_kernel_runs(f, *args, **kwargs):
    def without_python(activity):
        return activity.native_entries and not activity.exits and not activity.fallback_calls

    assert_warms_to(without_python, f, *args, **kwargs)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(
    "left, right", [((4, 4), (4, 4)), ((7, 13), (13, 5)), ((5, 3), 3), (3, (3, 5)), (9, 9)]
)
def test_shapes(left, right, spelling, dtype):
    f = jit_body("a, b", f"return {spelling}")
    assert_kernel_runs(f, whole_numbers(left, dtype), whole_numbers(right, dtype))


@pytest.mark.parametrize("size", [3, 33, 150])
def test_rounding_stays_in_the_last_bits(size):
    a, b = np.random.default_rng(0).normal(size=(2, size, size))
    f = jit_body("a, b", "return a @ b")
    for _ in range(3):
        assert_agrees(f, a, b, rtol=1e-13)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_unusual_operands(spelling):
    a = whole_numbers((4, 4))
    others = [a.T, a[::-1, ::-2], a[:, :1], a[:, :0], a[:3], a[:, 1], a[0, 0], a.tolist()]
    others += [a.astype(dtype) for dtype in (np.float32, np.int64, complex, ">f8")]
    others += [a * 1e307, a * np.nan, whole_numbers((2, 4, 4)), np.broadcast_to(a[0], (4, 4))]
    for other in others:
        f = jit_body("a, b", f"return {spelling}")
        assert_kernel_runs(f, a, a)
        for args in ((a, other), (other, a)) * 2:
            assert_agrees(f, *args, rtol=1e-15)


def test_an_empty_inner_dimension_gives_zeros():
    f = jit_body("a, b", "return a @ b")
    assert_kernel_runs(f, np.ones((2, 3)), np.ones((3, 2)))
    assert_agrees(f, np.ones((2, 0)), np.ones((0, 2)))


def test_product_stored_over_its_own_operand():
    f = jit_body("a", "for i in range(3):\n    a[i] = a @ a[i]\na @= a")
    assert_compiled(f, whole_numbers((3, 3)) % 2)


def test_kernel_feeds_python_which_feeds_machine_code_under_a_switch():
    @jit
    def f(a, b, wanted):
        total = 0.0
        if wanted:
            product = a @ b
            scale = sum([x for x in product.flat])
            for i in range(100):
                total += scale * i
        return total

    a = whole_numbers((3, 3))
    assert_compiled(f, a, a, True)
    assert_agrees(f, a, a, False)
    graph = f.graph()
    for op in ("switch", "eigen.matmul", "py.execute"):
        assert op in graph
