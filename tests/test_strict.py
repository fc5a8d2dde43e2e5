"""strict=True names what needs Python, and lets everything else through."""

import json
import logging

import numpy as np
import pytest

from seamjit import FallbackError, jit
from tests.support.checks import assert_compiled, assert_native

both_warmups = pytest.mark.parametrize(
    "warmup", [None, pytest.param(None, marks=pytest.mark.default_warmup)]
)


def parse(value):
    return json.loads("1.5") * value


@both_warmups
def test_names_the_line_the_reason_and_a_way_out(warmup):
    @jit(strict=True)
    def price(weights):
        total = 0.0
        for weight in weights:
            total += json.loads("2") * weight
        return total

    first = price.__wrapped__.__code__.co_firstlineno
    for _ in range(2):
        with pytest.raises(FallbackError) as caught:
            price(np.ones(5))
        heading, source, carets, reason, advice = str(caught.value).splitlines()
        assert heading.startswith("price() needs Python inside a loop")
        assert source.startswith(f"  test_strict.py:{first + 4}")
        assert source[carets.index("^") : len(carets)] == 'json.loads("2")'
        assert f"loop at line {first + 3}" in reason
        assert "remove strict=True" in advice


@both_warmups
def test_looks_inside_helpers(warmup):
    @jit(strict=True)
    def f(n):
        total = 0.0
        for i in range(n):
            total += parse(i)
        return total

    with pytest.raises(FallbackError, match=r'return json.loads\("1.5"\)'):
        f(10)


@both_warmups
def test_a_condition_that_usually_holds_is_no_excuse(warmup):
    @jit(strict=True)
    def f(n):
        size = 0
        for i in range(n):
            if i % 10:
                size += len({**{i: 0}})
        return size

    with pytest.raises(FallbackError, match="a dict display"):
        f(200_000)


def test_allows_python_outside_loops_and_on_rare_paths():
    @jit(strict=True)
    def f(a):
        total = json.loads("0.5")
        for i in range(len(a)):
            total += a[i]
            if i % 1000 == 0:
                logging.getLogger("strict").debug("at %d", i)
        return str(total)

    assert_compiled(f, np.arange(5000.0))


def test_allows_a_native_loop():
    @jit(strict=True)
    def f(n):
        total = 0
        for i in range(n):
            total += i * i
        return total

    assert_native(f, 100)


def test_refuses_what_has_no_graph():
    @jit(strict=True)
    def numbers():
        yield 1

    with pytest.raises(FallbackError, match=r"(?s)numbers\(\) cannot be compiled.*generator"):
        numbers()
    with pytest.raises(FallbackError, match="not a Python function"):
        jit(strict=True)(len)([])
