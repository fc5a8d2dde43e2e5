"""Times `vectorize` and `low_level_callable` against Numba's `vectorize` and `cfunc`."""

import importlib
import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import LowLevelCallable, integrate, ndimage  # type: ignore[import-untyped]

import seamjit

numba: Any = importlib.import_module("numba")
types = numba.types
# A name, then the call with seamjit and with Numba.
Case = tuple[Any, ...]


def blend(x: Any, y: Any) -> Any:
    return 0.25 * x + y * y


def softened(x: Any, y: Any) -> Any:
    if x < 0.5:
        return 0
    return math.exp(-x) * y


def collatz(n: Any) -> int:
    steps = 0
    while n > 1:
        n = 3 * n + 1 if n % 2 else n // 2
        steps += 1
    return steps


def smooth(row: Any, weight: Any, out: Any) -> None:
    level = row[0]
    for i in range(len(row)):
        level += weight * (row[i] - level)
        out[i] = level


def wave(x: float) -> float:
    return math.exp(-x / 50) * math.sin(x * x)


def spread(window: Any) -> Any:
    low = high = window[0]
    for value in window:
        low = min(low, value)
        high = max(high, value)
    return high - low


def ufunc_cases() -> Iterator[Case]:
    random = np.random.default_rng(0)
    for function in (blend, softened):
        both = seamjit.vectorize(function), numba.vectorize(function)
        yield f"{function.__name__}, scalars", *(partial(f, 0.7, 0.2) for f in both)
        for size in (10, 10_000, 1_000_000):
            x, y = random.random((2, size))
            yield f"{function.__name__}, {size}", *(partial(f, x, y) for f in both)
        column, row = random.random((1000, 1)), random.random(1000)
        yield f"{function.__name__}, broadcast", *(partial(f, column, row) for f in both)
        for size in (10, 1_000_000):
            x, y, out = random.random((3, size))
            yield f"{function.__name__}, out=, {size}", *(partial(f, x, y, out=out) for f in both)
    both = seamjit.vectorize(collatz), numba.vectorize(collatz)
    yield "collatz, 10000", *(partial(f, np.arange(10_000)) for f in both)
    both = (
        seamjit.vectorize(smooth, signature="(n),()->(n)"),
        numba.guvectorize(["f8[:], f8, f8[:]"], "(n),()->(n)")(smooth),
    )
    for shape in ((2, 5), (1000, 1000)):
        yield f"smooth, {shape}", *(partial(f, random.random(shape), 0.1) for f in both)


def callback_cases() -> Iterator[Case]:
    both = seamjit.low_level_callable(wave), LowLevelCallable(numba.cfunc("f8(f8)")(wave).ctypes)
    for end in (1, 60):
        yield f"quad to {end}", *(partial(integrate.quad, f, 0, end, limit=5000) for f in both)

    inner = numba.njit(spread)
    doubles = types.CPointer(types.float64)

    def filtered(values: Any, count: int, result: Any, data: Any) -> int:
        result[0] = inner(numba.carray(values, count))
        return 1

    compiled = numba.cfunc(types.intc(doubles, types.intp, doubles, types.voidptr))(filtered)
    both = seamjit.low_level_callable(spread, "generic_filter"), LowLevelCallable(compiled.ctypes)
    for side in (4, 300):
        image = np.random.default_rng(0).random((side, side))
        yield (
            f"generic_filter, {side}",
            *(partial(ndimage.generic_filter, image, f, 3) for f in both),
        )


def seconds(call: Callable[[], Any]) -> float:
    """The best time for one call. The first batches warm it up."""
    best, count = math.inf, 1
    for _ in range(12):
        start = time.process_time()
        for _ in range(count):
            call()
        best = min(best, max(time.process_time() - start, 1e-7) / count)
        count = max(1, min(count * 10, int(0.005 / best)))
    return best


def main() -> None:
    print(f"{'µs a call':28}{'seamjit':>12}{'Numba':>12}{'ratio':>8}")
    for name, ours, theirs in (*ufunc_cases(), *callback_cases()):
        mine, other = seconds(ours), seconds(theirs)
        print(f"{name:28}{mine * 1e6:12.2f}{other * 1e6:12.2f}{mine / other:8.2f}")


if __name__ == "__main__":
    main()
