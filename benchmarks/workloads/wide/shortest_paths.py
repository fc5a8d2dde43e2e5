"""All-pairs shortest paths by Floyd and Warshall."""

import numpy as np


def kernel(distance):
    n = len(distance)
    for k in range(n):
        for i in range(n):
            for j in range(n):
                through = distance[i, k] + distance[k, j]
                if through < distance[i, j]:
                    distance[i, j] = through
    return distance.max()


def make_args(size):
    n = {"small": 4, "large": 90}[size]
    return (np.random.default_rng(11).uniform(1, 100, (n, n)),)
