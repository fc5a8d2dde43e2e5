"""Assemble the stiffness matrix of a plane truss from its elements."""

import math

import numpy as np


def kernel(nodes, bars, rigidity):
    stiffness = np.zeros((2 * len(nodes), 2 * len(nodes)))
    for e in range(len(bars)):
        a, b = bars[e, 0], bars[e, 1]
        dx, dy = nodes[b, 0] - nodes[a, 0], nodes[b, 1] - nodes[a, 1]
        length = math.hypot(dx, dy)
        direction = np.array([-dx, -dy, dx, dy]) / length
        dofs = (2 * a, 2 * a + 1, 2 * b, 2 * b + 1)
        for i in range(4):
            for j in range(4):
                stiffness[dofs[i], dofs[j]] += rigidity[e] / length * direction[i] * direction[j]
    return stiffness


def make_args(size):
    n, count = {"small": (4, 5), "large": (150, 12_000)}[size]
    rng = np.random.default_rng(19)
    first = rng.integers(0, n, count)
    bars = np.column_stack([first, (first + rng.integers(1, n, count)) % n]).astype(np.int32)
    return rng.random((n, 2)), bars, rng.uniform(1, 2, count)
