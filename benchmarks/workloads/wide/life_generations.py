"""Conway's Game of Life on a byte grid with a dead border."""

import numpy as np


def kernel(grid, generations):
    rows, cols = grid.shape
    following = np.zeros_like(grid)
    for _ in range(generations):
        for r in range(1, rows - 1):
            for c in range(1, cols - 1):
                alive = (
                    grid[r - 1, c - 1]
                    + grid[r - 1, c]
                    + grid[r - 1, c + 1]
                    + grid[r, c - 1]
                    + grid[r, c + 1]
                    + grid[r + 1, c - 1]
                    + grid[r + 1, c]
                    + grid[r + 1, c + 1]
                )
                following[r, c] = 1 if alive == 3 or (alive == 2 and grid[r, c]) else 0
        grid, following = following, grid
    return grid


def make_args(size):
    n, generations = {"small": (4, 2), "large": (150, 10)}[size]
    return np.pad(np.random.default_rng(20).integers(0, 2, (n, n), dtype=np.uint8), 1), generations
