"""Reductions, scans and sorts: result types, NaNs, empty inputs and accuracy."""

import numpy as np

from tests.support.observe import attempt


def case_nan_propagates_through_extremes(jit):
    """min, max and their arg forms report a NaN wherever in the array it sits."""

    @jit
    def extremes(a):
        return a.min(), a.max(), a.argmin(), a.argmax(), np.maximum(a, 5.0), np.fmax(a, 5.0)

    seen = [extremes(np.arange(20003.0) % 11)]
    for position in (0, 15001, 20002):
        a = np.arange(20003.0) % 11
        a[position] = np.nan
        seen.append(extremes(a))
    return seen


case_nan_propagates_through_extremes.native = True


def case_sorting_with_nan_and_ties(jit):
    """NaNs sort last, stable argsort keeps ties in order, and searchsorted agrees."""

    @jit
    def run(a):
        ordered = np.sort(a)
        return (
            ordered,
            np.argsort(a, kind="stable"),
            np.searchsorted(ordered, [3.0, np.inf, np.nan]),
        )

    a = np.arange(20000.0) * 7 % 13 + 1
    first = run(a)
    a[[5, 15000]] = np.nan
    a[[9, 16000]] = np.inf, -np.inf
    return first, run(a)


def case_accumulator_dtypes(jit):
    """sum and cumsum widen small ints and bools, max does not, and int64 wraps silently."""

    @jit
    def run(a):
        return a.sum(), a.cumsum()[-3:], a.max(), a.sum(dtype=np.int8), a.any()

    arrays = [np.full(20000, 100, t) for t in (np.int8, np.uint8, np.int32, bool)]
    return [run(a) for a in arrays + [np.full(20001, 2**62)]]


case_accumulator_dtypes.native = True


def case_float32_sum_accuracy(jit):
    """A long float32 sum or mean is as accurate as NumPy's pairwise summation."""

    @jit
    def run(a):
        return a.sum(), a.mean(), (a * a).sum()

    return run(np.full(1_000_000, 0.1, np.float32))


case_float32_sum_accuracy.rtol = 1e-5
case_float32_sum_accuracy.native = True


def case_axis_and_keepdims(jit):
    """Reductions accept negative, tuple and None axes, and reject bad ones."""

    @jit
    def run(m, axis):
        return m.mean(axis=axis), np.max(m, axis=axis, keepdims=True), m.std(axis=axis, ddof=1)

    m = np.random.default_rng(1).uniform(1, 2, (20, 30, 40))
    return [attempt(run, m, axis) for axis in (0, -1, (0, 2), None, 3, (1, 1))]


case_axis_and_keepdims.rtol = 1e-12


def case_selection_becomes_empty(jit):
    """On an empty selection sum is zero, mean warns and gives nan, and max raises."""

    @jit
    def run(a, floor, log):
        chosen = a[a > floor]
        log.append(chosen.sum())
        log.append(chosen.mean())
        log.append(chosen.max())

    a, log = np.arange(20000.0), []
    return run(a, 100.0, log), attempt(run, a, 1e9, log), log
