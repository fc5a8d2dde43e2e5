"""Flies each drone to its place in the formation, against the wind and within its motors' limit."""

import math

import host
import numpy as np
from numpy.typing import NDArray

STIFFNESS = 4.0
DAMPING = 3.5
max_thrust = math.inf  # The application sets it.


def control(
    drones: NDArray[np.void], targets: NDArray[np.float64], thrust: NDArray[np.float64]
) -> int:
    """Fill in a column of `thrust` for each drone, and count those at full power."""
    saturated = 0
    for i in range(len(drones)):
        drone = drones[i]
        ax = STIFFNESS * (targets[0, i] - drone["x"]) - DAMPING * drone["vx"]
        ay = STIFFNESS * (targets[1, i] - drone["y"]) - DAMPING * drone["vy"]
        fx = drone["mass"] * ax - host.wind(drone["y"])
        fy = drone["mass"] * (ay + host.gravity())
        force = math.sqrt(fx * fx + fy * fy)
        scale = 1.0
        if force > max_thrust:
            scale = max_thrust / force
            saturated += 1
        thrust[0, i] = scale * fx
        thrust[1, i] = scale * fy
    return saturated
