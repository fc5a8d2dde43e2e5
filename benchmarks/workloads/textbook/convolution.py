"""Two-dimensional convolution as a sum of shifted slices, then ReLU and max pooling."""

import numpy as np

RTOL = 1e-4


def kernel(image, filters):
    count, kh, kw = filters.shape
    h, w = image.shape[0] - kh + 1, image.shape[1] - kw + 1
    maps = np.zeros((count, h, w), dtype=np.float32)
    for f in range(count):
        for i in range(kh):
            for j in range(kw):
                maps[f] += filters[f, i, j] * image[i : i + h, j : j + w]
    active = np.maximum(maps, 0)
    return active.reshape(count, h // 2, 2, w // 2, 2).max(axis=(2, 4))


def make_args(size):
    n, count = {"small": (12, 2), "large": (516, 12)}[size]
    rng = np.random.default_rng(408)
    return rng.random((n, n), dtype=np.float32), rng.standard_normal((count, 5, 5), np.float32)
