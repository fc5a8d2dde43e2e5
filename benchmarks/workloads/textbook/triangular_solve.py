"""Forward and back substitution for several right-hand sides in turn."""

import numpy as np


def kernel(L, rhs):
    n = len(L)
    solutions = np.empty_like(rhs)
    for b, x in zip(rhs, solutions):
        y = np.zeros(n)
        for i in range(n):
            y[i] = (b[i] - L[i, :i] @ y[:i]) / L[i, i]
        for i in range(n - 1, -1, -1):
            x[i] = (y[i] - np.sum(L[i + 1 :, i] * x[i + 1 :])) / L[i, i]
    return solutions


def make_args(size):
    n, count = {"small": (10, 2), "large": (300, 60)}[size]
    rng = np.random.default_rng(405)
    return np.tril(rng.random((n, n))) + n * np.eye(n), rng.normal(size=(count, n))
