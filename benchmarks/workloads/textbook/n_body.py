"""Gravitating bodies, with all pairs by broadcasting and leapfrog steps."""

import numpy as np


def acceleration(position, mass, softening):
    x, y, z = position[:, 0:1], position[:, 1:2], position[:, 2:3]
    dx, dy, dz = x.T - x, y.T - y, z.T - z
    inverse_cube = (dx**2 + dy**2 + dz**2 + softening**2) ** -1.5
    return np.hstack(
        ((dx * inverse_cube) @ mass, (dy * inverse_cube) @ mass, (dz * inverse_cube) @ mass)
    )


def kernel(position, velocity, mass, dt, steps):
    pull = acceleration(position, mass, 0.1)
    for _ in range(steps):
        velocity += pull * dt / 2
        position += velocity * dt
        pull = acceleration(position, mass, 0.1)
        velocity += pull * dt / 2
    return 0.5 * np.sum(mass * velocity**2)


def make_args(size):
    n, steps = {"small": (8, 2), "large": (400, 30)}[size]
    rng = np.random.default_rng(410)
    return rng.normal(size=(n, 3)), rng.normal(size=(n, 3)), np.full((n, 1), 20 / n), 0.01, steps
