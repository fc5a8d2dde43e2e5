"""Recover a sparse signal by iterative soft thresholding, on whole float32 arrays."""

import numpy as np

RTOL = 1e-2


def kernel(sensing, measured, penalty, steps):
    x = np.zeros(sensing.shape[1], dtype=np.float32)
    for _ in range(steps):
        moved = x - np.float32(0.1) * (sensing.T @ (sensing @ x - measured))
        x = np.sign(moved) * np.maximum(np.abs(moved) - np.float32(penalty), np.float32(0))
    return np.abs(x).sum()


def make_args(size):
    m, n, steps = {"small": (4, 8, 3), "large": (48, 128, 4000)}[size]
    rng = np.random.default_rng(24)
    sensing = (rng.normal(size=(m, n)) / np.sqrt(m)).astype(np.float32)
    return sensing, sensing[:, :3].sum(axis=1), 0.002, steps
