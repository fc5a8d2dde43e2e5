"""First-arrival travel times through a layered earth, by fast sweeping of the eikonal equation."""

import math

import numpy as np


def local_solution(a, b, step):
    if abs(a - b) >= step:
        return min(a, b) + step
    return 0.5 * (a + b + math.sqrt(2 * step * step - (a - b) ** 2))


def kernel(velocity, source, spacing, sweeps):
    nz, nx = velocity.shape
    times = np.full((nz, nx), 1e6)
    times[source] = 0.0
    for _ in range(sweeps):
        for down, right in ((True, True), (True, False), (False, True), (False, False)):
            for i in range(nz) if down else range(nz - 1, -1, -1):
                for j in range(nx) if right else range(nx - 1, -1, -1):
                    vertical = min(times[max(i - 1, 0), j], times[min(i + 1, nz - 1), j])
                    horizontal = min(times[i, max(j - 1, 0)], times[i, min(j + 1, nx - 1)])
                    arrival = local_solution(vertical, horizontal, spacing / velocity[i, j])
                    if arrival < times[i, j]:
                        times[i, j] = arrival
    return times


def make_args(size):
    n = {"small": 6, "large": 110}[size]
    rng = np.random.default_rng(201)
    velocity = 1500 + 25 * np.arange(n)[:, None] + rng.normal(0, 60, (n, n))
    return velocity, (0, n // 2), 10.0, 2
