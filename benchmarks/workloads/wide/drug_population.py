"""Two-compartment drug levels in many patients, by Runge-Kutta steps on tuples."""

import numpy as np


def rates(central, peripheral, clearance, exchange):
    flow = exchange * (central - peripheral)
    return -clearance * central / (1 + central) - flow, flow


def kernel(doses, clearances, exchange, dt, steps):
    exposure = np.empty(len(doses))
    for p in range(len(doses)):
        c, q, area = doses[p], 0.0, 0.0
        for _ in range(steps):
            a1, b1 = rates(c, q, clearances[p], exchange)
            a2, b2 = rates(c + dt / 2 * a1, q + dt / 2 * b1, clearances[p], exchange)
            c, q = c + dt * a2, q + dt * b2
            area += c * dt
        exposure[p] = area
    return exposure


def make_args(size):
    n, steps = {"small": (3, 4), "large": (400, 250)}[size]
    rng = np.random.default_rng(23)
    return rng.uniform(1, 5, n), rng.uniform(0.1, 0.5, n), 0.2, 0.1, steps
