"""A 3 x 3 median filter on an 8-bit image, by insertion sort."""

import numpy as np


def kernel(image):
    rows, cols = image.shape
    out = image.copy()
    window = np.empty(9, dtype=image.dtype)
    for r in range(1, rows - 1):
        for c in range(1, cols - 1):
            n = 0
            for dr in (-1, 0, 1):
                for dc in (-1, 0, 1):
                    value = image[r + dr, c + dc]
                    k = n
                    while k > 0 and window[k - 1] > value:
                        window[k] = window[k - 1]
                        k -= 1
                    window[k] = value
                    n += 1
            out[r, c] = window[4]
    return out


def make_args(size):
    n = {"small": 5, "large": 130}[size]
    return (np.random.default_rng(4).integers(0, 256, (n, n), dtype=np.uint8),)
