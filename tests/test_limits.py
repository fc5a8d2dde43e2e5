"""The limits of docs/limits.md, and deep recursion."""

import itertools
import os
import sys
import threading

import numpy as np
import pytest
from scipy.integrate import quad

from seamjit import _core, jit, low_level_callable
from tests.support.checks import assert_agrees, assert_compiled, assert_native, setting
from tests.support.processes import run_python
from tests.support.sources import compile_source, jit_body, run_module


def ladder(arms):
    cases = "".join(f"elif x == {i}:\n    return {i * 3}\n" for i in range(1, arms))
    return f"if x == 0:\n    return 1\n{cases}"


def status_of(f, *args):
    return f.explain(*args).functions[0].status


@pytest.mark.parametrize("body", [ladder(300), "return x" + " + x" * 400], ids=["ladder", "sum"])
def test_deep_nesting_is_compiled(body):
    assert_native(jit_body("x", body), 299)


@pytest.mark.parametrize(
    "body, reason",
    [
        (ladder(520), "its code is nested too deeply"),
        ("return x" + " + x" * 900, "its code is nested too deeply"),
        ("x = x + x - x + x - x + x - x\n" * 4000, "it is too long"),
        ("t = x + 1\n" + "t = t, t\n" * 60 + "return len(t)", "its values are nested too deeply"),
        ("t = x + 1\n" + "t = t, x\n" * 99 + "return len(t)", "its values are nested too deeply"),
    ],
    ids=["ladder", "sum", "length", "doubling", "chain"],
)
def test_past_a_limit_the_original_runs(body, reason):
    f = jit_body("x", body)
    assert_agrees(f, 7)
    assert assert_agrees(f, 7) == (0, 0, 0)
    assert status_of(f, 7) == f"runs as the original, because {reason}"


def test_calls_past_the_inlining_depth_stay_native():
    chain = "".join(f"def f{i}(x):\n    return f{i + 1}(x) + 1\n" for i in range(16))
    assert_native(jit(run_module(compile_source(f"{chain}def f16(x):\n    return x"))["f0"]), 5)


def test_too_many_versions():
    f = jit(lambda a, b: a[0].size + b[0].size)
    samples = [np.ones((5,) * rank, dtype) for rank in (1, 2) for dtype in "bhilBHILfd"]
    with setting(_core.set_optimises, False):
        for a, b in itertools.product(samples, repeat=2):
            assert f(a, b) == f.__wrapped__(a, b)
    assert f.stats().compilations <= 48
    assert "compiled too often" in " ".join(str(f.explain(a, b)).split())


def test_the_limit_on_machine_code():
    old, new = jit(lambda x: x * 1.5), jit(lambda x: x * 2.5)
    assert_native(old, 2.0)
    with setting(_core.set_max_code_bytes, 1):
        assert assert_agrees(new, 2.0) == (0, 0, 0)
        assert status_of(new, 2.0).endswith("the process has reached its limit on machine code")
        assert_native(old, 2.0)
        assert_agrees(old, np.ones(3))
    assert_compiled(jit(new), 2.0)


RECURSION = """
import sys, threading
import numpy as np
from seamjit import jit

@jit
def plain(n):
    return 0 if n == 0 else plain(n - 1) + 1

def helper(n):
    return mutual(n - 1) + 1

@jit
def mutual(n):
    return 0 if n <= 0 else helper(n - 1) + 1

@jit
def fallback(n):
    return 0 if n == 0 else int(f"{fallback(n - 1)!s:>{9}}", **{}) + 1

@jit
def refused(n):
    return 0 if n == 0 else refused(locals()["n"] - 1) + 1

@jit
def kernels(n):
    a = np.ones((n // 10, 90))
    a *= a
    return int((a.T @ a)[0, 0]) * 10

def outcome(function, depth):
    try:
        return function(depth) == depth
    except RecursionError:
        return "RecursionError"

def run():
    for function in (plain, mutual, fallback, refused):
        print(outcome(function, 940), outcome(function, 10**7), outcome(function, 940))
    print(outcome(kernels, 900), outcome(kernels, 900), plain.stats().native_entries > 0)

for kilobytes, limit in [(32, 1000), (64, 1000), (256, 1000), (64, int(sys.argv[1]))]:
    sys.setrecursionlimit(limit)
    threading.stack_size(max(kilobytes * 1024, int(sys.argv[2])))
    thread = threading.Thread(target=run)
    thread.start()
    thread.join()
"""


def test_recursion_on_small_stacks(tmp_path):
    (tmp_path / "script.py").write_text(RECURSION)
    least = os.sysconf("SC_THREAD_STACK_MIN") + (2**16 if sys.version_info >= (3, 14) else 0)
    printed = run_python(tmp_path / "script.py", 10**6, least, SEAMJIT_WARMUP="0")
    assert printed.splitlines() == (["True RecursionError True"] * 4 + ["True True True"]) * 4


def test_a_first_call_near_the_recursion_limit():
    f = jit_body("x", "return x * 2 + len(f'{x!r:>{x}}'.split(*[]))")

    def at_the_limit():
        try:
            return at_the_limit()
        except RecursionError:
            return f(3)

    assert at_the_limit() == 7
    assert_compiled(f, 3)


def test_an_exit_from_deep_in_a_native_recursion():
    f = jit_body("n, x", "return x * x if n == 0 else f(n - 1, x) + 1")
    assert_native(f, 9, 3)
    assert f(800, 2**62) == 800 + 2**124


def test_a_callback_from_c_on_a_small_stack():
    f = jit(lambda x: x * x + 0.5)
    areas = []
    with setting(threading.stack_size, 256 * 1024):
        thread = threading.Thread(target=lambda: areas.append(quad(low_level_callable(f), 0, 3)))
        thread.start()
    thread.join()
    assert areas == [quad(f.__wrapped__, 0, 3)]
    assert f.stats().native_entries >= 20
