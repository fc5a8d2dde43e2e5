"""Solve Kepler's equation by Newton's method for a catalogue held in strided columns."""

import math

import numpy as np


def eccentric_anomaly(mean, e):
    anomaly = mean + e * math.sin(mean)
    for _ in range(30):
        step = (anomaly - e * math.sin(anomaly) - mean) / (1 - e * math.cos(anomaly))
        anomaly -= step
        if abs(step) < 1e-12:
            break
    return anomaly


def kernel(axis, eccentricity, mean):
    xy = np.empty((len(axis), 2))
    for i in range(len(axis)):
        e = eccentricity[i]
        anomaly = eccentric_anomaly(mean[i], e)
        xy[i, 0] = axis[i] * (math.cos(anomaly) - e)
        xy[i, 1] = axis[i] * math.sqrt(1 - e * e) * math.sin(anomaly)
    return xy


def make_args(size):
    table = np.random.default_rng(5).uniform(0.05, 0.9, ({"small": 8, "large": 40_000}[size], 3))
    return table[:, 0], table[:, 1], table[:, 2]
