"""The nearest library spectrum to each sample, on every other channel."""

import numpy as np


def kernel(samples, library):
    nearest = np.empty(len(samples), dtype=np.int64)
    for s in range(len(samples)):
        best = np.inf
        for entry in range(len(library)):
            distance = 0.0
            for channel in range(samples.shape[1]):
                gap = samples[s, channel] - library[entry, channel]
                distance += gap * gap
            if distance < best:
                best, nearest[s] = distance, entry
    return nearest


def make_args(size):
    n, entries, channels = {"small": (3, 3, 8), "large": (200, 100, 80)}[size]
    rng = np.random.default_rng(21)
    return rng.random((n, channels))[:, ::2], rng.random((entries, channels))[:, ::2]
