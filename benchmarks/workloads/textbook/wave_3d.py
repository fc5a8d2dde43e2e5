"""Acoustic waves in a cube by leapfrog steps of a sliced seven-point stencil."""

import numpy as np


def kernel(p, previous, speed, steps):
    inner = (slice(1, -1),) * 3
    for _ in range(steps):
        laplacian = (
            p[2:, 1:-1, 1:-1]
            + p[:-2, 1:-1, 1:-1]
            + p[1:-1, 2:, 1:-1]
            + p[1:-1, :-2, 1:-1]
            + p[1:-1, 1:-1, 2:]
            + p[1:-1, 1:-1, :-2]
            - 6 * p[inner]
        )
        previous[inner] = 2 * p[inner] - previous[inner] + speed[inner] ** 2 * laplacian
        p, previous = previous, p
    return p


def make_args(size):
    n, steps = {"small": (6, 3), "large": (80, 30)}[size]
    rng = np.random.default_rng(402)
    p = rng.normal(size=(n, n, n))
    return p, p.copy(), rng.uniform(0.2, 0.4, (n, n, n)), steps
