"""Numba's names, options and signatures say what replaces them."""

import pytest

import seamjit


@pytest.mark.parametrize(
    "source, error, words",
    [
        ("seamjit.jit(nopython=True)", TypeError, "strict=True"),
        ("seamjit.jit(parallel=True)", TypeError, "set_num_threads"),
        ("seamjit.jit(abs, nogil=True)", TypeError, "release the GIL"),
        ("seamjit.jit('f8(f8)')", TypeError, "no signature"),
        ("seamjit.jit(['f8(f8)', 'f4(f4)'], cache=True)", TypeError, "no signature"),
        ("seamjit.njit", AttributeError, "use seamjit.jit"),
        ("seamjit.prange", AttributeError, "use range"),
        ("from seamjit import objmode", ImportError, "any Python runs"),
        ("seamjit.nothing", AttributeError, "no attribute 'nothing'"),
    ],
)
def test_the_error_names_the_replacement(source, error, words):
    with pytest.raises(error, match=words):
        exec(source)


def test_a_probe_finds_nothing():
    assert not hasattr(seamjit, "njit")
