"""Every scalar operation over every type, warmed on ordinary values and then tried on edges."""

import itertools
import random
import re

import numpy as np
import pytest

from seamjit.testing._observation import observe
from tests.support.checks import NEVER, WHOLLY_NATIVE, assert_agrees, warmup
from tests.support.numbers import (
    NATIVE_TYPES,
    RARE_TYPES,
    category,
    edges,
    ordinary,
    type_name,
)
from tests.support.sources import jit_body

OPERATORS = [f"a {op} b" for op in "+ - * / // % ** << >> & | ^ < <= == != > >= and or".split()]
BINARY_BUILTINS = [f"{name}(a, b)" for name in "min max divmod pow round complex".split()]
BINARY_MATH = [
    f"math.{name}(a, b)" for name in "atan2 copysign fmod hypot pow log ldexp gcd".split()
]
BINARY_UFUNCS = [
    f"np.{name}(a, b)"
    for name in """add subtract multiply divide floor_divide remainder fmod power minimum maximum
    fmin fmax arctan2 hypot copysign logaddexp less equal logical_and logical_xor bitwise_and
    left_shift""".split()
]
UNARY_OPERATORS = ["-a", "+a", "~a", "not a", "1 if a else 2", "a.real", "a.imag"]
WITH_CONSTANTS = [
    *("a + 1", "1 - a", "a * 0.1", "a / 3", "a // 4", "a % 4", "a % -3", "a >> 1", "a << 3"),
    *("a & 255", "a ** 2", "a ** 3", "a ** 0.5", "a ** -1", "a ** 0", "a < 0.5", "0 <= a < 300"),
]
UNARY_BUILTINS = ["abs(a)", "round(a)", "round(a, 1)", "max(a, 0)", "min(0.0, a, 1)"]
CASTS = [f"{type_name(kind)}(a)" for kind in NATIVE_TYPES]
UNARY_MATH = [
    f"math.{name}(a)"
    for name in """sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh
    cosh tanh asinh acosh atanh erf erfc gamma lgamma fabs floor ceil trunc isnan isinf isfinite
    degrees radians isqrt""".split()
]
UNARY_UFUNCS = [
    f"np.{name}(a)"
    for name in """sqrt cbrt square reciprocal exp exp2 expm1 log log2 log10 log1p sin cos tan
    arcsin arccos arctan sinh cosh tanh abs fabs sign negative conjugate floor ceil trunc rint
    isnan isinf isfinite signbit logical_not invert""".split()
]
BINARY_CALLS = BINARY_BUILTINS + BINARY_MATH + BINARY_UFUNCS
UNARY = UNARY_OPERATORS + WITH_CONSTANTS + UNARY_BUILTINS + CASTS + UNARY_MATH + UNARY_UFUNCS

COMMON_TYPES = [int, float, np.int64, np.float64]
ALL_TYPES = NATIVE_TYPES + RARE_TYPES
# With a large second operand these take all the memory, or seconds, in Python itself.
EXPLOSIVE = {
    "a ** b",
    "a << b",
    "pow(a, b)",
    "round(a, b)",
    "np.power(a, b)",
    "np.left_shift(a, b)",
}


def combinations(expressions, *types):
    return [
        pytest.param(expression, kinds, id="-".join([expression, *map(type_name, kinds)]))
        for expression in expressions
        for kinds in itertools.product(*types)
    ]


def sampled(rows, count):
    return pytest.mark.sampled("expression, kinds", rows, count)


def explodes(expression, args):
    if expression not in EXPLOSIVE or category(type(args[1])) not in "iu":
        return False
    unbounded = any(isinstance(arg, int) for arg in args) and category(type(args[0])) in "biu"
    return (unbounded or expression == "round(a, b)") and abs(int(args[1])) > 1000


def usual_arguments(function, kinds):
    """Ordinary values, and whether they give a result that machine code should produce."""
    if any(kind in RARE_TYPES for kind in kinds):
        return [ordinary(kind, 3) for kind in kinds], False
    for wholes in ((3, 2), (0, 1)):
        args = [ordinary(kind, whole) for kind, whole in zip(kinds, wholes)]
        seen = observe(function, *args)
        if not seen.raised and not seen.warnings:
            return args, type(seen.result) not in RARE_TYPES
    return args, False


def is_left_to_python(expression, kinds):
    """Rare corners that must be right, but have no native form."""
    complexes = [kind for kind in kinds if category(kind) == "c"]
    numpy = [kind for kind in kinds if issubclass(kind, np.generic)]
    if expression.startswith("math.") and np.bool in kinds:
        return True
    if expression.startswith("round(a, "):
        return bool(numpy)
    if complexes and re.search(r"\*\*|pow|[<>]|min|max|complex\(a, b|\bin\b", expression):
        return True
    if expression.startswith("np.") and len(kinds) == 2 and np.uint64 in kinds:
        return True
    if expression.startswith("np."):
        return np.complex64 in kinds or (np.float32 in kinds and bool(complexes))
    return np.bool in kinds and all(category(kind) == "b" for kind in kinds)


def check(expression, kinds):
    jitted = jit_body(", ".join("ab"[: len(kinds)]), f"return {expression}")
    usual, native = usual_arguments(jitted.__wrapped__, kinds)
    unusual = [a for a in itertools.product(*map(edges, kinds)) if not explodes(expression, a)]
    warm_call = [assert_agrees(jitted, *usual) for _ in range(3)][-1]
    # With recompiling held off, every edge meets the guards of the first version.
    with warmup(NEVER):
        for args in unusual:
            assert_agrees(jitted, *args)
    # Now exits recompile, so a few edges also meet the slow paths.
    for args in random.Random(expression).choices(unusual, k=6):
        assert_agrees(jitted, *args)
        assert_agrees(jitted, *args)
    if native and not is_left_to_python(expression, kinds):
        assert warm_call == WHOLLY_NATIVE, f"right, but not native on {usual}"


@sampled(combinations(OPERATORS + BINARY_BUILTINS, COMMON_TYPES, COMMON_TYPES), 60)
def test_common_pairs(expression, kinds):
    check(expression, kinds)


@sampled(combinations(OPERATORS, NATIVE_TYPES, NATIVE_TYPES), 90)
def test_operators(expression, kinds):
    check(expression, kinds)


@sampled(combinations(BINARY_CALLS, NATIVE_TYPES, NATIVE_TYPES), 50)
def test_calls_of_two_arguments(expression, kinds):
    check(expression, kinds)


@sampled(combinations(OPERATORS, RARE_TYPES, COMMON_TYPES), 10)
def test_rare_types(expression, kinds):
    check(expression, kinds)


@sampled(combinations(UNARY, ALL_TYPES), 150)
def test_one_operand(expression, kinds):
    check(expression, kinds)
