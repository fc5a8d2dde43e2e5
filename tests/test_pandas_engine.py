"""pandas gives the same results with `engine=seamjit.jit` as without."""

import math

import numpy as np
import pandas as pd
import pytest

import seamjit
from seamjit._pandas_engine import _loop_for
from tests.support.checks import activity_of

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=list("abc"))
HAS_ENGINES = hasattr(pd.api, "executors")
needs_engines = pytest.mark.skipif(not HAS_ENGINES, reason="engines came in pandas 3")


def assert_loop_is_native(function, convert, kind, call):
    loop = _loop_for(function.__code__, seamjit.jit, convert, kind)
    activity = [activity_of(loop, call)[1] for _ in range(5)][-1]
    assert activity.native_entries and not activity.fallback_calls and not activity.exits


def test_rolling_apply():
    @seamjit.jit
    def swing(window):
        return window.max() - window[0]

    rolling = FRAME.a.rolling(5)
    want = rolling.apply(swing.__wrapped__, raw=True)
    pd.testing.assert_series_equal(rolling.apply(swing, raw=True), want)
    assert swing.stats().native_entries > 30


@needs_engines
@pytest.mark.parametrize(
    "function",
    [
        lambda x: x * 2,
        lambda x: x > 0,
        lambda x: 0 if x < 0 else x,
        lambda x: True if x < 0 else 1,
        lambda x: None if x < 0 else x,
        lambda x: type(x).__name__,
    ],
)
def test_map(function):
    for series in (FRAME.a, (FRAME.a * 9).astype(int), FRAME.a.where(FRAME.b > 0)):
        want = series.map(function, na_action="ignore")
        got = series.map(function, na_action="ignore", engine=seamjit.jit)
        pd.testing.assert_series_equal(got, want)


@needs_engines
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("raw", [True, False])
def test_apply(axis, raw):
    for function in (lambda v, k, by: v.max() * k + by, lambda v, k, by: v * k + by):
        options = dict(axis=axis, raw=raw, args=(2,), by=1)
        assert FRAME.apply(function, engine=seamjit.jit, **options).equals(
            FRAME.apply(function, **options)
        )


@needs_engines
@pytest.mark.parametrize("first", [0, 0.5, True, "text"])
def test_raw_results_of_mixed_types(first):
    def function(row):
        return first if row[0] == FRAME.a.iloc[0] else row[1] * 3

    want = FRAME.apply(function, axis=1, raw=True)
    assert FRAME.apply(function, axis=1, raw=True, engine=seamjit.jit).equals(want)


@needs_engines
@pytest.mark.parametrize("wrap", [lambda f: f, seamjit.jit])
def test_the_loops_are_native(wrap):
    one = wrap(lambda x: math.exp(x) + 1)
    row = wrap(lambda v: v[0] * v[1])
    assert_loop_is_native(one, float, float, lambda: FRAME.a.map(one, engine=seamjit.jit))
    assert_loop_is_native(
        row, None, np.float64, lambda: FRAME.apply(row, axis=1, raw=True, engine=seamjit.jit)
    )
