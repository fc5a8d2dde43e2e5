"""Conjugate gradients on the normal equations: chained matrix-vector products."""

import numpy as np

RTOL = 1e-7


def kernel(A, b, iterations):
    x = np.zeros(A.shape[1])
    r = A.T @ b
    p = r.copy()
    size = r @ r
    for _ in range(iterations):
        q = A.T @ (A @ p)
        step = size / (p @ q)
        x += step * p
        r -= step * q
        size, before = r @ r, size
        p = r + (size / before) * p
    return x


def make_args(size):
    m, n, iterations = {"small": (20, 8, 4), "large": (6000, 1200, 12)}[size]
    rng = np.random.default_rng(406)
    return rng.normal(size=(m, n)), rng.normal(size=m), iterations
