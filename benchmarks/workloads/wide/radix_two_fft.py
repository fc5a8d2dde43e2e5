"""An in-place radix-2 FFT of complex numbers."""

import math

import numpy as np


def kernel(x):
    n = len(x)
    j = 0
    for i in range(1, n):
        bit = n >> 1
        while j & bit:
            j ^= bit
            bit >>= 1
        j ^= bit
        if i < j:
            x[i], x[j] = x[j], x[i]
    length = 2
    while length <= n:
        turn = complex(math.cos(2 * math.pi / length), -math.sin(2 * math.pi / length))
        for start in range(0, n, length):
            w = 1 + 0j
            for k in range(length // 2):
                even, odd = x[start + k], x[start + k + length // 2] * w
                x[start + k] = even + odd
                x[start + k + length // 2] = even - odd
                w *= turn
        length *= 2
    return x


def make_args(size):
    return (np.random.default_rng(12).normal(size={"small": 8, "large": 2**15}[size]) + 0j,)
