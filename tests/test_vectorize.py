"""`vectorize` gives what a Python loop over the elements gives, from machine code."""

import math
import pickle
import traceback

import numpy as np
import pandas as pd
import pytest

import seamjit
from tests.support.checks import WHOLLY_NATIVE, activity_of, assert_native

X = np.linspace(-1, 1, 7)


@seamjit.vectorize
def ramp(x, slope=2):
    if x < 0:
        return 0
    return x * slope


@seamjit.vectorize
def pick(i, choices):
    return choices[i]


def assert_same(got, want):
    assert type(got) is type(want)
    np.testing.assert_array_equal(got, want, strict=True)


def assert_runs_natively(call, ufunc):
    seen = [activity_of(ufunc, call)[1] for _ in range(6)]
    assert seen[-1] == WHOLLY_NATIVE


@pytest.mark.parametrize("x", [X, X[::-1], X[:3], X.astype("f4"), np.arange(-2, 3, dtype="i1")])
def test_the_dtype_is_that_of_all_results(x):
    for _ in range(3):
        assert_same(ramp(x, 3), np.array([ramp.__wrapped__(each, 3) for each in x]))


@pytest.mark.parametrize(
    "results",
    [[True, 2, 2.5, 1j], [1, True], [1, 2**70], [1, 2**63], [np.uint8(1), 300], [1.5, None]],
)
def test_outputs_widen(results):
    assert_same(pick(np.arange(len(results)), dict(enumerate(results))), np.array(results))


def test_whole_calls_are_native():
    @seamjit.vectorize
    def f(x, y):
        return 0 if x < 0 else math.sqrt(x) + y

    for args in [(X, X), (X, 2.0), (0.5, 1), (np.ones((2, 3)), 1.0)]:
        assert_runs_natively(lambda: f(*args), f)


def test_a_jitted_caller_inlines_it():
    @seamjit.jit
    def total(a):
        s = 0.0
        for x in a:
            s += ramp(x, 2.0)
        return s

    assert_native(total, X)


def test_broadcasting():
    assert_same(ramp(2.0), np.float64(4))
    assert_same(ramp(np.array(2.0)), np.float64(4))
    assert_same(ramp(X[:, None], [1.0, 2.0]), np.maximum(X, 0)[:, None] * [1, 2])
    assert_same(ramp.outer(X, [1.0, 2.0]), np.maximum(X, 0)[:, None] * [1, 2])
    column, row = np.linspace(-1, 1, 400)[:, None], np.ones(300)
    assert_same(ramp(column, row), np.maximum(column, 0) * row)
    assert_same(ramp(column, row, where=column > 0.5), np.where(column > 0.5, column * row, 0))
    assert_same(ramp(np.empty((0, 3))), np.empty((0, 3)))
    assert ramp(np.ma.array([1.0, 2.0], mask=[0, 1])).tolist() == [2.0, None]
    with pytest.raises(ValueError, match="broadcast"):
        ramp(X, X[:2])


def test_out_where_and_dtype():
    out = np.full(7, 9.0)
    assert ramp(X, out=out, where=X > 0) is out
    assert_same(out, np.where(X > 0, 2 * X, 9))
    assert ramp(X, 2, out) is out
    assert_same(out, ramp(X))
    ramp(out[::-1], out=out)
    assert_same(out, 2 * ramp(X)[::-1])
    assert_same(ramp(X, dtype="f4"), ramp(X).astype("f4"))
    with pytest.raises(TypeError, match="do not fit int64"):
        ramp(X, out=np.zeros(7, int))
    with pytest.raises(OverflowError, match="400"):
        ramp(np.array([200]), dtype="u1")


def test_exceptions_warnings_and_effects_are_the_functions_own():
    seen = []

    @seamjit.vectorize
    def f(x):
        seen.append(x)
        return math.sqrt(x) + 1 / x

    for _ in range(3):
        seen.clear()
        with pytest.raises(ValueError) as caught, pytest.warns(RuntimeWarning) as warned:
            f(np.array([1.0, 0.0, -1.0, 2.0]))
        assert seen == [1, 0, -1]
        assert traceback.extract_tb(caught.tb)[-1].name == "f"
        assert [each.filename for each in warned] == [__file__]


def test_core_signatures():
    def scaled(row, by):
        return row * by

    def scale_into(row, by, out):
        for i in range(len(row)):
            out[i] = row[i] * by

    def ends(row):
        return row[0], row[-1] / 2

    rows = np.arange(6).reshape(2, 3)
    for function in (scaled, scale_into):
        f = seamjit.vectorize(function, signature="(n),()->(n)")
        assert_same(f(rows, [0.5, 2]), rows * [[0.5], [2]])
        assert_same(f(rows[0], 0.5), rows[0] * 0.5)
        assert_same(f(rows / 1, 0.5), rows * 0.5)
        assert f.stats().native_entries
        with pytest.raises(ValueError, match="core axis n"):
            f(rows, 1, out=np.empty((2, 4)))
    floats = rows / 1
    assert_runs_natively(lambda: f(floats, 0.5), f)
    first, last = seamjit.vectorize(ends, signature="(n)->(),()")(rows)
    assert_same(first, rows[:, 0])
    assert_same(last, rows[:, -1] / 2)


def test_pandas_takes_over():
    @seamjit.vectorize
    def add(x, y):
        return x - y

    a, b = pd.Series([1.0, 2.0], ["p", "q"]), pd.Series([5.0, 7.0], ["q", "p"])
    pd.testing.assert_series_equal(add(a, b), a - b)
    pd.testing.assert_frame_equal(ramp(a.to_frame()), 2 * a.to_frame())


def test_it_pickles_by_name():
    assert pickle.loads(pickle.dumps(ramp)) is ramp


def test_bad_arguments():
    with pytest.raises(TypeError, match="no type signatures"):
        seamjit.vectorize(["f8(f8)"])
    with pytest.raises(ValueError, match="core signature"):
        seamjit.vectorize(lambda x: x, signature="n->n")


@pytest.mark.parametrize("shape", [(3,), (1, 3), (2, 3)])
def test_a_row_that_is_not_repeated_can_be_changed(shape):
    @seamjit.vectorize(signature="(n)->()")
    def least(row):
        row.sort()
        return row[0]

    rows = np.broadcast_to([3.0, 1.0, 2.0], shape).copy()
    assert (least(rows) == 1).all() and (rows == [1, 2, 3]).all()
