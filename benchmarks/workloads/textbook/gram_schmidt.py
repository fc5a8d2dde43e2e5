"""QR factorisation by modified Gram-Schmidt on columns."""

import numpy as np


def kernel(A):
    n = A.shape[1]
    Q, R = np.zeros_like(A), np.zeros((n, n))
    for k in range(n):
        R[k, k] = np.linalg.norm(A[:, k])
        Q[:, k] = A[:, k] / R[k, k]
        for j in range(k + 1, n):
            R[k, j] = np.dot(Q[:, k], A[:, j])
            A[:, j] -= Q[:, k] * R[k, j]
    return Q, R


def make_args(size):
    m, n = {"small": (12, 6), "large": (240, 200)}[size]
    return (np.random.default_rng(412).normal(size=(m, n)),)
