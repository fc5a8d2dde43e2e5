"""D2Q9 lattice Boltzmann flow in float32, with periodic streaming."""

import numpy as np

RTOL = 1e-4
CX = np.array([0, 1, 0, -1, 0, 1, -1, -1, 1])
CY = np.array([0, 0, 1, 0, -1, 1, 1, -1, -1])
W = np.array([4 / 9] + [1 / 9] * 4 + [1 / 36] * 4, dtype=np.float32)


def kernel(f, omega, steps):
    nx, ny, _ = f.shape
    g = np.empty_like(f)
    for _ in range(steps):
        for x in range(nx):
            for y in range(ny):
                rho = ux = uy = 0.0
                for q in range(9):
                    rho += f[x, y, q]
                    ux += CX[q] * f[x, y, q]
                    uy += CY[q] * f[x, y, q]
                ux /= rho
                uy /= rho
                for q in range(9):
                    cu = 3 * (CX[q] * ux + CY[q] * uy)
                    feq = W[q] * rho * (1 + cu + 0.5 * cu * cu - 1.5 * (ux * ux + uy * uy))
                    g[(x + CX[q]) % nx, (y + CY[q]) % ny, q] = f[x, y, q] + omega * (
                        feq - f[x, y, q]
                    )
        f, g = g, f
    return f


def make_args(size):
    n = {"small": 3, "large": 32}[size]
    return (W * np.random.default_rng(1).uniform(0.9, 1.1, (n, n, 9))).astype(np.float32), 1.2, 4
