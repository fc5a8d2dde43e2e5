"""An empirical variogram: squared differences of all pairs, binned by distance."""

import numpy as np


def kernel(points, values, width, bins):
    sums = np.zeros(bins)
    counts = np.zeros(bins, dtype=np.int64)
    for i in range(len(points)):
        for j in range(i):
            lag = int(np.sqrt(np.sum((points[i] - points[j]) ** 2)) / width)
            if lag < bins:
                sums[lag] += 0.5 * (values[i] - values[j]) ** 2
                counts[lag] += 1
    return sums / np.maximum(counts, 1)


def make_args(size):
    n = {"small": 6, "large": 300}[size]
    rng = np.random.default_rng(7)
    return rng.uniform(0, 10, (n, 2)), rng.normal(size=n), 0.5, 16
