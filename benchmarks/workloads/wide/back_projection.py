"""Back-project a sinogram onto a float32 image, interpolating between detector bins."""

import numpy as np

RTOL = 1e-4


def kernel(sinogram, angles, n):
    image = np.zeros((n, n), dtype=np.float32)
    cos, sin = np.cos(angles), np.sin(angles)
    centre = sinogram.shape[1] / 2
    for row in range(n):
        for col in range(n):
            total = 0.0
            for a in range(len(angles)):
                t = (col - n / 2) * cos[a] + (row - n / 2) * sin[a] + centre
                k = int(t)
                total += (k + 1 - t) * sinogram[a, k] + (t - k) * sinogram[a, k + 1]
            image[row, col] = total / len(angles)
    return image


def make_args(size):
    n, views = {"small": (4, 3), "large": (64, 45)}[size]
    sinogram = np.random.default_rng(17).random((views, 2 * n), np.float32)
    return sinogram, np.linspace(0, np.pi, views, endpoint=False), n
