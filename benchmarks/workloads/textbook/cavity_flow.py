"""Lid-driven cavity flow by finite differences, with a Jacobi pressure solve."""

import numpy as np


def pressure(p, b, dx, sweeps):
    for _ in range(sweeps):
        old = p.copy()
        p[1:-1, 1:-1] = (
            old[1:-1, 2:] + old[1:-1, :-2] + old[2:, 1:-1] + old[:-2, 1:-1]
        ) / 4 - dx**2 / 4 * b
        p[:, -1], p[:, 0], p[0, :], p[-1, :] = p[:, -2], p[:, 1], p[1, :], 0


def advance(f, u, v, gradient, dx, dt, nu):
    centre = f[1:-1, 1:-1]
    return (
        centre
        - u[1:-1, 1:-1] * dt / dx * (centre - f[1:-1, :-2])
        - v[1:-1, 1:-1] * dt / dx * (centre - f[:-2, 1:-1])
        - dt / (2 * dx) * gradient
        + nu * dt / dx**2 * (f[1:-1, 2:] + f[1:-1, :-2] + f[2:, 1:-1] + f[:-2, 1:-1] - 4 * centre)
    )


def kernel(u, v, p, dx, dt, nu, steps):
    for _ in range(steps):
        un, vn = u.copy(), v.copy()
        ux, uy = (u[1:-1, 2:] - u[1:-1, :-2]) / (2 * dx), (u[2:, 1:-1] - u[:-2, 1:-1]) / (2 * dx)
        vx, vy = (v[1:-1, 2:] - v[1:-1, :-2]) / (2 * dx), (v[2:, 1:-1] - v[:-2, 1:-1]) / (2 * dx)
        pressure(p, (ux + vy) / dt - ux**2 - 2 * uy * vx - vy**2, dx, 30)
        u[1:-1, 1:-1] = advance(un, un, vn, p[1:-1, 2:] - p[1:-1, :-2], dx, dt, nu)
        v[1:-1, 1:-1] = advance(vn, un, vn, p[2:, 1:-1] - p[:-2, 1:-1], dx, dt, nu)
        u[-1, :] = 1
    return u, v, p


def make_args(size):
    n, steps = {"small": (10, 1), "large": (101, 60)}[size]
    u, v = np.random.default_rng(411).normal(0, 1e-3, (2, n, n))
    return u, v, np.zeros((n, n)), 2 / (n - 1), 5e-4, 0.1, steps
