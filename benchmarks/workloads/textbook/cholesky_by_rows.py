"""Cholesky factorisation by dot products of partial rows."""

import numpy as np


def kernel(A):
    L = np.zeros_like(A)
    for i in range(len(A)):
        for j in range(i):
            L[i, j] = (A[i, j] - L[i, :j] @ L[j, :j]) / L[j, j]
        L[i, i] = np.sqrt(A[i, i] - np.dot(L[i, :i], L[i, :i]))
    return L


def make_args(size):
    n = {"small": 10, "large": 400}[size]
    B = np.random.default_rng(404).normal(size=(n, n))
    return (B @ B.T + n * np.eye(n),)
