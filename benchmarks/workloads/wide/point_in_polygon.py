"""Which points lie inside a coastline, by ray casting."""

import numpy as np


def contains(xs, ys, x, y):
    inside = False
    j = len(xs) - 1
    for i in range(len(xs)):
        if (ys[i] > y) != (ys[j] > y) and x < (xs[j] - xs[i]) * (y - ys[i]) / (ys[j] - ys[i]) + xs[
            i
        ]:
            inside = not inside
        j = i
    return inside


def kernel(xs, ys, points):
    mask = np.zeros(len(points), dtype=np.bool_)
    for p in range(len(points)):
        mask[p] = contains(xs, ys, points[p, 0], points[p, 1])
    return mask


def make_args(size):
    corners, n = {"small": (6, 5), "large": (200, 4000)}[size]
    rng = np.random.default_rng(13)
    angle, radius = np.linspace(0, 6.2, corners), rng.uniform(0.8, 1, corners)
    return radius * np.cos(angle), radius * np.sin(angle), rng.uniform(-1, 1, (n, 2))
