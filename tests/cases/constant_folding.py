"""Evaluating something early must never be observable."""

import itertools
import math
import types

import numpy as np

from tests.support.observe import after_warmup, attempt

SETTINGS = types.SimpleNamespace(debug=False, rate=0.5)
LIMITS = (1, [10])


def case_constant_error_in_dead_branch(jit):
    """1 / 0 and friends raise only when reached, and warn only when reached."""

    @jit
    def run(n, trigger):
        total = 0.0
        for i in range(n):
            if i == trigger:
                total += 1 / 0
            if i == trigger + 10000:
                total += math.log(0.0)
            if i == trigger + 20000:
                total += np.float64(1.0) / 0.0
            total += 1.0
        return total

    return [attempt(run, 6000, trigger) for trigger in (-1, 5500, -4500, -14500)]


case_constant_error_in_dead_branch.native = True


def case_invariant_not_hoisted_past_guard(jit):
    """A loop-invariant division raises after the first store, and not at all in an empty loop."""

    @jit
    def fill(out, n, a, b):
        for i in range(n):
            out[i] = -1
            out[i] += a // b
        return n

    out = np.zeros(6000, np.int64)
    return fill(out, 6000, 9, 2), fill(out, 0, 9, 0), attempt(fill, out, 6000, 9, 0), out


case_invariant_not_hoisted_past_guard.native = True


def case_mutable_results_are_fresh(jit):
    """Lists, dicts and arrays built from constants are new objects on every call."""

    @jit
    def make():
        return [1, 2] + [3], {"k": []}, np.zeros(3), np.arange(3) * 2

    made = []
    for k in range(205):
        items, table, zeros, evens = make()
        items.append(k)
        table["k"].append(k)
        zeros[0] += k
        evens += 1
        made.append((items, table, zeros, evens))
    return made[0], made[-2:], np.shares_memory(made[-1][2], made[-2][2])


def case_impure_call_with_constant_arguments(jit):
    """Identical calls with constant arguments are neither merged, hoisted nor dropped."""
    ticket = itertools.count()

    def draw(scale):
        return next(ticket) * scale

    @jit
    def run(n):
        total = 0
        for _ in range(n):
            total += draw(2) - draw(2) + 0 * draw(1)
        return total

    return run(5000), next(ticket)


def case_monkeypatched_math_sqrt(jit):
    """Replacing math.sqrt after warm-up changes even calls with constant arguments."""

    @jit
    def run(n):
        total = 0.0
        for i in range(n):
            total += math.sqrt(i) + math.sqrt(4.0)
        return total

    seen = [run(6000)]
    original = math.sqrt
    math.sqrt = lambda x: original(x) + 1.0
    try:
        seen.append(run(6000))
    finally:
        math.sqrt = original
    return seen + [run(6000)]


case_monkeypatched_math_sqrt.native = True


def case_settings_are_not_constants(jit):
    """Attributes of a global object and a list inside a global tuple are read live."""

    @jit
    def step(x):
        if SETTINGS.debug:
            print("step", x)
        return min(x * SETTINGS.rate, LIMITS[1][0])

    seen = [step(k) for k in range(200)]
    SETTINGS.debug = True
    seen.append(step(50))
    SETTINGS.rate = 2
    LIMITS[1][0] = 1000
    return seen + [step(50)]


def case_equal_arguments_are_not_interchangeable(jit):
    """Specialising on an argument's value does not confuse 0, 0.0, -0.0 and False."""

    @jit
    def echo(x, pair):
        return x, x * 3, pair[0] * 3

    zeros = [0, -0.0, False, np.float32(0), 0j]
    return after_warmup(echo, (0.0, (0.0,)), *[(z, (z,)) for z in zeros])
