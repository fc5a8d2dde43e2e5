"""Covariance and correlation of standardised columns, one row of the result at a time."""

import numpy as np


def kernel(data):
    n, m = data.shape
    centred = data - data.mean(axis=0)
    covariance = np.empty((m, m))
    for i in range(m):
        covariance[i, i:] = (centred[:, i : i + 1] * centred[:, i:]).sum(axis=0) / (n - 1)
        covariance[i:, i] = covariance[i, i:]
    deviation = np.sqrt(np.diag(covariance))
    return covariance, covariance / np.outer(deviation, deviation)


def make_args(size):
    n, m = {"small": (20, 6), "large": (2000, 200)}[size]
    return (np.random.default_rng(407).normal(size=(n, m)),)
