"""Dynamic time warping of two series inside a Sakoe-Chiba band."""

import numpy as np


def kernel(a, b, band):
    cost = np.full((len(a) + 1, len(b) + 1), np.inf)
    cost[0, 0] = 0.0
    for i in range(1, len(a) + 1):
        for j in range(max(1, i - band), min(len(b), i + band) + 1):
            cost[i, j] = abs(a[i - 1] - b[j - 1]) + min(
                cost[i - 1, j], cost[i, j - 1], cost[i - 1, j - 1]
            )
    return cost[-1, -1]


def make_args(size):
    n = {"small": 12, "large": 600}[size]
    rng = np.random.default_rng(2)
    return rng.normal(size=n).cumsum(), rng.normal(size=n).cumsum(), n // 4
