"""Fit a mixture of Gaussians by expectation maximisation, on whole arrays."""

import numpy as np


def kernel(x, means, steps):
    weights = np.full(len(means), 1 / len(means))
    variances = np.ones(len(means))
    for _ in range(steps):
        gap = x.reshape(-1, 1) - means
        density = weights * np.exp(-0.5 * gap**2 / variances) / np.sqrt(2 * np.pi * variances)
        share = density / density.sum(axis=1).reshape(-1, 1)
        total = share.sum(axis=0)
        means = (share * x.reshape(-1, 1)).sum(axis=0) / total
        variances = (share * (x.reshape(-1, 1) - means) ** 2).sum(axis=0) / total
        weights = total / len(x)
    return weights, means, variances


def make_args(size):
    n, steps = {"small": (20, 2), "large": (30_000, 20)}[size]
    rng = np.random.default_rng(16)
    return rng.normal(rng.choice([-3.0, 0.0, 4.0], n)), np.array([-1.0, 0.5, 2.0]), steps
