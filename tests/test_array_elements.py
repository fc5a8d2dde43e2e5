"""Loads and stores of single elements, for any dtype, rank and stride."""

import itertools

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import NEVER, assert_agrees, assert_native, warmup
from tests.support.numbers import NATIVE_TYPES, NUMPY_TYPES, category, edges, ordinary, type_name
from tests.support.sources import jit_body

LAYOUTS = {
    "c": lambda a: a,
    "fortran": np.asfortranarray,
    "transposed": lambda a: a.T,
    "reversed": lambda a: a[::-1],
    "stepped": lambda a: a[..., ::2],
    "interior": lambda a: a[..., 1:-1],
}


def counting(rank, dtype=np.float64):
    shape = (2, 3, 2, 5)[-rank:]
    return np.arange(np.prod(shape)).astype(dtype).reshape(shape)


def scan(rank):
    """Add to each element the one at the mirrored, negative index."""
    axes = "ijkl"[:rank]
    lines = [f"for {axis} in range(a.shape[{n}]):" for n, axis in enumerate(axes)]
    lines.append(f"a[{', '.join(axes)}] += a[{', '.join(f'-1 - {axis}' for axis in axes)}]")
    return jit_body("a", "\n".join("    " * depth + line for depth, line in enumerate(lines)))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("rank", [1, 2, 3, 4])
def test_rank_and_layout(rank, layout):
    assert_native(scan(rank), LAYOUTS[layout](counting(rank)))


@pytest.mark.parametrize("dtype", NUMPY_TYPES)
def test_dtype(dtype):
    assert_native(scan(2), counting(2, dtype))


def test_one_function_meets_every_kind_of_array():
    f = scan(2)
    others = [counting(2, dtype) for dtype in (">f8", np.float16, object)]
    others += [np.broadcast_to(np.arange(3.0), (2, 3)), counting(1), counting(3), np.zeros((0, 3))]
    for array in [layout(counting(2)) for layout in LAYOUTS.values()] + others:
        for _ in range(3):
            assert_agrees(f, array)


@pytest.mark.parametrize("body", ["return a[i]", "a[i] = 7", "a[i] += 1"])
def test_odd_indices(body):
    f = jit_body("a, i", body)
    for index in (0, 4, -1, -5, np.int32(-2), np.uint8(3)):
        assert_native(f, counting(1), index)
    for index in (5, -6, 2**63 - 1, -(2**63), 2**64, np.uint64(2**64 - 1), True, 1.0, None):
        assert_agrees(f, counting(1), index)


def test_each_axis_has_its_own_bound():
    f = jit_body("a, i, j", "return a[i, j], a[i][j]")
    assert_native(f, counting(2), 0, 0)
    for i, j in ((0, 5), (1, -6), (2, 0), (-3, 9)):
        assert_agrees(f, counting(2), i, j)


def test_a_bad_index_keeps_the_earlier_stores():
    @jit
    def histogram(bins, counts):
        for b in bins:
            counts[b] += 1

    assert_native(histogram, np.array([0, 2, -1, 2]), np.zeros(3))
    assert_agrees(histogram, np.array([0, 2, 3, 1]), np.zeros(3))


@pytest.mark.parametrize("shift", [-9, -1, 0, 1, 3])
def test_overlapping_arguments(shift):
    f = jit_body("src, dst", "for i in range(len(src)):\n    dst[i] = src[i] * 2 + 1")
    memory = np.arange(100.0)
    assert_native(f, np.ones(64), np.ones(64))
    assert_native(f, memory[10:74], memory[10 + shift : 74 + shift])


def test_one_memory_under_two_dtypes():
    f = jit_body("a, bits", "a[0] = 1.5\nbits[0] += 1\nreturn a[0]")
    a = np.zeros(2)
    assert_native(f, a, a.view(np.int64))


def test_shape_len_and_size():
    f = jit_body("a", "n, m = a.shape\nreturn n, m, a.shape, a.shape[-1], len(a), a.size, a.ndim")
    assert_native(f, counting(2))
    for array in (np.zeros((0, 4)), counting(1), counting(3), np.array(1.0)):
        assert_agrees(f, array)


STORES = [
    pytest.param(dtype, kind, id=f"{type_name(dtype)}-{type_name(kind)}")
    for dtype, kind in itertools.product(NUMPY_TYPES, NATIVE_TYPES)
]


@pytest.mark.sampled("dtype, kind", STORES, 70)
def test_store_converts_as_numpy_does(dtype, kind):
    f = jit_body("a, x", "a[1] = x\nreturn a[1]")
    array = np.zeros(3, dtype)
    drops_imaginary_part = category(kind) == "c" and category(dtype) != "c"
    (assert_agrees if drops_imaginary_part else assert_native)(f, array, ordinary(kind, 3))
    with warmup(NEVER):
        for value in edges(kind):
            assert_agrees(f, array, value)
