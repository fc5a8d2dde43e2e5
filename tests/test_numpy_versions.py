"""Behaviour that differs between releases of NumPy 2, where the running one must be followed."""

import numpy as np
import pytest

from tests.support.checks import assert_agrees, assert_compiled, assert_native
from tests.support.sources import jit_body

REALS = np.array([-0.0, 0.0, -np.inf, np.nan, 0.5, 2.5] * 4)


@pytest.mark.parametrize("base", [REALS.astype("f4"), np.arange(20, dtype="i1")])
@pytest.mark.parametrize("kind", [np.float64, np.float32, np.int64])
def test_the_dtype_of_a_power(base, kind):
    f = jit_body("a, n", "return a ** n")
    assert_compiled(f, np.ones_like(base), kind(3), rtol=1e-6)
    for exponent in (2, 1, 0, -1, 0.5):
        assert_agrees(f, base, kind(exponent), rtol=1e-6)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_zeros_that_tie_with_a_bound_of_clip(dtype):
    f = jit_body("a, low, high", "return np.clip(a, low, high)")
    for bounds in [(0.0, 1.0), (-0.0, 1.0), (-1.0, 0.0), (-1.0, -0.0), (2.0, 1.0)]:
        assert_native(f, REALS.astype(dtype), *bounds)
    assert_agrees(f, REALS.astype(dtype), np.nan, 1.0)


@pytest.mark.parametrize(
    "expression",
    ["np.floor(a)", "np.count_nonzero(a)", "np.clip(a, -1, 300)", "np.where(a > 0, a, 300)"],
)
def test_small_integers(expression):
    f = jit_body("a", f"return {expression}")
    for _ in range(3):
        assert_agrees(f, np.arange(-3, 9, dtype="i1"))
