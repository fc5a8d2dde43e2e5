"""`@`, np.dot, np.einsum and their like."""

import numpy as np
import pytest

import seamjit
from seamjit import jit
from tests.support.checks import assert_agrees, assert_compiled, assert_native, assert_warms_to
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
            scale = sum([*product.flat, *(x for x in ())])
            for i in range(100):
                total += scale * i
        return total

    a = whole_numbers((3, 3))
    assert_compiled(f, a, a, True)
    assert_agrees(f, a, a, False)
    graph = f.graph()
    for op in ("switch", "eigen.matmul", "py.execute"):
        assert op in graph


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex128, np.int32, bool])
@pytest.mark.parametrize(
    "left, right",
    [
        ((3,), (3,)),
        ((40,), (40,)),
        ((2, 4), (4, 3)),
        ((9, 7), (7,)),
        ((7,), (7, 9)),
        ((9, 7), (7, 21)),
        ((5, 9, 7), (7, 6)),
        ((7,), (5, 7, 6)),
        ((2, 1, 9, 7), (5, 7, 6)),
    ],
)
def test_ranks_and_dtypes(left, right, dtype):
    f = jit_body("a, b", "return a @ b")
    assert_native(f, whole_numbers(left, dtype), whole_numbers(right, dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_edge_of_a_tile_in_every_layout(dtype):
    f = jit_body("a, b", "return a @ b")
    layouts = [lambda x: x, np.asfortranarray, lambda x: np.repeat(x, 2, axis=1)[::-1, ::2]]
    rng = np.random.default_rng(0)
    for _ in range(300):
        m, k, n = rng.choice([*range(20), 31, 33, 70, 300, 600], 3)
        left, right = rng.choice(layouts, 2)
        a, b = left(whole_numbers((m, k), dtype)), right(whole_numbers((k, n), dtype))
        np.testing.assert_array_equal(f(a, b), a @ b, strict=True)


@pytest.mark.parametrize(
    "left, right",
    [
        ((300, 200), (200, 250)),
        ((700, 900), (900,)),
        ((700,), (700, 900)),
        ((9, 30000), (30000, 7)),
        ((300000,), (300000,)),
        ((6, 90, 40), (6, 40, 90)),
    ],
)
def test_threads_never_change_a_result(left, right):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(1, 2, left), rng.uniform(1, 2, right)
    f = jit_body("a, b", "return a @ b")
    assert_native(f, a, b, rtol=1e-12)
    before = seamjit.get_num_threads()
    results = []
    try:
        for threads in (1, 3):
            seamjit.set_num_threads(threads)
            results.append(f(a, b))
    finally:
        seamjit.set_num_threads(before)
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("shape", [(4, 3), (13, 50), (150, 700)])
def test_a_matrix_times_its_transpose_is_exactly_symmetric(shape):
    a = np.random.default_rng(0).uniform(1, 2, shape)
    f = jit_body("a", "return a @ a.T, a.T @ a")
    assert_native(f, a, rtol=1e-12)
    for product in f(a):
        np.testing.assert_array_equal(product, product.T)


@pytest.mark.parametrize("dtype", [np.float64, np.int64])
def test_batch_axes_keep_their_order_in_memory(dtype):
    a = whole_numbers((5, 6, 7, 8), dtype).transpose(1, 0, 2, 3)
    assert_native(jit_body("a", "return a @ a[0, 0].T, np.dot(a, a[0, 0].T)"), a)


@pytest.mark.parametrize(
    "expression",
    [
        "a.dot(u)",
        "np.matmul(u, a)",
        "np.inner(a, u)",
        "np.vdot(u, v)",
        "np.outer(u, v)",
        "a - np.outer(u + v, v)",
        "(u - v) @ (u + v)",
        "(a + a) @ (u * v)",
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64, np.complex128])
def test_other_spellings_with_mixed_dtypes(expression, dtype):
    a, u, v = whole_numbers((6, 6)), whole_numbers(6, dtype), whole_numbers(12, dtype)[::2]
    if dtype is np.complex128:
        u *= 1 + 2j
    assert_native(jit_body("a, u, v", f"return {expression}"), a, u, v)


@pytest.mark.parametrize("dtype", [np.float64, np.int32])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(
    "subscripts",
    ["ij,jk->ik", "ij,jk->ki", "ij,kj", "ij,ij->", "ij,ij->i", "ij,j", "i,j", "bij,bjk->bik"],
)
def test_einsum(subscripts, order, dtype):
    extents = {"b": 5, "i": 6, "j": 7, "k": 8}
    a, b = (
        whole_numbers([extents[label] for label in labels], dtype).copy(order)
        for labels in subscripts.split("->")[0].split(",")
    )
    assert_native(jit_body("a, b", f"return np.einsum({subscripts!r}, a, b)"), a, b)


@pytest.mark.parametrize("subscripts", ["ii,ij", "...j,jk", "ij,jk->iz", "ij,jk->ii", "i,j", "ij"])
def test_einsum_that_numpy_must_read(subscripts):
    f = jit_body("a", f"return np.einsum({subscripts!r}, a + 1, a)")
    for _ in range(3):
        assert_agrees(f, whole_numbers((5, 5)))


@pytest.mark.parametrize("size", [2, 9])
@pytest.mark.parametrize("expression", ["a @ b", "a[0] @ b[0]", "np.outer(a[0], b[0])"])
def test_overflow_and_misfits_are_left_to_numpy(expression, size):
    a = whole_numbers((size, size))
    f = jit_body("a, b", f"return {expression}")
    assert_native(f, a, a)
    for b in (a * 1e307, a * np.nan, a[1:, 1:], a) * 2:
        assert_agrees(f, a * 100, b)


def test_slices_inside_scalar_loops():
    @jit
    def factor(a):
        for i in range(len(a)):
            for j in range(i):
                a[i, j] = (a[i, j] - a[i, :j] @ a[:j, j]) / a[j, j]
            for j in range(i, len(a)):
                a[i, j] -= a[i, :i] @ a[:i, j]

    assert_native(factor, whole_numbers((12, 12)) + 100 * np.eye(12), rtol=1e-11)


def test_in_place_product():
    f = jit_body("a, b", "a @= b\nreturn a")
    a = whole_numbers((5, 6))
    assert_native(f, a, whole_numbers((6, 6)))
    for b in (whole_numbers((6, 1)), whole_numbers(6), whole_numbers((6, 6), complex)):
        assert_agrees(f, a, b)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("size", [7, 611])
@pytest.mark.parametrize(
    "expression",
    [
        "a.T @ (a @ x)",
        "(a @ x) @ a",
        "a @ (a @ x)",
        "a @ (x @ a)",
        "(a @ x)[::-1] @ a",
        "(a @ x + 1) @ a",
        "x @ a, a @ x",
        "x @ a, x[::-1] @ a",
        "a @ x, a[:-1] @ x",
        "a @ (a.T @ (a @ x))",
    ],
)
def test_two_products_of_one_matrix(expression, size, order):
    a, x = whole_numbers((size, size)).copy(order), whole_numbers(size)
    f = jit_body("a, x", f"return {expression}")
    assert_native(f, a, x)
    for scale in (1e303, 1e307, 1) * 2:
        assert_agrees(f, a, x * scale, rtol=1e-12)


def test_a_write_between_two_products_is_seen_by_the_second_alone():
    f = jit_body("a, x", "y = a @ x\na[0, 0] += 1\nreturn y @ a")
    assert_native(f, whole_numbers((600, 500)), whole_numbers(500))
