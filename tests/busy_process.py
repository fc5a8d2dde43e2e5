"""Forks, or exits, while daemon threads compile and run: python -m tests.busy_process fork|exit"""

import os
import signal
import sys
import threading
import time
import warnings

import numpy as np

import seamjit
from benchmarks import interrupts


def calls_python(n, items):
    for _ in range(n):
        items[:] = [[], time.sleep(0)]


def compile_for_ever():
    while True:
        seamjit.jit(interrupts.slow_math)(3, 3)


def in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def keep_busy(loop, *arguments):
    jitted = seamjit.jit(loop)
    jitted(3, *arguments)
    in_background(jitted, interrupts.FOREVER, *arguments)


def check_in_child(jitted, *arguments):
    """A child gets the right answer from machine code."""
    if (child := os.fork()) == 0:
        signal.alarm(100)
        for _ in range(3):
            is_right = np.array_equal(jitted(*arguments), jitted.__wrapped__(*arguments))
        os._exit(0 if is_right and jitted.stats().compilations else 1)
    assert os.waitpid(child, 0)[1] == 0


def doubled(a):
    return a * 2.0 + 1.0


def fork():
    warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
    first = seamjit.jit(interrupts.scalar)
    in_background(first, 100)
    # The first compile of a process starts with a long import.
    while "llvmlite" not in sys.modules:
        time.sleep(0.001)
    check_in_child(first, 100)
    keep_busy(interrupts.fused_kernels, np.ones(400_000))
    check_in_child(seamjit.jit(doubled), np.ones(400_000))


class SlowToDie:
    """Gives the threads time to ask for the GIL while the interpreter is being finalised."""

    def __del__(self, sleep=time.sleep):
        sleep(0.1)


def leave():
    keep_busy(calls_python, [])
    keep_busy(interrupts.products, np.ones((400, 400)))
    keep_busy(interrupts.fused_kernels, np.ones(400_000))
    keep_busy(interrupts.threaded, np.ones(200))
    keep_busy(interrupts.scalar)
    in_background(compile_for_ever)
    time.sleep(0.1)
    sys.modules["slow_to_die"] = SlowToDie()


if __name__ == "__main__":
    seamjit.set_num_threads(2)
    {"fork": fork, "exit": leave}[sys.argv[1]]()
    print("ok")
