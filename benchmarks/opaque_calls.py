"""What a call that stays in CPython costs from a native loop, against the same call in CPython.

Each figure is the time of a loop with the call, less that of the same loop without it.
Run it as `python -m benchmarks.opaque_calls`.
"""

import colorsys
import math
import operator
import threading
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import seamjit

Vector = NDArray[np.float64]

PASSES = 50_000
REPEATS = 15
ALLOWED_NS = 40

SCALE = 0.5
WEIGHTS = np.linspace(0, 1, PASSES)


def no_call(a: Vector, b: Vector, out: Vector) -> None:
    for i in range(len(a)):
        x = a[i] * SCALE + b[i] * WEIGHTS[i]
        out[i] = x


def c_function(a: Vector, b: Vector, out: Vector) -> None:
    for i in range(len(a)):
        x = a[i] * SCALE + b[i] * WEIGHTS[i]
        operator.is_(x, i)
        out[i] = x


def c_function_with_keywords(a: Vector, b: Vector, out: Vector) -> None:
    for i in range(len(a)):
        x = a[i] * SCALE + b[i] * WEIGHTS[i]
        math.isclose(x, 0.5, rel_tol=0.1)
        out[i] = x


def c_method(a: Vector, b: Vector, out: Vector) -> None:
    lock = threading.Lock()
    for i in range(len(a)):
        x = a[i] * SCALE + b[i] * WEIGHTS[i]
        lock.locked()
        out[i] = x


def python_function(a: Vector, b: Vector, out: Vector) -> None:
    for i in range(len(a)):
        x = a[i] * SCALE + b[i] * WEIGHTS[i]
        colorsys.hsv_to_rgb(x, 0.0, x)
        out[i] = x


def python_function_with_keywords(a: Vector, b: Vector, out: Vector) -> None:
    for i in range(len(a)):
        x = a[i] * SCALE + b[i] * WEIGHTS[i]
        colorsys.hsv_to_rgb(x, s=0.0, v=x)
        out[i] = x


def record(x: float, i: int) -> float:
    operator.is_(x, i)
    return x


def unrecorded(x: float, i: int) -> float:
    return x


def helper_with_no_call(a: Vector, b: Vector, out: Vector) -> None:
    for i in range(len(a)):
        out[i] = unrecorded(a[i] * SCALE + b[i] * WEIGHTS[i], i)


def from_a_helper(a: Vector, b: Vector, out: Vector) -> None:
    for i in range(len(a)):
        out[i] = record(a[i] * SCALE + b[i] * WEIGHTS[i], i)


CASES = {
    c_function: no_call,
    c_function_with_keywords: no_call,
    c_method: no_call,
    python_function: no_call,
    python_function_with_keywords: no_call,
    from_a_helper: helper_with_no_call,
}


def ns_per_pass(function: Callable[[Vector, Vector, Vector], None]) -> float:
    arguments = np.ones(PASSES), np.ones(PASSES), np.empty(PASSES)

    def once() -> float:
        start = time.process_time()
        function(*arguments)
        return time.process_time() - start

    return min(once() for _ in range(REPEATS)) / PASSES * 1e9


def main() -> bool:
    print(f"{'ns a call':32}{'CPython':>9}{'seamjit':>9}{'extra':>9}")
    extras = []
    for case, baseline in CASES.items():
        plain = ns_per_pass(case) - ns_per_pass(baseline)
        jitted = ns_per_pass(seamjit.jit(case)) - ns_per_pass(seamjit.jit(baseline))
        extras.append(jitted - plain)
        print(f"{case.__name__:32}{plain:9.0f}{jitted:9.0f}{extras[-1]:9.0f}")
    return max(extras) > ALLOWED_NS


if __name__ == "__main__":
    raise SystemExit(main())
