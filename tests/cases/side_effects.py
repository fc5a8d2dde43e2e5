"""Output, warnings, mutation and random draws happen exactly once and in program order."""

import random
import warnings

import numpy as np

from tests.support.observe import attempt


def case_print_order_and_formatting(jit):
    """Prints from the loop, a callee and the caller interleave in order, up to a failure."""

    def report(i):
        print("callee", i, end=" | ")

    @jit
    def run(a):
        total = 0.0
        for i in range(6000):
            total += a[i]
            if i % 1300 == 0:
                report(i)
                print(total, [total], i / 3, i > 0, a[:2], sep=";")

    print("before")
    outcome = attempt(run, np.arange(5500, dtype=np.float32))
    print("after")
    return outcome


def case_fallback_mutates_between_reads(jit):
    """A fallback call that writes to the array separates two reads of the same element."""
    a = np.ones(4)
    hooks = {"poke": lambda: a.fill(7.0)}

    @jit
    def run(x, n):
        change = 0.0
        for i in range(n):
            first = x[0]
            if i == 5000:
                hooks["poke"]()
            change += x[0] - first + x[1]
        return change

    return run(a, 6000), a


case_fallback_mutates_between_reads.native = True


def case_fallback_sees_pending_stores(jit):
    """Element stores are in memory before a fallback call reads the array."""
    cell = np.zeros(1, np.int64)
    log = []

    def snapshot():
        log.append(repr(cell))

    @jit
    def run(out, n):
        for i in range(n):
            out[0] += i
            if i % 2000 == 1999:
                snapshot()
                out[0] = 0

    run(cell, 7000)
    return log, cell


case_fallback_sees_pending_stores.native = True


def case_array_expression_is_not_deferred(jit):
    """An array temporary holds the values from before a later mutation of its input."""

    def wipe(x):
        x.put(range(0, x.size, 2), -1.0)
        return 1.0

    @jit
    def run(a):
        doubled = a * 2
        mixed = (a + 1) * wipe(a) + a
        return doubled + a, mixed

    a = np.arange(20000.0)
    return run(a), a


def case_operand_evaluation_order(jit):
    """Right sides, targets, subscripts and keyword arguments are evaluated in Python's order."""
    log = []

    def note(tag, value):
        log.append(tag)
        return value

    @jit
    def run(a):
        note("target", a)[note("index", 0)] = note("value", 5)
        note("aug target", a)[note("aug index", 1)] += note("aug value", 2)
        ordered = note("low", 1) < note("middle", 0) < note("high", 3)
        return ordered, pow(exp=note("exp", 2), base=note("base", 3))

    a = np.zeros(2)
    return [run(a) for _ in range(200)], a, log


def case_effects_not_replayed_after_overflow(jit):
    """Effects earlier in an iteration are not repeated when its arithmetic overflows a word."""

    @jit
    def run(visits, log, step):
        total = 0
        for i in range(visits.size):
            visits[i] += 1
            log.append(i)
            total += step
            visits[i] += 10
        return total

    visits, log = np.zeros(6000, np.int64), []
    return run(visits, log, 2**63 // 5000), visits, log


case_effects_not_replayed_after_overflow.native = True


def case_errstate_is_honoured(jit):
    """np.errstate set by the caller decides whether an array operation warns or raises."""

    @jit
    def ratio(a, b):
        return a / b + 1.0

    a, b = np.ones(20000), np.ones(20000)
    seen = [ratio(a, b)]
    b[15000] = 0.0
    for mode in ("warn", "ignore", "raise"):
        with np.errstate(divide=mode):
            seen.append(attempt(ratio, a, b))
    return seen


case_errstate_is_honoured.native = True


def case_warning_turned_into_error(jit):
    """With warnings as errors, a scalar overflow stops the loop before that element's store."""

    @jit
    def square(a, out):
        for i in range(a.size):
            out[i] = a[i] * a[i]

    a, out = np.arange(8000.0), np.zeros(8000)
    a[6000] = 1e200
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return attempt(square, a, out), out


case_warning_turned_into_error.native = True


def case_random_streams_are_shared(jit):
    """random and np.random draw from the same streams inside and outside the function."""

    @jit
    def walk(n):
        x = 0.0
        for _ in range(n):
            x += random.random() - np.random.rand()
        return x

    saved = random.getstate(), np.random.get_state()
    try:
        seen = []
        for _ in range(2):
            random.seed(11)
            np.random.seed(12)
            seen.append((walk(5000), random.random(), np.random.rand()))
        return seen
    finally:
        random.setstate(saved[0])
        np.random.set_state(saved[1])
