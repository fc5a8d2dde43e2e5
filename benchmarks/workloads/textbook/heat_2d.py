"""Explicit heat equation on a plate: a sliced five-point stencil over time steps."""

import numpy as np


def kernel(u, alpha, steps):
    new = u.copy()
    for _ in range(steps):
        new[1:-1, 1:-1] = u[1:-1, 1:-1] + alpha * (
            u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
        )
        u, new = new, u
    return u


def make_args(size):
    n, steps = {"small": (16, 4), "large": (500, 100)}[size]
    return np.random.default_rng(401).random((n, n)), 0.2, steps
