"""Crank-Nicolson steps of heat flow in a rod, with the Thomas algorithm."""

import numpy as np


def thomas(lower, diagonal, upper, rhs):
    n = len(rhs)
    c, d = np.empty(n), np.empty(n)
    c[0], d[0] = upper / diagonal, rhs[0] / diagonal
    for i in range(1, n):
        scale = diagonal - lower * c[i - 1]
        c[i] = upper / scale
        d[i] = (rhs[i] - lower * d[i - 1]) / scale
    for i in range(n - 2, -1, -1):
        d[i] -= c[i] * d[i + 1]
    return d


def kernel(u, r, steps):
    for _ in range(steps):
        rhs = u[1:-1] + 0.5 * r * (u[2:] - 2 * u[1:-1] + u[:-2])
        u[1:-1] = thomas(-0.5 * r, 1 + r, -0.5 * r, rhs)
    return u


def make_args(size):
    n, steps = {"small": (8, 2), "large": (400, 500)}[size]
    return np.random.default_rng(14).random(n), 0.8, steps
