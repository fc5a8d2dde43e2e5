"""SciPy calls machine code through `low_level_callable`."""

import math
import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import integrate, ndimage

import seamjit

IMAGE = np.random.default_rng(0).random((6, 6))


def assert_mostly_native(jitted):
    stats = jitted.stats()
    assert stats.native_entries > 0.9 * stats.calls > 0


def test_quad_and_nquad():
    @seamjit.jit
    def f(x, y=2.0):
        return math.sin(x * y) if x > 0.5 else 0

    native, plain = seamjit.low_level_callable(f), f.__wrapped__
    assert integrate.quad(native, 0, 1) == integrate.quad(plain, 0, 1)
    assert integrate.quad(native, 0, 1, (3.0,)) == integrate.quad(plain, 0, 1, (3.0,))
    assert integrate.nquad(native, [(0, 1)] * 2) == integrate.nquad(plain, [(0, 1)] * 2)
    assert_mostly_native(f)


def test_an_integrand_may_integrate_itself():
    def f(x, depth):
        return x if depth == 0 else integrate.quad(native, 0, x, (depth - 1,))[0]

    native = seamjit.low_level_callable(f)
    assert integrate.quad(native, 0, 1, (1,))[0] == pytest.approx(1 / 6)


def test_an_integrands_exception_reaches_the_caller():
    def root(x):
        return math.sqrt(x)

    def attempt():
        with pytest.raises(ValueError) as caught:
            integrate.quad(native, -1, 1)
        assert traceback.extract_tb(caught.tb)[-1].name == "root"
        assert integrate.quad(native, 0, 1) == integrate.quad(root, 0, 1)

    native = seamjit.low_level_callable(root)
    attempt()
    with ThreadPoolExecutor(2) as pool:
        for each in [pool.submit(attempt) for _ in range(4)]:
            each.result()
    with pytest.raises(TypeError):
        integrate.quad(seamjit.low_level_callable(lambda x: None), 0, 1)
    with pytest.raises(ZeroDivisionError):
        integrate.nquad(seamjit.low_level_callable(lambda x, y: x / 0), [(0, 1)] * 2)


def test_generic_filter():
    @seamjit.jit
    def f(window):
        return window.max() - window[0]

    got = ndimage.generic_filter(IMAGE, seamjit.low_level_callable(f, "generic_filter"), 3)
    np.testing.assert_array_equal(got, ndimage.generic_filter(IMAGE, f.__wrapped__, 3))
    assert_mostly_native(f)
    with pytest.raises(IndexError):
        ndimage.generic_filter(
            IMAGE, seamjit.low_level_callable(lambda w: w[9], "generic_filter"), 3
        )


def test_a_window_that_is_kept_is_a_copy():
    kept = []

    def keep(window):
        kept.append(window[4:])
        return window[0] + 1

    ndimage.generic_filter(IMAGE, seamjit.low_level_callable(keep, "generic_filter"), 3)
    assert [each[0] for each in kept] == IMAGE.ravel().tolist()
