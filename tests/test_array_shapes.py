"""Views, reshaping, ranges and joining: NumPy's values, memory order, ownership and errors."""

import numpy as np
import pytest

from tests.support.checks import assert_agrees, assert_native
from tests.support.observe import attempt
from tests.support.sources import jit_body

MATRIX = np.arange(48.0).reshape(6, 8)
BLOCK = np.arange(210, dtype=np.int32).reshape(5, 6, 7)


def assert_same_memory(f, a):
    def traits(result):
        if not isinstance(result, np.ndarray):
            return None
        return result is a, np.shares_memory(result, a), result.flags.writeable

    assert traits(attempt(f, a)) == traits(attempt(f.__wrapped__, a))


def check_layouts(body, usual):
    f = jit_body("a", body)
    assert_native(f, usual)
    assert_same_memory(f, usual)
    for other in (usual.T, usual[::-1, ::2], usual[:0], usual[:1]):
        for _ in range(2):
            assert_agrees(f, other)
        assert_same_memory(f, other)


@pytest.mark.parametrize(
    "result",
    [
        "a.transpose(2, 0, 1), np.transpose(a, [1, -1, 0]), a.transpose(), a.mT",
        "a.swapaxes(-1, 0), np.moveaxis(a, 0, -1), np.moveaxis(a, (0, 1), (2, 0))",
        "np.flip(a), np.flip(a, (0, 2)), np.flipud(a), np.fliplr(a)",
        "np.expand_dims(a, (0, -2)), a[:, None].squeeze(1), np.shape(a), np.size(a), np.ndim(a)",
        "a.reshape(-1, a.shape[2])",
        "a.transpose(1, 0, 2).reshape(a.shape[1], -1)",
        "a[:, :, 1:].reshape(-1, a.shape[2] - 1)",
        "np.concatenate([a, a * 0.5], axis=1), np.stack((a, a), -2), np.tril(a, 1)",
    ],
)
def test_three_axes(result):
    check_layouts(f"return {result}", BLOCK)


@pytest.mark.parametrize(
    "result",
    [
        *(
            "a.ravel()",
            "a.flatten()",
            "a.squeeze()",
            "a[1:].real",
            "np.asarray(a[1:])",
            "np.array(a)",
        ),
        *("np.ascontiguousarray(a)", "np.broadcast_to(a, (5, 6, 8))", "a.diagonal(1)"),
        "a[:, ::2].reshape(2, 3, -1, 2)",
        "np.copy(a), a.copy(), a.copy('F'), np.asarray(a, np.float32), np.ones(a.shape, order='F')",
        "np.diag(a, -2), np.diag(a[:, 0], 1), np.trace(a), np.triu(a), np.round(a / 4)",
        "np.array([a, a + 1]), np.array([[a[:, 0]], [a[:, 1]]], dtype=np.int16)",
        "np.vstack([a, a.sum(0)]), np.hstack((a, a > 3)), np.column_stack([a[:, 0] * 2, a])",
        "np.hstack([0, a[:, 0], 1.5]), np.append(a[:, 1], 2), np.stack([a + 1, a * a], axis=1)",
        "np.roll(a, 1, axis=1), np.roll(a + 1, (-7, 2), (0, 1)), np.roll(a, 11)",
        "np.pad(a, 1), np.pad(a + 1, ((0, 2), (3, 1)), constant_values=7)",
        "np.pad(a, (2, 1), mode='edge')",
        "np.tile(a, 2), np.tile(a, (2, 1, 3)), np.repeat(a, 2), a.repeat(3, axis=0)",
        "np.diff(a), np.diff(a, 2, axis=0), np.diff(a > 9)",
        "np.cross(a[:, :3], a[:, 1:4] * a[:, :3]), np.cross(a[0, :3], a[0, 1:4])",
    ],
)
def test_two_axes(result):
    check_layouts(f"return {result}", MATRIX)


def test_halves_of_complex_numbers():
    check_layouts("a.imag[:] = 2\nreturn a.real", MATRIX * (1 + 1j))


def test_filling():
    f = jit_body("a, x", "a[0].fill(x)\nnp.fill_diagonal(a, 3)")
    assert_native(f, MATRIX.astype(np.uint8), 9)
    assert_agrees(f, MATRIX.astype(np.uint8), 300)
    assert_agrees(f, np.broadcast_to(MATRIX, (6, 8)), 1)


def test_shapes_that_do_not_fit():
    f = jit_body("a, m, n", "return a.reshape(m, n)")
    assert_native(f, MATRIX, 4, 12)
    for m, n in ((5, 12), (-4, -12), (-1, 12), (0, -1), (2**62 + 12, 4), (4.0, 12)):
        assert_agrees(f, MATRIX, m, n)


@pytest.mark.parametrize("function", ["array", "stack", "concatenate", "vstack", "column_stack"])
def test_parts_that_do_not_fit(function):
    f = jit_body("a, b", f"return np.{function}([a, b * 2])")
    assert_native(f, MATRIX, MATRIX)
    for other in (MATRIX[:1], MATRIX[:, :1], MATRIX.T, MATRIX[0], "text"):
        assert_agrees(f, MATRIX, other)


def test_arrays_of_scalars():
    f = jit_body("x, y", "return np.array([[x, y], (y, True)]), np.array([x, y], np.float32)")
    for x, y in ((1, 2), (1, 2.5), (np.float32(1), 2), (np.uint8(1), np.int8(2))):
        assert_native(f, x, y)
    for x, y in ((2**63, 1), (1e300, 1), (None, 1)):
        assert_agrees(f, x, y)


def test_a_list_is_rebuilt_for_numpy():
    f = jit_body(
        "a, i", "return np.sort([a[0], a[i]]), np.stack([a[0], a[i], a[1] if i else a[2]])"
    )
    for i in (0, 1, 0, 1, 2, 9):
        assert_agrees(f, MATRIX, i)


@pytest.mark.parametrize("usual", [(2, 40, 3), (0.1, 7.3, 0.3)])
def test_arange(usual):
    f = jit_body("a, b, c", "return np.arange(b), np.arange(a, b), np.arange(a, b, c)")
    assert_native(f, *usual)
    for bounds in ((9, -4, -2), (3, 3, 1), (0, 5, 0), (-0.0, 1.0, 0.1), (0.0, np.nan, 1.0)):
        assert_agrees(f, *bounds)


def test_arange_with_a_dtype():
    f = jit_body("n", "return np.arange(n, dtype=np.uint8), np.arange(1, n, 2, dtype=np.float32)")
    assert_native(f, 256)
    assert_agrees(f, 300)


def test_linspace():
    f = jit_body("a, b, n", "return np.linspace(a, b, n), np.linspace(a, b, n, endpoint=False)")
    assert_native(f, 0.1, 7.7, 33)
    for arguments in ((3.3, -1e9, 101), (1.0, 1.0, 4), (0.0, np.inf, 3), (0.0, 1.0, 1), (0, 1, -1)):
        assert_agrees(f, *arguments)


def test_eye():
    f = jit_body("n, k", "return np.eye(n), np.eye(n, 3, k, bool), np.identity(n, dtype=complex)")
    assert_native(f, 5, 1)
    for n, k in ((5, -2), (5, 9), (0, 0), (-1, 0)):
        assert_agrees(f, n, k)


def test_map_and_sum_over_a_tuple_of_arrays():
    f = jit_body("a, b", "a, b = map(np.sqrt, (a, b))\nreturn a, sum((a, b, a > 2))")
    assert_native(f, MATRIX, MATRIX[0])
    for other in (-MATRIX[0], MATRIX[0, :3], 4.0):
        assert_agrees(f, MATRIX, other)
