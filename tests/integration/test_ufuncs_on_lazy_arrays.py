"""xarray and Dask accept a vectorized function."""

import cloudpickle
import dask.array as da
import numpy as np
import pytest
import xarray as xr

import seamjit

X = np.linspace(-1, 1, 12)


@seamjit.vectorize
def ramp(x):
    return 0 if x < 0 else x


def test_a_chunk_of_ints_does_not_truncate_the_others():
    lazy = ramp(da.from_array(X, 3))
    assert isinstance(lazy, da.Array)
    np.testing.assert_array_equal(lazy.compute(), np.maximum(X, 0), strict=True)
    assert ramp.stats().native_entries


def test_a_wrong_guess_at_the_dtype_is_an_error():
    halve = seamjit.vectorize(lambda n: n / 2 if n > 1 else n)
    with pytest.raises(TypeError, match="dtype="):
        halve(da.arange(6, chunks=2)).compute()
    assert halve(da.arange(4, chunks=2), dtype=float).compute().tolist() == [0, 1, 1, 1.5]


def test_xarray():
    labelled = xr.DataArray(X, coords={"t": np.arange(12)})
    for each in (labelled, labelled.chunk(3)):
        xr.testing.assert_identical(ramp(each).compute(), np.maximum(labelled, 0))


def test_core_signatures():
    scaled = seamjit.vectorize(lambda row, by: row * by, signature="(n),()->(n)")
    rows = X.reshape(4, 3)
    np.testing.assert_array_equal(scaled(da.from_array(rows, (2, 3)), 2.0).compute(), rows * 2)


def test_a_local_ufunc_pickles():
    double = seamjit.vectorize(lambda x: 2 * x)
    np.testing.assert_array_equal(cloudpickle.loads(cloudpickle.dumps(double))(X), 2 * X)
