"""Python floats, math functions and complex numbers match CPython bit for bit."""

import math

import numpy as np

from tests.support.observe import after_warmup, attempt

NAN = float("nan")
INF = float("inf")


def case_no_reassociation_or_fusing(jit):
    """Compensated summation and a*b-c keep every intermediate rounding."""

    @jit
    def compensated(values):
        total = 0.0
        carry = 0.0
        residue = 0.0
        for v in values:
            y = v - carry
            t = total + y
            carry = (t - total) - y
            total = t
            residue += v * 0.1 - v / 10.0
        return total, carry, residue

    return compensated([1.0 / (k + 1) for k in range(8000)])


case_no_reassociation_or_fusing.native = True


def case_python_and_numpy_division_by_zero(jit):
    """A Python float divided by zero raises, while an array element warns and gives inf."""

    @jit
    def reciprocals(values):
        total = 0.0
        for i in range(len(values)):
            total += 1.0 / values[i]
        return total

    data = [float(5500 - i) for i in range(6000)]
    return attempt(reciprocals, data), attempt(reciprocals, np.array(data))


case_python_and_numpy_division_by_zero.native = True


def case_math_domain_and_range_errors(jit):
    """math functions raise ValueError or OverflowError where C returns nan or inf."""
    return (
        after_warmup(jit(lambda x: math.sqrt(x)), (2.0,), (-1.0,), (-0.0,), (NAN,), (INF,)),
        after_warmup(jit(lambda x: math.log(x)), (2.0,), (0.0,), (-3.0,), (10**400,)),
        after_warmup(jit(lambda x: math.exp(x)), (2.0,), (710.0,), (-800.0,), (INF,)),
        after_warmup(jit(lambda x: math.sin(x)), (2.0,), (INF,), (1e22,)),
    )


def case_power_turns_complex_or_raises(jit):
    """float ** float can return a complex or raise, while float * float just gives inf."""
    power = jit(lambda x, y: x**y)
    root = jit(lambda x: x**0.5)
    square = jit(lambda x: (x * x, x**2))
    return (
        after_warmup(power, (2.0, 1.5), (-8.0, 1 / 3), (0.0, -1.0), (10.0, 400.0), (NAN, 0.0)),
        after_warmup(root, (2.0,), (-4.0,), (-0.0,), (-INF,)),
        after_warmup(square, (3.0,), (1e200,)),
    )


def case_float_modulo_signs(jit):
    """Float % and // take the divisor's sign, including for zeros and infinities."""

    @jit
    def split(x, y):
        return x % y, x // y, divmod(x, y)

    return after_warmup(
        split,
        (7.5, 2.0),
        (-7.5, 2.0),
        (7.5, -2.0),
        (4.0, -2.0),
        (-1e-20, 1.0),
        (1.0, 0.1),
        (-1.0, INF),
        (1.0, 0.0),
    )


def case_builtin_min_max_with_nan(jit):
    """Builtin min and max keep the first operand on NaN and on ties, with its type."""

    @jit
    def extremes(a, b):
        return min(a, b), max(a, b)

    return after_warmup(
        extremes, (1.0, 2.0), (NAN, 1.0), (1.0, NAN), (0.0, -0.0), (-0.0, 0.0), (1, 1.0), (0, 2.5)
    )


def case_float_to_int_conversions(jit):
    """int, round and floor return unbounded ints, round ties to even, and reject nan and inf."""

    @jit
    def convert(x):
        return int(x), round(x), math.floor(x), math.ceil(x), round(x, 2)

    return after_warmup(convert, (1.25,), (2.5,), (-0.5,), (2.675,), (1e19,), (NAN,), (-INF,))


def case_algebraic_identities_do_not_hold(jit):
    """x + 0.0, x * 0.0, x - x, 0.0 - x and x == x are evaluated rather than simplified."""

    @jit
    def identities(x):
        return x + 0.0, x * 0.0, x - x, 0.0 - x, x == x, not x < 1.0, x >= 1.0, bool(x), x / 3.0

    return after_warmup(identities, (5.0,), (-0.0,), (0.0,), (-2.0,), (INF,), (NAN,), (5e-324,))


def case_complex_iteration(jit):
    """Complex multiply, divide and abs use CPython's formulas and raise on division by zero."""

    @jit
    def orbit(c, n):
        z = 0j
        size = 0.0
        for i in range(n):
            z = z * z + c
            size += abs(z / complex(5500 - i, 0.5 * (5500 - i)))
        return z, size

    return orbit(-0.4 + 0.3j, 5400), attempt(orbit, -0.4 + 0.3j, 6000)


case_complex_iteration.native = True
