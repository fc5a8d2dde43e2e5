"""A 0/1 knapsack by dynamic programming on int32."""

import numpy as np


def kernel(weights, values, capacity):
    best = np.zeros(capacity + 1, dtype=np.int32)
    for weight, value in zip(weights, values):
        for room in range(capacity, weight - 1, -1):
            if best[room - weight] + value > best[room]:
                best[room] = best[room - weight] + value
    return best


def make_args(size):
    n, capacity = {"small": (4, 30), "large": (100, 5000)}[size]
    rng = np.random.default_rng(6)
    return rng.integers(1, capacity // 8, n), rng.integers(1, 500, n, dtype=np.int32), capacity
