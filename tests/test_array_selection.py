"""Array and mask indices, scans, sorting and searching."""

import numpy as np
import pytest

from tests.support.checks import assert_agrees, assert_native
from tests.support.sources import jit_body


def numbers(*shape, dtype=np.float64):
    """Small values of both signs, with ties."""
    return np.random.default_rng(5).integers(-20, 20, shape).astype(dtype)


CUBE = numbers(5, 6, 7)
MATRIX = numbers(9, 11)
VECTOR = numbers(150)
PLACES = np.array([4, -1, 0, 4, -5, 2])


@pytest.mark.parametrize(
    "index",
    [
        *("i", "i, i", "i, i, i", ":, i", "..., i", "i, :, i", "1, :, i", ":, i, 2", "i, 1, 2"),
        *("i[:, None], i", "None, i, ::2", "i[:, None], i, 3", ":, i[:, None], i"),
    ],
)
def test_integer_arrays(index):
    read = jit_body("a, i", f"r = a[{index}]\nreturn r, r.base is None")
    write = jit_body("a, i", f"a[{index}] -= np.cumsum(i)[-1]\na[{index}] *= 2")
    assert_agrees(read, CUBE, PLACES)
    assert_native(jit_body("a, i", f"return a[{index}]"), CUBE, PLACES)
    assert_native(write, CUBE, PLACES)
    for f in (read, write):
        for places in (PLACES[:0], PLACES + 3, PLACES - 3, PLACES[::-1].astype(np.int8)):
            assert_agrees(f, CUBE, places)
        assert_agrees(f, np.asfortranarray(CUBE), PLACES)
        assert_agrees(f, CUBE[:0], PLACES)


@pytest.mark.parametrize("body", ["return a[:, [1, 2, 0]]", "return a[[-1], i]", "a[[1, 0]] = 3"])
def test_lists_as_indices(body):
    assert_native(jit_body("a, i", body), CUBE, PLACES)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32, np.complex128])
def test_lookup_tables(dtype):
    f = jit_body("table, i", "return table[i]")
    table, image = VECTOR.astype(dtype), np.abs(MATRIX).astype(np.uint8)
    assert_native(f, table, image)
    assert_agrees(f, table, image.T)
    assert_agrees(f, table[:3], image)
    assert_agrees(f, table, MATRIX.astype(np.int64).astype(np.uint64))
    assert_agrees(f, table, MATRIX)


@pytest.mark.parametrize(
    "body",
    [
        *("return a[a > 3]", "return a[a[:, 0, 0] > 0]", "return a[a[..., 0] > 0]"),
        *("return a[:, a[0] > 0]", "return a[a[:, 1, 1] > 0, 2]", "return a[a > 99]"),
        *("a[a < 0] = 0", "a[a < 0] *= -2", "a[a[..., 0] > 0] = (1, 2, 3, 4, 5, 6, 7)"),
        *("a[a[:, 0, 0] > 0] = 2.5", "return np.nonzero(a)", "return np.where(a[0] > 0)"),
        "return np.flatnonzero(a > 2)",
    ],
)
def test_masks(body):
    f = jit_body("a", body)
    assert_native(f, CUBE)
    assert_agrees(f, np.asfortranarray(CUBE).astype(np.int16))
    assert_agrees(f, CUBE[::-1, ::2])
    assert_agrees(f, CUBE[:0])


@pytest.mark.parametrize("body", ["return a[m]", "a[m] = 1", "a[m] = a[:3]"])
def test_a_mask_must_fit(body):
    f = jit_body("a, m", body)
    for mask in (np.arange(150) % 60 == 1, VECTOR > 0, VECTOR[1:] > 0, np.array([True])):
        assert_agrees(f, VECTOR, mask)


@pytest.mark.parametrize("body", ["a[i] = a[:6]", "a[a[:6]] = i", "np.add.at(a, i, a[:6])"])
def test_writes_that_overlap(body):
    assert_agrees(jit_body("a, i", body), np.array([3, 0, 1, 5, 2, 4, 6]), PLACES)


@pytest.mark.parametrize("write", ["np.add.at(a, i, v)", "a[i] = v"])
def test_scattering(write):
    f = jit_body("a, i, v", write)
    assert_native(f, MATRIX, PLACES, MATRIX[:6] / 3)
    assert_native(f, MATRIX.astype(np.int32), PLACES, 1)
    assert_agrees(f, MATRIX, PLACES, MATRIX[:5])
    assert_agrees(f, MATRIX, PLACES * 2, MATRIX[:6])
    assert_agrees(f, MATRIX, PLACES, np.full((6, 11), 1e308))
    assert_agrees(f, VECTOR.astype(np.float32), PLACES, 0.1)


@pytest.mark.parametrize(
    "call",
    [
        *("np.take(a, i)", "a.take(i, axis=0)", "np.take(a, i, 1)", "np.bincount(i + 5)"),
        *("np.bincount(i + 5, a[0, :6], minlength=20)", "a.argmin()", "a.argmax(axis=0)"),
        *("np.argmin(a, axis=1, keepdims=True)", "np.nanargmax(a, 1)", "np.nanargmin(a)"),
        *("a.cumsum()", "np.cumsum(a, axis=0)", "a.cumprod(1)", "np.nancumsum(a, 1)"),
        *("np.maximum.accumulate(a)", "np.minimum.accumulate(a, axis=1)", "np.sort(a, axis=0)"),
        *("a.argsort()", "np.argsort(a, kind='stable')", "a.sort()", "np.partition(a, 3)"),
        *("a.argpartition(-2, axis=0)", "np.searchsorted(np.sort(a[0]), a, side='right')"),
        *("np.sort(a[1]).searchsorted(a[2, 3])", "np.sort(a[1]).searchsorted(3, 'right')"),
        *("np.median(a)", "np.median(a[1:], axis=0)", "np.percentile(a, 33)"),
        "np.quantile(a, 0.77, axis=1)",
    ],
)
def test_functions(call):
    f = jit_body("a, i", f"return {call}")
    assert_native(f, MATRIX / 7, PLACES)
    spoilt = MATRIX.copy()
    spoilt[1] = np.nan
    spoilt[2, 2:6] = np.inf, -np.inf, 0.0, -0.0
    zeros = np.where(MATRIX > 0, 0.0, -0.0)
    for a in (spoilt, spoilt[::-1].copy(), zeros, MATRIX * 8e306, MATRIX[:0]):
        assert_agrees(f, a, PLACES - 1)
    assert_agrees(f, np.asfortranarray(MATRIX, np.float32), PLACES)
    assert_agrees(f, MATRIX.astype(np.int8), PLACES)


def test_large_arrays_are_split_between_threads():
    f = jit_body(
        "a, b", "return a.argmin(1), a.cumsum(1), a[b], np.bincount(b), a[a > 0], a.argmax(0)"
    )
    assert_native(f, numbers(30_001, 5), numbers(300_001, dtype=np.uint8))
