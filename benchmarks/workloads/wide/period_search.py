"""A Lomb-Scargle periodogram of unevenly sampled brightness."""

import math

import numpy as np


def kernel(times, flux, frequencies):
    power = np.empty(len(frequencies))
    for f, omega in enumerate(frequencies):
        yc = ys = cc = ss = 0.0
        for t, y in zip(times, flux):
            c, s = math.cos(omega * t), math.sin(omega * t)
            yc += y * c
            ys += y * s
            cc += c * c
            ss += s * s
        power[f] = 0.5 * (yc * yc / cc + ys * ys / ss)
    return power


def make_args(size):
    n, count = {"small": (8, 4), "large": (400, 700)}[size]
    rng = np.random.default_rng(18)
    times = np.sort(rng.uniform(0, 50, n))
    return times, np.sin(1.7 * times) + rng.normal(0, 0.3, n), np.linspace(0.1, 5, count)
