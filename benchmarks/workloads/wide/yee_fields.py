"""Two-dimensional electromagnetic waves on a Yee grid, in Fortran order."""

import math

import numpy as np


def kernel(ez, permittivity, steps):
    nx, ny = ez.shape
    hx, hy = np.zeros_like(ez), np.zeros_like(ez)
    for step in range(steps):
        for j in range(ny - 1):
            for i in range(nx - 1):
                hx[i, j] -= 0.5 * (ez[i, j + 1] - ez[i, j])
                hy[i, j] += 0.5 * (ez[i + 1, j] - ez[i, j])
        for j in range(1, ny - 1):
            for i in range(1, nx - 1):
                curl = hy[i, j] - hy[i - 1, j] - hx[i, j] + hx[i, j - 1]
                ez[i, j] += 0.5 * curl / permittivity[i, j]
        ez[nx // 2, ny // 2] += math.sin(0.3 * step)
    return ez


def make_args(size):
    n, steps = {"small": (5, 2), "large": (100, 20)}[size]
    permittivity = np.random.default_rng(22).uniform(1, 4, (n, n))
    return np.zeros((n, n), order="F"), np.asfortranarray(permittivity), steps
