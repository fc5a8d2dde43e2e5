"""Python ints are unbounded and follow Python's rounding rules, however hot the code is."""

import numpy as np

from tests.support.observe import after_warmup

INT64_MIN = -(2**63)
INT64_MAX = 2**63 - 1


def case_sum_overflows_late(jit):
    """An accumulator that passes 2**63 near iteration 4000 carries on as a big int."""

    @jit
    def accumulate(n, step):
        total = 0
        for i in range(n):
            total += step + i
        return total

    return accumulate(6000, 7), accumulate(6000, 2**63 // 4000), accumulate(6000, -(2**63) // 4000)


case_sum_overflows_late.native = True


def case_factorial_outgrows_a_word(jit):
    """A product that always fitted in 64 bits stays exact once it no longer does."""

    @jit
    def factorial(n):
        out = 1
        while n > 1:
            out *= n
            n -= 1
        return out

    return after_warmup(factorial, (18,), (20,), (21,), (60,))


def case_only_the_intermediate_overflows(jit):
    """In (a * b) % m the product needs more than 64 bits although the result fits."""

    @jit
    def mix(n, state, factor, modulus):
        for _ in range(n):
            state = (state * factor + 12345) % modulus
        return state

    return mix(6000, 1, 48271, 2**31 - 1), mix(6000, 1, 2**40 + 15, 2**61 - 1)


case_only_the_intermediate_overflows.native = True


def case_floor_division_signs(jit):
    """//, % and divmod round towards minus infinity for every combination of signs."""

    @jit
    def table(out, divisor):
        for i in range(out.shape[0]):
            x = 4000 - i
            q, r = divmod(x, divisor)
            out[i, 0] = x // divisor
            out[i, 1] = x % divisor
            out[i, 2] = q * 100 + r
        return out

    return [table(np.zeros((6000, 3), np.int64), d) for d in (7, -7, 8, -8, -1)]


case_floor_division_signs.native = True


def case_most_negative_word(jit):
    """Negating, abs() and dividing -2**63 by -1 all give +2**63."""
    negate = jit(lambda x: -x)
    magnitude = jit(lambda x: abs(x))
    quotient = jit(lambda x, y: x // y)
    remainder = jit(lambda x, y: x % y)
    return (
        after_warmup(negate, (5,), (INT64_MIN,)),
        after_warmup(magnitude, (-5,), (INT64_MIN,)),
        after_warmup(quotient, (9, -2), (INT64_MIN, -1), (1, 0)),
        after_warmup(remainder, (9, -2), (INT64_MIN, -1), (1, 0)),
    )


def case_power_result_type_depends_on_value(jit):
    """int ** int is an int, a big int, a float or an error depending on the exponent."""

    @jit
    def power(base, exponent):
        return base**exponent

    return after_warmup(power, (3, 4), (3, -2), (3, 41), (0, 0), (0, -1), (-2, 63), (2, 63))


def case_shift_counts(jit):
    """Shift counts are not taken modulo 64, and a negative count raises."""
    left = jit(lambda x, k: x << k)
    right = jit(lambda x, k: x >> k)
    return (
        after_warmup(left, (3, 4), (3, 62), (1, 64), (-1, 63), (0, 200), (1, -1)),
        after_warmup(right, (300, 4), (300, 64), (-300, 70), (-7, 1), (1, -1)),
    )


def case_true_division_of_large_ints(jit):
    """int / int is correctly rounded rather than the quotient of two rounded doubles."""

    @jit
    def ratios(out, start):
        for i in range(out.size):
            out[i] = (start + i) / 1000003
        return out

    return ratios(np.zeros(6000), 1), ratios(np.zeros(6000), 2**53 - 1000)


case_true_division_of_large_ints.native = True


def case_int_float_comparison_is_exact(jit):
    """An int is compared with a float exactly, without first being rounded to a double."""

    @jit
    def compare(k, x):
        return k < x, k == x, k > x

    return after_warmup(
        compare,
        (3, 2.5),
        (2**53 + 1, 2.0**53),
        (INT64_MAX, 2.0**63),
        (10**400, 1e308),
        (1, float("nan")),
    )


def case_bool_is_not_just_int(jit):
    """Bools stay bools under &, | and max but become ints under +, - and *."""

    @jit
    def combine(a, b):
        return a & b, a | b, a ^ b, a + b, -a, a * b, max(a, b), a and b

    return after_warmup(combine, (1, 0), (True, False), (True, 1), (1, True), (True, True))
