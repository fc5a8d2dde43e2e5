"""How long a native loop keeps Ctrl-C, and other threads, waiting: python -m benchmarks.interrupts

Each loop runs for ever. A timer's signal raises KeyboardInterrupt in it, as Ctrl-C does.
"""

import argparse
import hashlib
import math
import random
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import seamjit

LIMIT_SECONDS = 0.1
FOREVER = 2**60


def scalar(n: int) -> float:
    x = 0.0
    for i in range(n):
        x = x * 0.5 + i
    return x


def vectorised(n: int, a: Any) -> None:
    for _ in range(n):
        for i in range(len(a)):
            a[i] = a[i] * 0.5 + 1.0


def interchanged(n: int, a: Any) -> None:
    for _ in range(n):
        for j in range(a.shape[1]):
            for i in range(a.shape[0]):
                a[i, j] = a[i, j] * 0.5 + 1.0


def threaded(n: int, a: Any) -> None:
    for _ in range(n):
        for i in range(len(a)):
            x = 1.5
            for _ in range(200):
                x = math.gamma(x + 1.0)
            a[i] = x


def slow_math(n: int, trips: int) -> float:
    x = 1.5
    for _ in range(n):
        for _ in range(trips):
            x = math.gamma(math.tan(x) % 1.0 + 1.5)
    return x


def modular_powers(n: int) -> int:
    x = 3
    for i in range(n):
        x = pow(x + i, 2305843009213693949, 2305843009213693951)
    return x


def cache_misses(n: int, links: Any) -> Any:
    at = links[0]
    for _ in range(n):
        for _ in range(len(links) // 2):
            at = links[at]
    return at


def long_formula(x: float) -> float:
    x = math.sqrt(1.0 + x / (2.0 + x / (3.0 + x / (4.0 + x / (5.0 + x / (6.0 + x))))))
    return math.sqrt(1.0 + x / (2.0 + x / (3.0 + x / (4.0 + x / (5.0 + x / (6.0 + x))))))


def inlined_helpers(n: int) -> float:
    x = 1.0
    for _ in range(n):
        x = long_formula(long_formula(long_formula(x)))
    return x


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def recursion(n: int) -> int:
    return fibonacci(80 if n == FOREVER else 10)


def fused_kernels(n: int, a: Any) -> Any:
    for _ in range(n):
        a = np.sin(a) ** 1.5 + 1.0
    return a


def small_kernels(n: int, a: Any) -> Any:
    for _ in range(n):
        for _ in range(len(a) * 100_000):
            a = a * 0.5 + a.max() * 0.1
    return a


def products(n: int, a: Any) -> Any:
    total = 0.0
    for _ in range(n):
        total += (a @ a)[0, 0]
    return total


def array_sorts(n: int, a: Any) -> Any:
    total = 0.0
    for _ in range(n):
        total += np.sort(a)[0]
    return total


def list_scans(n: int, items: list[int]) -> int:
    found = 0
    for i in range(n):
        if -i in items:
            found += 1
    return found


def list_shifts(n: int, items: list[int]) -> None:
    for i in range(n):
        items.insert(0, i)
        items.pop(0)


def string_scans(n: int, text: str) -> int:
    found = 0
    for _ in range(n):
        found += len(text.replace("ab", "c"))
    return found


def big_integers(n: int, big: int) -> int:
    odd = 0
    for i in range(n):
        if (big + i) * big > big:
            odd += 1
    return odd


def c_calls(n: int, data: bytes) -> int:
    total = 0
    for i in range(n):
        hashlib.md5(data)
        total += i
    return total


def random_draws(n: int, rng: Any) -> float:
    total = 0.0
    for _ in range(n):
        total += rng.gamma(0.3) + rng.binomial(1000, 0.02)
    return total


def one_cycle(length: int) -> Any:
    # A linear congruence with full period, for a power of two.
    return (np.arange(length) * 1664525 + 1013904223) % length


# Each loop, with what makes its arguments after the number of passes.
LOOPS: dict[Callable[..., object], Callable[[], tuple[object, ...]]] = {
    scalar: tuple,
    vectorised: lambda: (np.ones(100_000),),
    interchanged: lambda: (np.ones((300, 300)),),
    threaded: lambda: (np.ones(20_000),),
    slow_math: lambda: (3_000_000,),
    modular_powers: tuple,
    cache_misses: lambda: (one_cycle(2**23),),
    inlined_helpers: tuple,
    recursion: tuple,
    fused_kernels: lambda: (np.ones(20_000),),
    small_kernels: lambda: (np.ones(20),),
    products: lambda: (np.ones((100, 100)),),
    array_sorts: lambda: (np.random.default_rng(0).random(20_000),),
    list_scans: lambda: (list(range(20_000)),),
    list_shifts: lambda: (list(range(100_000)),),
    string_scans: lambda: ("ab" * 5_000,),
    big_integers: lambda: (7**5_000,),
    c_calls: lambda: (bytes(2_000),),
    random_draws: lambda: (np.random.default_rng(0),),
}


def interrupt(call: Callable[[], object], after: float) -> None:
    """Run `call` until a signal stops it."""
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, after)
        call()
    except KeyboardInterrupt:
        return
    finally:
        signal.signal(signal.SIGALRM, previous)
    raise AssertionError("the loop ended by itself")


def longest_wait(call: Callable[[], object], seconds: float) -> float:
    """Return the most processor time that `call` took between two runs of a signal handler.

    Time that the machine gives to other programs is left out.
    """
    moments = [time.thread_time()]

    def note(*_: object) -> None:
        moments.append(time.thread_time())
        if moments[-1] - moments[0] > seconds:
            raise KeyboardInterrupt
        signal.setitimer(signal.ITIMER_REAL, random.uniform(0.001, 0.002))

    signal.signal(signal.SIGALRM, note)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.001)
        call()
    except KeyboardInterrupt:
        pass
    return float(np.diff(moments).max())


def longest_starvation(call: Callable[[], object], seconds: float) -> float:
    """Return the most processor time that `call` took between two turns of another thread."""
    clock = time.pthread_getcpuclockid(threading.get_ident())
    moments = [time.clock_gettime(clock)]
    done = threading.Event()

    def take_turns() -> None:
        while not done.wait(0.001):
            moments.append(time.clock_gettime(clock))

    other = threading.Thread(target=take_turns)
    other.start()
    interrupt(call, seconds)
    done.set()
    other.join()
    return float(np.diff([*moments, time.clock_gettime(clock)]).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these loops")
    parser.add_argument("--seconds", type=float, default=0.5, help="of each measurement")
    options = parser.parse_args()
    print(f"{'longest wait, ms':18}{'Ctrl-C':>8}{'a thread':>10}")
    worst = 0.0
    for loop, make_arguments in LOOPS.items():
        if options.names and loop.__name__ not in options.names:
            continue
        jitted, arguments = seamjit.jit(loop), make_arguments()

        def call(jitted: Any = jitted, arguments: tuple[object, ...] = arguments) -> None:
            jitted(FOREVER, *arguments)

        # Compiling is not what is measured.
        compilations = -1
        while compilations != jitted.stats().compilations:
            compilations = jitted.stats().compilations
            longest_wait(call, options.seconds)
        waits = longest_wait(call, options.seconds), longest_starvation(call, options.seconds)
        print(f"{loop.__name__:18}{waits[0] * 1e3:8.0f}{waits[1] * 1e3:10.0f}", flush=True)
        worst = max(worst, *waits)
    sys.exit(worst > LIMIT_SECONDS)


if __name__ == "__main__":
    main()
