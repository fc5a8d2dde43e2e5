"""Puts seamjit in the place of Numba's names, for QuantEcon, as docs/numba.md advises."""

import re

import numba
import numba.extending
import numba.np.linalg
import numba.typed
import numpy as np
from scipy.linalg import lapack

import seamjit
from tests.packages.importing import jit


def _njit(function=None, **options):
    is_function = callable(function) and not isinstance(function, numba.core.typing.Signature)
    return jit(function) if is_function else jit


def _vectorize(**options):
    return seamjit.vectorize


def _guvectorize(types, layout, **options):
    output_type = re.findall(r"[a-z]\d", types[0])[-1]
    if "->" in layout:
        return seamjit.vectorize(signature=layout, dtype=output_type)

    # Numba lets a function with no outputs fill its last input.
    def decorate(function):
        signature = "->".join(layout.rsplit(",", 1))
        ufunc = seamjit.vectorize(function, signature=signature)
        return lambda *arrays: ufunc(*arrays[:-1], out=arrays[-1])

    return decorate


def _square_sum(a):
    return np.sum(a * a)


def _numba_linalg_solve(a, b):
    """Both are in Fortran order, and the solution replaces `b`."""
    *_, solution, status = lapack.get_lapack_funcs("gesv", (a,))(a.T, b.T)
    b.T[...] = solution
    return status


def _overload(function, **options):
    """A function that has a body only under Numba gets one in plain Python."""
    for body in (_square_sum, _numba_linalg_solve):
        if body.__name__ == function.__name__:
            function.__globals__[body.__name__] = body
    return lambda typed_body: typed_body


class _Dict:
    @staticmethod
    def empty(key_type, value_type):
        return {}


def replace_numba():
    numba.jit = numba.njit = _njit
    numba.vectorize = _vectorize
    numba.guvectorize = _guvectorize
    numba.extending.overload = _overload
    numba.typed.Dict = _Dict
