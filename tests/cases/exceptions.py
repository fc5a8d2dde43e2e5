"""Exceptions keep their type, message, chain and position among the side effects."""

import traceback

import numpy as np

from tests.support.observe import after_warmup, attempt


def case_validation_arm_still_raises(jit):
    """An `if cond: raise` arm never taken during warm-up raises with its formatted message."""

    @jit
    def scale(values, out):
        for i in range(values.size):
            if values[i] < 0:
                raise ValueError(f"item {i} is negative: {values[i]!r} ({values[i]:.3f})")
            out[i] = values[i] * 2

    values = np.arange(8000.0)
    scale(values, np.zeros(8000))
    values[6000] = -0.125
    out = np.zeros(8000)
    return attempt(scale, values, out), out


case_validation_arm_still_raises.native = True


def case_check_implies_nothing_about_nan(jit):
    """Passing `if x < 0: raise` does not mean that x >= 0 afterwards."""

    @jit
    def checked(x):
        if x < 0:
            raise ValueError("negative")
        if x >= 0:
            return "ordered"
        return "unordered"

    return after_warmup(checked, (1.0,), (float("nan"),), (-1.0,), (-0.0,))


def case_callee_used_only_for_its_check(jit):
    """A callee whose result is unused still runs its raise and assert statements."""

    def validate(k, limit):
        assert k != limit, ("hit", k)
        if k > 5800:
            raise OverflowError

    @jit
    def run(n, limit):
        total = 0
        for k in range(n):
            validate(k, limit)
            total += k
        return total

    return run(5500, -1), attempt(run, 5500, 5200), attempt(run, 6000, -1)


case_callee_used_only_for_its_check.native = True


def case_unused_result_still_raises(jit):
    """A division or subscript whose value is never used still raises."""

    @jit
    def run(a, n, pole):
        for i in range(n):
            _ = a[i]
            _ = 1 // (i - pole)
        return n

    a = np.zeros(6000)
    return run(a, 6000, -1), attempt(run, a, 6001, -1), attempt(run, a, 6000, 5000)


case_unused_result_still_raises.native = True


def case_handler_sees_current_locals(jit):
    """A handler inside a hot loop sees the assignments made just before the failure."""

    @jit
    def run(n):
        before = after = failures = gap = 0
        for i in range(n):
            try:
                before += 1
                after += 1 + 0 // (i % 2500 - 2499)
            except KeyError:
                failures += 1000
            except ArithmeticError:
                failures += 1
                gap += before - after
            else:
                gap += 2
            finally:
                gap -= 1
        return before, after, failures, gap

    return run(8000)


case_handler_sees_current_locals.native = True


def case_finally_with_jumps(jit):
    """finally runs on continue, break and return, after the return value was computed."""

    @jit
    def run(n, stop, counts):
        x = 0
        for i in range(n):
            try:
                if i % 2:
                    continue
                if i == stop:
                    return x
                if i == 5800:
                    break
                x += i
            finally:
                counts[i % 2] += 1
                x += 1
        return -x

    counts = np.zeros(2, np.int64)
    return run(6000, 5400, counts), run(6000, -1, counts), counts


case_finally_with_jumps.native = True


def case_exception_chaining(jit):
    """__cause__, __context__ and custom attributes survive a late raise."""

    class SolverError(RuntimeError):
        def __init__(self, step):
            super().__init__("stalled", step)
            self.step = step

    @jit
    def run(n, explicit):
        x = 0.0
        for i in range(n):
            try:
                x += 1.0 / (5500 - i)
            except ZeroDivisionError as exc:
                if explicit:
                    raise SolverError(i) from exc
                raise SolverError(-i)

    seen = []
    for explicit in (True, False):
        try:
            run(6000, explicit)
        except SolverError as exc:
            seen.append(
                (
                    exc.args,
                    exc.step,
                    repr(exc.__cause__),
                    repr(exc.__context__),
                    exc.__suppress_context__,
                )
            )
    return seen


def case_traceback_names_the_failing_line(jit):
    """The traceback has a frame, with the right line, for the function and its callee."""

    def inner(k):
        shifted = k - 5500
        return 10 // shifted

    def outer(n):
        total = 0
        for k in range(n):
            total += inner(k)
        return total

    try:
        jit(outer)(6000)
    except ZeroDivisionError as exc:
        frames = traceback.extract_tb(exc.__traceback__)
        base = inner.__code__.co_firstlineno
        return [(f.name, f.lineno - base) for f in frames if f.name in ("inner", "outer")]


def case_context_manager_suppresses(jit):
    """__exit__ sees a late exception from the loop, and execution resumes with live locals."""
    log = []

    class Quiet:
        def __enter__(self):
            log.append("enter")
            return 3

        def __exit__(self, kind, value, tb):
            log.append((kind and kind.__name__, str(value)))
            return kind is IndexError

    @jit
    def run(a, n):
        total = 0
        with Quiet() as weight:
            for i in range(n):
                total += weight * a[i]
        return total, i

    return run(np.arange(5500), 5500), run(np.arange(5500), 6000), log


case_context_manager_suppresses.native = True
