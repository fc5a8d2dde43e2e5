"""LU factorisation with partial pivoting, one row at a time."""

import numpy as np


def kernel(A):
    n = len(A)
    order = np.arange(n)
    for k in range(n - 1):
        pivot = k + np.argmax(np.abs(A[k:, k]))
        if pivot != k:
            A[[k, pivot]] = A[[pivot, k]]
            order[k], order[pivot] = order[pivot], order[k]
        for i in range(k + 1, n):
            A[i, k] /= A[k, k]
            A[i, k + 1 :] -= A[i, k] * A[k, k + 1 :]
    return A, order


def make_args(size):
    n = {"small": 10, "large": 350}[size]
    return (np.random.default_rng(403).normal(size=(n, n)),)
