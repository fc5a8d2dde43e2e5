"""A decimating FIR filter in float32."""

import numpy as np

RTOL = 1e-3


def kernel(signal, taps, factor):
    out = np.zeros((len(signal) - len(taps)) // factor, dtype=np.float32)
    for n in range(len(out)):
        acc = np.float32(0)
        for k in range(len(taps)):
            acc += taps[k] * signal[n * factor + k]
        out[n] = acc
    return out


def make_args(size):
    n, taps = {"small": (40, 5), "large": (40_000, 63)}[size]
    return np.random.default_rng(10).random(n, np.float32), np.hanning(taps).astype(np.float32), 4
