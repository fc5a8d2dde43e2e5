"""What one call of a small function costs, through seamjit, through Numba and in plain Python."""

import importlib
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

import seamjit


def blend(x: Any, y: Any, weight: float = 0.25) -> Any:
    return weight * x + (1 - weight) * y


def hypotenuse(x: float, y: float) -> Any:
    return x * x + y * y


def dot(a: Any, b: Any) -> Any:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


def rotate(x: float, y: float) -> tuple[float, float]:
    return 0.6 * x - 0.8 * y, 0.8 * x + 0.6 * y


def difference(a: Any, b: Any) -> Any:
    result = np.empty(len(a))
    for i in range(len(a)):
        result[i] = a[i] - b[i]
    return result


def energy(self: Any, x: float) -> Any:
    return 0.5 * self.stiffness * x * x


def spring(decorate: Callable[..., Any]) -> Any:
    class Spring:
        stiffness: float

        def __init__(self) -> None:
            self.stiffness = 2.0

    if decorate is numba.njit:
        Spring.energy = energy  # type: ignore[attr-defined]
        return importlib.import_module("numba.experimental").jitclass(Spring)()
    Spring.energy = decorate(energy)  # type: ignore[attr-defined]
    return Spring()


numba: Any = importlib.import_module("numba")
CASES = {
    "two floats": (hypotenuse, "f(1.5, 2.5)"),
    "two arrays": (dot, "f(a, b)"),
    "a default": (blend, "f(1.5, 2.5)"),
    "keywords": (blend, "f(1.5, weight=0.5, y=2.5)"),
    "a method": (None, "f.energy(1.5)"),
    "returns a tuple": (rotate, "f(1.5, 2.5)"),
    "returns an array": (difference, "f(a, b)"),
}


def nanoseconds(f: Any, statement: str) -> float:
    """The best time for one call. The first batch warms it up."""
    names = {"f": f, "a": np.ones(8), "b": np.ones(8)}
    count = 2000
    timer = timeit.Timer(statement, timer=time.process_time, globals=names)
    return 1e9 * min(timer.repeat(20, count)) / count


def main() -> None:
    print(f"{'ns a call':20}{'seamjit':>10}{'Numba':>10}{'Python':>10}{'to Numba':>10}")
    for name, (function, statement) in CASES.items():
        ours, theirs, plain = (
            nanoseconds(decorate(function) if function else spring(decorate), statement)
            for decorate in (seamjit.jit, numba.njit, lambda f: f)
        )
        print(f"{name:20}{ours:10.0f}{theirs:10.0f}{plain:10.0f}{ours / theirs:10.2f}")


if __name__ == "__main__":
    main()
