"""Leaky integrate-and-fire neurons, stepped with masks and whole arrays."""

import numpy as np


def kernel(weights, drive, steps):
    v = np.zeros(len(drive))
    current = np.zeros(len(drive))
    rates = np.empty(steps)
    for t in range(steps):
        v += 0.1 * (drive + current - v)
        fired = v > 1.0
        v[fired] = 0.0
        current = 0.8 * current + weights[:, fired].sum(axis=1)
        rates[t] = fired.mean()
    return rates, v


def make_args(size):
    n, steps = {"small": (6, 5), "large": (200, 3000)}[size]
    rng = np.random.default_rng(8)
    return rng.normal(0, 0.02, (n, n)), rng.uniform(0.9, 1.6, n), steps
