"""np.linalg's solve, inv, det and cholesky."""

import numpy as np
import pytest

from tests.support.checks import assert_agrees, assert_native
from tests.support.sources import jit_body

CALLS = ["solve(a, a[0] + 1)", "solve(a, a[:, ::-1] + 1)", "inv(a)", "det(a)", "cholesky(a)"]


def definite(order):
    noise = np.random.default_rng(order).uniform(1, 2, (order, order))
    return noise + noise.T + 4 * order * np.eye(order)


@pytest.mark.parametrize("order", [1, 2, 3, 4, 7, 40])
@pytest.mark.parametrize("call", CALLS)
def test_orders(call, order):
    assert_native(jit_body("a", f"return np.linalg.{call}"), definite(order), rtol=1e-9)


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
@pytest.mark.parametrize("call", CALLS)
def test_dtypes(call, dtype):
    a = (10 * definite(5)).astype(dtype).T
    assert_native(jit_body("a", f"return np.linalg.{call}"), a, rtol=1e-6)


@pytest.mark.parametrize("order", [2, 3, 4, 15])
def test_rows_are_exchanged(order):
    f = jit_body("a, b", "return np.linalg.solve(a, b), np.linalg.inv(a), np.linalg.det(a)")
    assert_native(f, np.roll(definite(order), 1, axis=0), np.arange(1.0, order + 1), rtol=1e-9)


@pytest.mark.parametrize("call", CALLS)
def test_hard_matrices_are_left_to_numpy(call):
    good = definite(3)
    singular = np.arange(1.0, 10).reshape(3, 3)
    hard = [singular, singular + 1e-12 * good, 0 * good, np.nan * good, np.inf * good]
    hard += [-good, 1e200 * good, good[:2], good[:0, :0], definite(80), good + 1j, good[None]]
    for a in hard:
        f = jit_body("a", f"return np.linalg.{call}")
        assert_native(f, good, rtol=1e-9)
        for _ in range(3):
            assert_agrees(f, a, rtol=1e-9)
