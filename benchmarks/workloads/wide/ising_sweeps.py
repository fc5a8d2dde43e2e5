"""Metropolis sweeps of an int8 Ising lattice, with the random numbers drawn beforehand."""

import math

import numpy as np


def kernel(spins, draws, beta):
    n = len(spins)
    magnetisation = np.empty(len(draws))
    for sweep in range(len(draws)):
        for i in range(n):
            for j in range(n):
                around = (
                    spins[i - 1, j]
                    + spins[(i + 1) % n, j]
                    + spins[i, j - 1]
                    + spins[i, (j + 1) % n]
                )
                change = 2 * spins[i, j] * around
                if change <= 0 or draws[sweep, i, j] < math.exp(-beta * change):
                    spins[i, j] = -spins[i, j]
        magnetisation[sweep] = spins.mean()
    return magnetisation


def make_args(size):
    n, sweeps = {"small": (4, 2), "large": (64, 25)}[size]
    rng = np.random.default_rng(9)
    return rng.choice(np.array([-1, 1], np.int8), (n, n)), rng.random((sweeps, n, n)), 0.42
