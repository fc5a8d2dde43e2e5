"""Float arithmetic is bit-exact, and NumPy's scalars warn or raise as NumPy is told to."""

import warnings

import numpy as np
import pytest

from seamjit import jit
from seamjit.testing._compare import difference
from tests.support.checks import assert_agrees, assert_compiled, assert_native, warmup
from tests.support.sources import jit_body


def elementwise(expression, load="a[i]"):
    loop = f"for i in range(len(a)):\n    x = {load}\n    out[i] = {expression}"
    return jit_body("a, out", f"{loop}\nreturn out")


def spread(count):
    generator = np.random.default_rng(1)
    return generator.uniform(1, 2, count) * 2.0 ** generator.integers(-30, 30, count)


@pytest.mark.parametrize("load", ["a[i]", "float(a[i])"])
@pytest.mark.parametrize("expression", ["x**2", "x**3", "x**0.5"])
def test_powers_are_bit_exact(expression, load):
    f = elementwise(expression, load)
    values = spread(10**6)
    assert_native(f, values[:100].copy(), np.zeros(100))
    assert_compiled(f, values, np.zeros(len(values)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "expression",
    [
        *("x * x + x", "x / 3", "(x + 0.1) - 0.1", "x % 0.7", "x // 0.7", "x**2", "x**-2"),
        *("np.tanh(x)", "math.tanh(x)", "np.log(x)", "math.log(x)", "np.sin(x)", "math.sin(x)"),
    ],
)
def test_nothing_is_reassociated_contracted_or_approximated(expression, dtype):
    assert_native(elementwise(expression), spread(3000).astype(dtype), np.zeros(3000))


@pytest.mark.parametrize("special", [np.nan, np.inf])
@pytest.mark.parametrize(
    "expression", ["x * 2.0 + 1.0", "x / 3.0", "x**2", "np.sqrt(x)", "max(x, 0.0)", "x > 1.0"]
)
def test_data_that_is_already_not_finite_stays_native(expression, special):
    values = np.full(1000, special)
    values[::7] = 1.5
    assert_native(elementwise(expression), values, np.zeros(1000))


TROUBLE = {
    "over": ("x * x", 1e200),
    "under": ("x * x", 1e-200),
    "divide": ("1.0 / x", 0.0),
    "invalid": ("x - x", np.inf),
}


@pytest.mark.parametrize("mode", ["ignore", "warn", "raise"])
@pytest.mark.parametrize("kind", TROUBLE)
def test_errstate_set_after_compiling(kind, mode):
    expression, value = TROUBLE[kind]
    f = elementwise(expression)
    values = np.arange(1.0, 41.0)
    assert_native(f, values, np.zeros(40))
    values[[17, 30]] = value
    with np.errstate(**{kind: mode}):
        for _ in range(3):
            assert_agrees(f, values, np.zeros(40))


def test_underflow_is_native_by_default():
    assert_native(elementwise("x * x"), np.full(40, 1e-200), np.zeros(40))


def test_errstate_inside_the_function():
    @jit
    def f(a):
        total = 0.0
        for x in a:
            total += x * x
            with np.errstate(under="warn"):
                total += x * x * 2
        return total

    assert_compiled(f, np.ones(5))
    assert_agrees(f, np.array([1.0, 1e-200, 2.0]))


def test_an_unused_result_still_warns():
    f = jit_body("a", "for x in a:\n    x * x\n    1.0 / x")
    assert_native(f, np.ones(9))
    assert_agrees(f, np.array([1.0, 1e200, 0.0]))


def test_an_overflow_that_a_later_step_hides_still_warns():
    f = elementwise("1.0 / (x * x) + min(x * 1e200, 1.0)")
    assert_native(f, np.ones(9), np.zeros(9))
    assert_agrees(f, np.array([1.0, 1e200, 2.0]), np.zeros(3))


def test_a_warning_turned_error_keeps_only_the_earlier_stores():
    f = elementwise("x * x")
    assert_native(f, np.ones(600), np.zeros(600))
    values, out = np.full(600, 2.0), np.zeros(600)
    values[300] = 1e200
    with warnings.catch_warnings(action="error"), pytest.raises(RuntimeWarning, match="overflow"):
        f(values, out)
    assert difference(np.repeat([4.0, 0.0], 300), out) is None


def test_complex_iteration():
    @jit
    def escape(c, limit):
        z = 0j
        for i in range(limit):
            z = z * z + c
            if abs(z) > 2:
                return i, z.conjugate()
        return limit, complex(z.imag, z.real) / c

    for c in (0.3 + 0.6j, -0.1 + 0.2j, np.complex128(0.3 + 0.6j), np.complex64(0.1j)):
        assert_native(escape, c, 50)


@pytest.mark.parametrize("result", ["{}", "np.float32({})", "float({})"])
@pytest.mark.parametrize(
    "choice",
    [
        "max(a, 0)",
        "min(0.0, a)",
        "max(a, b)",
        "min(b, a)",
        "0.0 if a < 0 else a",
        "float(a) if a <= b else float(b)",
        "np.float32(a) if a >= 0 else np.float32(0)",
    ],
)
def test_a_tie_between_zeros_keeps_its_sign_across_widths(choice, result):
    f = jit_body("a, b", f"return {result.format(choice)}")
    for left, right in ((np.float32, np.float32), (np.float32, float), (float, np.float32)):
        for a, b in ((-0.0, 0.0), (0.0, -0.0)):
            assert_native(f, left(a), right(b))


def test_a_long_sum_that_meets_a_nan_is_not_run_over_and_over():
    f = jit_body("a", "s = 0.0\nfor x in a:\n    s += x\nreturn s")
    a = np.ones(100_000)
    a[-1] = np.nan
    with warmup(100_000):
        assert np.isnan(f(a))
    assert 0 < f.stats().exits < 10
