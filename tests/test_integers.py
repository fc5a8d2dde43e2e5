"""Python's unbounded integers: masks and moduli stay native, and overflow stays exact."""

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import assert_agrees, assert_native
from tests.support.sources import jit_body

MASK64 = 2**64 - 1

STEPS = {
    "mask_32": "h = (h * 31 + i) & 0xFFFFFFFF",
    "mask_63": "h = (h * 6364136223846793005 + i) & (2**63 - 1)",
    "lcg_64": "h = (h * 6364136223846793005 + 1442695040888963407) & 0xFFFFFFFFFFFFFFFF",
    "fnv_64": "h = ((h ^ i) * 0x100000001B3) & 0xFFFFFFFFFFFFFFFF",
    "unsigned_factor": "h = ((h ^ (h >> 30)) * 0xBF58476D1CE4E5B9 + i) & 0xFFFFFFFFFFFFFFFF",
    "xorshift": "h ^= (h << 13) & 0xFFFFFFFFFFFFFFFF; h ^= h >> 7",
    "rotate": "h = ((h << 17) | (h >> 47)) & 0xFFFFFFFFFFFFFFFF",
    "negative_then_mask": "h = (~h - i * 977) & 0xFFFFFFFFFFFFFFFF",
    "mask_in_next_statement": "h = h * 2862933555777941757 + i; h &= 0xFFFFFFFFFFFFFFFF",
    "modulo_2_64": "h = (h * 2862933555777941757 + i) % 2**64",
    "modulo_small_prime": "h = (h * h + i) % 1000000007",
    "modulo_61_bit_prime": "h = (h * h + i) % (2**61 - 1)",
    "negative_product_modulo": "h = (i - h * 1234567890123457) % (2**61 - 1)",
    "high_half": "h = ((h * 0x1E3779B97F4A7C15) >> 64) + 2**62 + i",
}


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_bounded_step(step):
    f = jit_body("h, n", f"for i in range(n):\n    {step}\nreturn h")
    assert_native(f, 88172645, 200)
    for start in (0, -1, 2**63 - 1, -(2**63), 2**63, MASK64, 2**64, -(2**70), True):
        assert_agrees(f, start, 3)


def test_mask_from_a_global_and_unsigned_results():
    @jit
    def fill(out, unit, state):
        for i in range(len(out)):
            state = (state * 6364136223846793005 + 1) & MASK64
            out[i] = state
            unit[i] = (state >> 11) / 2**53 if state > 2**63 else float(state) + state % 10
        return state

    assert_native(fill, np.zeros(50, np.uint64), np.zeros(50), MASK64 - 5)
    assert_agrees(fill, np.zeros(50, np.int64), np.zeros(50), 5)


def test_modular_power():
    @jit
    def power(base, exponent, modulus):
        result = 1
        while exponent:
            if exponent & 1:
                result = result * base % modulus
            base = base * base % modulus
            exponent >>= 1
        return result

    assert_native(power, 123456789123, 2**40 + 7, 2**62 + 135)
    for modulus in (1, 0, -1, -(2**62) - 135, 2**63, 2**64 + 13):
        assert_agrees(power, -123456789123, 99, modulus)


@pytest.mark.parametrize(
    "expression",
    ["a * b // 7", "a * b > 0", "a * b - b * a", "a * b * a % 97", "(a + b) // 2", "a * b / 3"],
)
def test_wide_intermediate(expression):
    f = jit_body("a, b", f"return {expression}")
    assert_native(f, 5, 7)
    for a in (2**32, 2**63 - 1, -(2**63), MASK64):
        for b in (-1, 2**31, 2**63 - 1, -(2**63), MASK64):
            assert_agrees(f, a, b)


def test_an_exit_sees_the_bits_that_a_later_mask_drops():
    @jit
    def f(h, divisor):
        wide = h * 6364136223846793005 * 2862933555777941757
        try:
            return (wide & MASK64) // divisor
        except ZeroDivisionError:
            return wide

    for divisor in (3, 3, 3, 0, 0, 3):
        assert_agrees(f, 2**62 + 1, divisor)
