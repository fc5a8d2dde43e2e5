"""math.hypot, and scalar calls of scipy.special."""

import math

import numpy as np
import pytest

import seamjit
from tests.support.checks import assert_agrees, assert_native


@seamjit.jit
def norms(points):
    out = np.empty_like(points)
    for i, (x, y, z) in enumerate(points):
        out[i, 0] = math.hypot(x, y)
        out[i, 1] = math.hypot(x, 3, z)
        out[i, 2] = math.dist((x, y), (z, 1))
    return out


def test_norms_are_exact():
    rng = np.random.default_rng(1)
    assert_native(norms, rng.normal(size=(20_000, 3)) * 10.0 ** rng.integers(-9, 9, (20_000, 3)))
    assert_native(norms, rng.integers(-5, 5, (500, 3)).astype(float))
    edges = [0.0, -0.0, 5e-324, 1e-160, 1e200, 1.7e308, math.inf, math.nan, 2.0**53 - 1]
    assert_agrees(norms, rng.choice(edges, (500, 3)))


def test_special_functions():
    special = pytest.importorskip("scipy.special")

    @seamjit.jit
    def f(a):
        total = 0.0
        for i, x in enumerate(a):
            total += special.gammaln(x) + special.expit(-x) + special.j0(i) + special.erf(0.5)
            total += special.stdtrit(x + 2, 0.01) + special.betainc(2, x, 0.3)
        return total, special.erf(np.float32(total)), special.eval_legendre(3, 0.5)

    assert_native(f, np.linspace(0.5, 9, 30))
    awkward = np.array([1.0, 0.0, -1.0, math.nan, 800.0])
    assert_agrees(f, awkward)
    for mode in ("warn", "raise"):
        with special.errstate(all=mode):
            assert_agrees(f, awkward)


def test_special_errors_are_turned_on_midway():
    special = pytest.importorskip("scipy.special")

    @seamjit.jit
    def f(n, mode):
        total = 0.0
        try:
            for i in range(n):
                total += special.erfc(30.0 + i)
                if i == 5:
                    special.seterr(underflow=mode)
        finally:
            special.seterr(underflow="ignore")
        return total

    for mode in ["ignore"] * 4 + ["warn", "raise"]:
        assert_agrees(f, 9, mode)
