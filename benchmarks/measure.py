"""Times one workload's `kernel` under each engine, in turns, and checks what it gives."""

import importlib
import importlib.util
import math
import random
import signal
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn
from unittest.mock import patch

import numpy as np

from benchmarks.peers import PEERS
from seamjit.testing._compare import difference

ROUNDS = 5
TURN_SECONDS = 0.25  # Outlasts the spinning of the previous engine's BLAS threads.
UNSEEN_SEEDS = (1000, 2000, 3000)
FIRST_CALL_SECONDS = 15  # JAX unrolls Python's loops, which can take hours.


@dataclass
class Timing:
    """Seconds for the first call and for the best later one, unless there was a failure."""

    first: float = math.inf
    warm: float = math.inf
    failure: str | None = None


Timings = dict[str, Timing]  # By engine. "python" is always there.


def load(path: Path, engine: str) -> ModuleType:
    """Import a workload afresh. seamjit gets `kernel` alone."""
    spec = importlib.util.spec_from_file_location(f"workload_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    names = vars(module)
    if engine == "seamjit":
        names["kernel"] = importlib.import_module("seamjit").jit(module.kernel)
    elif engine in PEERS:
        PEERS[engine](module)
    return module


def make_args(module: ModuleType, size: str, seed_shift: int) -> Any:
    if not seed_shift:
        return module.make_args(size)
    numpy_rng, python_rng = np.random.default_rng, random.Random
    with (
        patch("numpy.random.default_rng", lambda seed: numpy_rng(seed + seed_shift)),
        patch("random.Random", lambda seed: python_rng(seed + seed_shift)),
    ):
        return module.make_args(size)


def call(module: ModuleType, size: str, calls: int, seed_shift: int = 0) -> tuple[float, Any]:
    """The seconds for one call, and the last call's result and arguments, which it may change."""
    batch = [make_args(module, size, seed_shift and seed_shift + i) for i in range(calls)]
    kernel = module.kernel
    start = time.perf_counter()
    for args in batch:
        result = kernel(*args)
    return (time.perf_counter() - start) / calls, (result, batch[-1])


@contextmanager
def cpu_time_limit(seconds: float) -> Iterator[None]:
    def give_up(*_: object) -> NoReturn:
        raise TimeoutError

    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def measure(path: Path, engines: list[str], size: str) -> Timings:
    warnings.simplefilter("ignore")
    calls = 50 if size == "small" else 1
    plain = load(path, "python")
    first, expected = call(plain, size, 1)
    timings = {"python": Timing(first)}
    running = {"python": plain}

    def check(engine: str, want: Any, got: Any) -> None:
        # No peer promises Python's types.
        if found := difference(want, got, getattr(plain, "RTOL", 1e-9), engine == "seamjit"):
            timings[engine].failure = f"wrong: {found}"
            del running[engine]

    # seamjit goes first, or Numba would pay for loading LLVM on its behalf.
    for engine in sorted(engines, key=lambda name: name != "seamjit"):
        try:
            module = load(path, engine)
            with cpu_time_limit(FIRST_CALL_SECONDS):
                first, got = call(module, size, 1)
        except Exception as error:
            timings[engine] = Timing(failure=f"refused: {type(error).__name__}")
            continue
        timings[engine], running[engine] = Timing(first), module
        check(engine, expected, got)

    for _ in range(ROUNDS):
        for engine, module in list(running.items()):
            end = time.perf_counter() + TURN_SECONDS
            while time.perf_counter() < end:
                seconds, got = call(module, size, calls)
                timings[engine].warm = min(timings[engine].warm, seconds)
            check(engine, expected, got)

    for shift in UNSEEN_SEEDS:
        if "seamjit" in running:
            want = call(plain, size, 1, shift)[1]
            check("seamjit", want, call(running["seamjit"], size, 1, shift)[1])
    return timings
