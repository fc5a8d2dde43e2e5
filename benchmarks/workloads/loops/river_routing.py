"""Daily runoff from a bucket model with snow, routed down a river network, in float32."""

import numpy as np

RTOL = 1e-4


def kernel(rain, temperature, capacity, downstream, recession):
    n_days, n_basins = rain.shape
    snow = np.zeros(n_basins, dtype=np.float32)
    soil = np.zeros_like(snow)
    flow = np.zeros((n_days, n_basins), dtype=np.float32)
    flood_days = 0
    for day in range(n_days):
        for basin in range(n_basins):
            water, warmth = rain[day, basin], temperature[day, basin]
            if warmth < 0:
                snow[basin] += water
                water = 0
            else:
                melt = min(snow[basin], 2.5 * warmth)
                snow[basin] -= melt
                water += melt
            wetness = soil[basin] / capacity[basin]
            quick = water * wetness * wetness
            soil[basin] = min(soil[basin] + water - quick, capacity[basin]) * recession
            flow[day, basin] += quick + soil[basin] * (1 - recession)
            if downstream[basin] >= 0:
                flow[day, downstream[basin]] += flow[day, basin]
        flood_days += flow[day, -1] > 6 * n_basins
    return flow, flood_days


def make_args(size):
    days, basins = {"small": (10, 5), "large": (1500, 80)}[size]
    rng = np.random.default_rng(203)
    rain = rng.exponential(3.0, (days, basins)).astype(np.float32)
    season = 8 + 14 * np.sin(np.arange(days) / 58.1)[:, None]
    temperature = (season + rng.normal(0, 3, (days, basins))).astype(np.float32)
    downstream = np.append(
        np.minimum(np.arange(1, basins) + rng.integers(0, 4, basins - 1), basins - 1), -1
    )
    return rain, temperature, rng.uniform(80, 200, basins).astype(np.float32), downstream, 0.97
