"""A hot plate cools in air. The loop is ordinary Python: it logs, and it calls a library."""

import logging
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import seamjit

log = logging.getLogger("plate")

Grid = NDArray[np.float64]
AIR = 20.0


def heat_loss(temperature: float) -> float:
    excess = temperature - AIR
    return 1e-4 * excess * (1.0 + 0.01 * abs(excess))


def cool(plate: Grid, steps: int) -> Grid:
    rows, columns = plate.shape
    now, later = plate.copy(), plate.copy()
    for step in range(steps):
        for i in range(1, rows - 1):
            for j in range(1, columns - 1):
                around = now[i - 1, j] + now[i + 1, j] + now[i, j - 1] + now[i, j + 1]
                later[i, j] = now[i, j] + 0.2 * (around - 4.0 * now[i, j]) - heat_loss(now[i, j])
        now, later = later, now
        if step % 100 == 0:
            log.info("  step %3d: median %.1f C", step, statistics.median(now[rows // 2]))
    return now


def timed(label: str, function: Callable[[Grid, int], Grid], plate: Grid) -> tuple[Grid, float]:
    print(label)
    start = time.perf_counter()
    result = function(plate, 300)
    seconds = time.perf_counter() - start
    print(f"  {seconds * 1e3:.1f} ms")
    return result, seconds


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s", stream=sys.stdout)
    plate = np.full((100, 100), AIR)
    plate[20:80, 20:80] = 400.0
    jitted = seamjit.jit(cool)

    expected, plain = timed("Plain Python", cool, plate)
    first_result, first = timed("seamjit, first call (compiles)", jitted, plate)
    second_result, second = timed("seamjit, second call", jitted, plate)

    if not (np.array_equal(first_result, expected) and np.array_equal(second_result, expected)):
        sys.exit("The answers differ.")
    print("The answers are identical.")
    print(f"Speed-up: {plain / second:.0f}x ({plain / first:.0f}x on the first call).")


if __name__ == "__main__":
    main()
