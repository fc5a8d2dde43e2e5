"""Ops on constants are worked out ahead of time, wherever that cannot be seen."""

import re
import warnings

import numpy as np
import pytest

from tests.support.checks import WARM_CALLS, assert_agrees, assert_native
from tests.support.sources import jit_body


def warm(f, *args):
    return [f(*args) for _ in range(WARM_CALLS)]


def test_constants_flow_through_locals():
    f = jit_body("x", "a = 6\nb, c = (7, 8)\na *= b\nreturn x + (a + c)")
    assert "py.inplace" in f.graph("interpret-to-execute")
    assert '"50"' in f.graph("fold") and "py.inplace" not in f.graph("fold")
    assert_native(f, 1)


@pytest.mark.parametrize("test", ["level > 2", "not level", "level is None", "mode == 'slow'"])
def test_dead_arm_is_dropped(test):
    f = jit_body("x", f"level = 1\nmode = 'fast'\nif {test}:\n    print(x)\nreturn x * 2")
    assert "switch" not in f.graph("fold") and "print" not in f.graph("fold")
    assert_native(f, 1.5)


def test_handler_sees_the_store_before_the_error():
    body = """
        stage = 0
        try:
            stage = 1
            1 // x
            stage = 2
            1 // (x - 1)
            stage = 0
        except ZeroDivisionError:
            return stage + 10
        return stage + 20
    """
    f = jit_body("x", body)
    assert '"20"' in f.graph("fold")
    for x in (2, 0, 1):
        assert_agrees(f, x)


@pytest.mark.parametrize(
    "expression",
    ["two / 0", "two ** 10**9", "two << 10**12", "'a' * (two * 10**9)", "(1,) * two", "~(two > 1)"],
)
def test_left_alone(expression):
    f = jit_body("x", f"two = 2\nif x:\n    return {expression}\nreturn x + 1")
    assert re.search(r'py.(binary|unary) "[^+]', f.graph("fold"))
    assert_native(f, 0)


@pytest.mark.parametrize(
    "callee, arguments",
    [
        ("pow", "2, 10**10"),
        ("math.factorial", "10**9"),
        ("round", "5, -10**9"),
        ("np.power", "2**70, 10**9"),
        ("math.prod", "('a', 10**11)"),
    ],
)
def test_huge_call_is_not_attempted(callee, arguments):
    assert_native(jit_body("x", f"g = {callee}\nreturn g({arguments}) if x else x + 1"), 0)


@pytest.mark.parametrize("expression", ["word + 'c'", "(word, 1)", "divmod(7, 2)", "float('nan')"])
def test_objects_are_new_on_each_call(expression):
    *_, (_, first), (_, second) = warm(jit_body("x", f"word = 'ab'\nreturn x + 1, {expression}"), 1)
    assert first is not second


@pytest.mark.parametrize(
    "expression",
    [
        "math.gamma(4.5) * math.pi",
        "math.comb(10, 3) + math.frexp(8.0)[1]",
        "round(2.675, 2) + abs(-3) + pow(3, 5, 7)",
        "max(1, 2.5) + min((3, 4)) + len('abc')",
        "int('12') + float('1.5') + complex(1, 2)",
        "np.exp(1.5) + np.hypot(3, 4)",
        "np.float32(0.1) * 3 - np.int8(3) // 2",
        "np.uint64(2**62) * np.uint64(3)",
        "np.array([1.0, 2.0]) @ np.array((3.0, 4.0))",
        "np.dot(np.array([1, 2]), np.array([3, -4]))",
    ],
)
def test_pure_call_becomes_a_literal(expression):
    f = jit_body("", f"return {expression}")
    assert_native(f)
    assert not any(op in f.graph("specialise") for op in ("rt.", "call.math", "float.", "int."))


@pytest.mark.parametrize("mode", ["ignore", "warn", "raise"])
@pytest.mark.parametrize(
    "expression",
    [
        "np.log(0.0)",
        "np.exp(-1000.0)",
        "np.int8(100) + np.int8(100)",
        "np.float32(1e300)",
        "float(np.complex128(1j))",
        "math.sqrt(-1)",
        "np.array([1e200]) @ np.array([1e200])",
        "np.array([1e-200]) @ np.array([1e-200])",
        "np.array([1.0, 2.0]) @ np.array([1.0])",
        "np.array([[1.0], [2.0, 3.0]]) @ np.array([1.0])",
    ],
)
def test_trouble_is_not_folded_away_while_it_is_ignored(expression, mode):
    f = jit_body("x", f"y = x + 1\nreturn y, {expression}")
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        for _ in range(WARM_CALLS):
            assert_agrees(f, 1)
    with np.errstate(all=mode):
        for _ in range(WARM_CALLS):
            assert_agrees(f, 1)


def test_warning_state_is_undisturbed():
    f = jit_body("x", "return x + float(np.complex128(1j)) + np.exp(1.0)")
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("default")
        before = list(warnings.filters), np.geterr()
        warm(f, 1.0)
        assert (warnings.filters, np.geterr()) == before
    assert len(shown) == 1 and f.stats().native_entries


def test_rebinding_the_callee_undoes_the_fold():
    f = jit_body("", "return abs(-2) + 1")
    assert_native(f)
    f.__wrapped__.__globals__["abs"] = lambda x: x
    assert f() == -1


@pytest.mark.parametrize("spelling", ["{} @ {}", "np.dot({}, {})"])
@pytest.mark.parametrize("right", ["[[0.5, 1], [2, -1]]", "(1.0, 2.0)", "[(1,), (2,)]"])
def test_product_is_a_fresh_array(spelling, right):
    product = spelling.format("np.array([[1.0, 2.0], [3.0, 4.0]])", f"np.array({right})")
    f = jit_body("", f"return {product}")
    assert_native(f)
    first, second = f(), f()
    assert first.flags.owndata and not np.shares_memory(first, second)
    first[...] = 0
    assert_native(f)


@pytest.mark.parametrize(
    "body",
    [
        "a = np.array([1.0, 2.0])\na[0] += x\nreturn a @ np.array([3.0, 4.0])",
        "p = (a := np.array([1.0, 2.0])) @ np.array([3.0, 4.0])\na[0] += x\nreturn p, a",
        "p = np.array(a := [1.0, 2.0]) @ np.array([3.0, 4.0])\na[0] += x\nreturn p, a",
    ],
)
def test_factor_that_the_program_sees_is_not_shared(body):
    f = jit_body("x", body + ", x + 1")
    for _ in range(WARM_CALLS):
        assert_agrees(f, 1.0)
