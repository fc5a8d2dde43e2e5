"""Many threads call, compile and invalidate the same functions: python -m tests.soak

Every answer is checked against plain Python's, and memory must not grow after the warm-up.
"""

import argparse
import collections
import contextlib
import ctypes
import gc
import math
import os
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import seamjit
from tests.support.checks import warmup

MOST_GROWTH = 5 * 2**20

SCALE = 2.0
WEIGHTS = np.arange(8.0)


def step(x):
    return x + 1


def other_step(x):
    return 1 + x


STEP = step


class Point:
    def __init__(self, x, y):
        self.x = x
        self.y = y

    def moved(self, by):
        return Point(self.x + by, self.y - by)


def invalidate(rng):
    """Change something that machine code assumes, in a way that changes no answer."""
    global SCALE, STEP, WEIGHTS
    match rng.randrange(6):
        case 0:
            SCALE = rng.choice([2, float("2")])
        case 1:
            STEP = rng.choice([step, other_step])
        case 2:
            step.__code__, other_step.__code__ = other_step.__code__, step.__code__
        case 3:
            WEIGHTS = rng.choice([np.arange(8.0), np.repeat(np.arange(8.0), 2)[::2]])
        case 4:
            Point.moved = lambda self, by: Point(by + self.x, self.y - by)
        case 5:
            seamjit.set_num_threads(rng.randint(1, 4))


def series(n, divisor):
    total = 0.0
    for i in range(n):
        total += math.sqrt(STEP(i)) * SCALE / (i - divisor)
    return total


def grows(n, x):
    for i in range(n):
        x = x * 3 + i if i % 64 == 0 else x ^ i
    return x


def paths(n):
    return 1 if n < 2 else STEP(paths(n - 1)) + paths(n - 2)


def gather(a, indices):
    total = 0
    for i in indices:
        total += a[i] * WEIGHTS[i % 8]
    return total


def smooth(a, rounds):
    for _ in range(rounds):
        a = a.copy()
        a[1:-1] = (a[:-2] + a[2:]) / SCALE
    return a, a.max()


def rows(a, divisors):
    out = np.empty(len(a))
    for i in range(len(a)):
        x = float(a[i])
        for k in range(40):
            x = math.sin(x) + k / int(divisors[i])
        out[i] = x
    return out


def walk(moves):
    point = Point(0.0, 0.0)
    seen = {}
    trail = []
    for move in moves:
        try:
            point = point.moved(10 // move)
        except ZeroDivisionError:
            trail.append(f"stuck at {point.x}")
        seen[move] = seen.get(move, 0) + 1
    return point.x, point.y, seen, trail


def calls_back(n, callback):
    total = 0
    for i in range(n):
        total += callback(i) * float(SCALE)
    return total


def numbers(rng, count):
    dtype = rng.choice(["f8", "f8", "f8", "f4", "i8"])
    return (np.arange(count) % rng.randint(2, 99)).astype(dtype)


def reenters(rng, functions):
    def callback(i):
        if i % 100 == 99:
            invalidate(rng)
            return functions[calls_back](3, abs)
        return i if i < 280 else None

    return callback


# For each function, what makes its arguments. Some lead to exits, and some to exceptions.
CASES = {
    series: lambda rng, _: (rng.choice([5, 300, 3000]), rng.choice([-1, -1, -0.5, 250])),
    grows: lambda rng, _: (rng.choice([100, 2000, 5000]), rng.choice([1, 7, True, 1.5])),
    paths: lambda rng, _: (rng.choice([3, 10, 12.0]),),
    gather: lambda rng, _: (numbers(rng, 500), np.arange(rng.choice([400, 500, 501]))),
    smooth: lambda rng, _: (numbers(rng, rng.choice([0, 50, 5000, 400_000])), 3),
    rows: lambda rng, _: (numbers(rng, 300), np.arange(300) - rng.choice([-1, -1, 280])),
    walk: lambda rng, _: ([rng.randrange(9) for _ in range(200)] + rng.choice([[], [2.5], [""]]),),
    calls_back: lambda rng, functions: (rng.choice([150, 300]), reenters(rng, functions)),
}


def outcome(function, arguments):
    def exactly(value):
        if isinstance(value, tuple):
            return tuple(map(exactly, value))
        if isinstance(value, np.ndarray):
            return value.dtype, value.shape, value.tobytes()
        return type(value), value

    try:
        return exactly(function(*arguments))
    except (ArithmeticError, IndexError, TypeError, ValueError) as error:
        return type(error), str(error)


@contextlib.contextmanager
def frequent_switches():
    interval, threads = sys.getswitchinterval(), seamjit.get_num_threads()
    sys.setswitchinterval(1e-4)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        seamjit.set_num_threads(threads)


def soak(seconds, threads, seed=0, least_calls=0):
    """Return counts of what happened. A wrong answer is an AssertionError."""
    functions = {plain: seamjit.jit(plain, cache=False) for plain in CASES}
    counts = collections.Counter()
    counting = threading.Lock()
    failed = threading.Event()
    deadline = time.monotonic() + seconds

    def count(jitted):
        stats = jitted.stats()
        for name in ("calls", "compilations", "native_entries", "exits"):
            counts[name] += getattr(stats, name)

    def work(number):
        rng = random.Random(f"{seed} {number}")
        calls = 0
        while (time.monotonic() < deadline or calls < least_calls) and not failed.is_set():
            calls += 1
            plain = rng.choice(list(CASES))
            arguments = CASES[plain](rng, functions)
            got, wanted = outcome(functions[plain], arguments), outcome(plain, arguments)
            if got != wanted:
                failed.set()
                raise AssertionError(
                    f"{plain.__name__}{arguments}: {got!r:.300} != {wanted!r:.300}"
                )
            if rng.randrange(10) == 0:
                invalidate(rng)
            with counting:
                counts["exceptions"] += got[0] in (ZeroDivisionError, IndexError, TypeError)
                # Others may still be running the one that is dropped.
                if rng.randrange(200) == 0:
                    count(functions[plain])
                    functions[plain] = seamjit.jit(plain, cache=False)

    with warmup(2000), frequent_switches(), ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, range(threads)))
    for jitted in functions.values():
        count(jitted)
    return counts


def resident_bytes():
    gc.collect()
    # What malloc keeps for reuse, in an arena for each thread, is no leak.
    ctypes.CDLL(None).malloc_trim(0)
    with open("/proc/self/statm") as numbers:
        _, resident, from_files, *_ = map(int, numbers.read().split())
    # Nor are the pages of LLVM's own code, which are read in as they are first used.
    return (resident - from_files) * os.sysconf("SC_PAGE_SIZE")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="a quarter is the warm-up")
    parser.add_argument("--threads", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    counts = soak(options.seconds / 4, options.threads, options.seed)
    before = resident_bytes()
    counts += soak(options.seconds * 3 / 4, options.threads, options.seed + 1)
    growth = resident_bytes() - before
    print(", ".join(f"{count} {name.replace('_', ' ')}" for name, count in counts.items()))
    print(f"no wrong answer; memory grew by {growth / 2**20:.1f} MB after the warm-up")
    sys.exit("that is too much" if growth >= MOST_GROWTH else 0)


if __name__ == "__main__":
    main()
