"""Cholesky factor and solve, by columns, on a Fortran-ordered matrix."""

import math

import numpy as np


def kernel(a, b):
    n = len(b)
    for j in range(n):
        for k in range(j):
            for i in range(j, n):
                a[i, j] -= a[i, k] * a[j, k]
        pivot = math.sqrt(a[j, j])
        for i in range(j, n):
            a[i, j] /= pivot
    x = b.copy()
    for i in range(n):
        for k in range(i):
            x[i] -= a[i, k] * x[k]
        x[i] /= a[i, i]
    return x


def make_args(size):
    n = {"small": 6, "large": 130}[size]
    m = np.random.default_rng(3).normal(size=(n, n))
    return np.asfortranarray(m @ m.T + n * np.eye(n)), m[0]
