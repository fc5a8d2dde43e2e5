"""Compile functions of many kinds and drop them. Each must be freed, and memory must not grow."""

import argparse
import gc
import linecache
import resource
import sys
import textwrap
import weakref
from pathlib import Path

import llvmlite.binding

from seamjit import _cache
from tests.support.checks import warmup
from tests.support.sources import compile_source, run_module

MAX_GROWTH = 5 << 20

# Modules that leave a jitted `f`, which has run, in a cycle. `NN` differs each time.
MODULES = {
    "recursive global": """
        @seamjit.jit
        def f(n):
            return NN if n < 2 else f(n - 1) + 1
        f(4), f(4)
    """,
    "closure": """
        def make():
            @seamjit.jit
            def f(x):
                return x * NN if x < 9 else f(x - 9)
            return f
        f = make()
        f(1.0), f(1.0)
    """,
    "method": """
        class BodyNN:
            def __init__(self):
                self.xNN = 1.5
            @seamjit.jit
            def f(self, k):
                return BodyNN().xNN * k + self.xNN
        f = BodyNN.f
        BodyNN().f(2), BodyNN().f(2)
    """,
    "helper with a default": """
        def helper(x, owner=None):
            return x + NN
        @seamjit.jit
        def f(x):
            return helper(x) * 2.0
        helper.__defaults__ = (f,)
        f(1.0), f(1.0)
    """,
    "fallback with keywords": """
        class Result(dict):
            pass
        @seamjit.jit
        def f(x):
            made = Result(**{}, keyNN=x * 2.0)
            return sorted(made, key=lambda name: len(name) + x), x + NN
        f(1.0), f(1.0)
    """,
    "exit with a kept traceback": """
        @seamjit.jit
        def f(x):
            return NN // x
        f(1), f(1)
        try:
            f(0)
        except ZeroDivisionError as error:
            f.last_error = error
    """,
    "fused loop": """
        @seamjit.jit
        def f(a):
            return a * a + NN
        f(np.ones(40)), f(np.ones(40))
    """,
    "threaded loop": """
        @seamjit.jit
        def f(a):
            for i in range(len(a)):
                a[i] = i * NN
        with setting(_core.set_forces_threads, True):
            f(np.ones(64)), f(np.ones(64))
    """,
    "draft": """
        @seamjit.jit
        def f(n):
            total = 0.0
            for i in range(n):
                total += NN
            return total
        with warmup(50), setting(_core.set_patience_with_drafts, 1e-6):
            f(2000)
    """,
    "vectorize": """
        @seamjit.vectorize
        def f(x):
            return x + NN
        f(1.0), f(1.0)
    """,
    "integrand": """
        from scipy.integrate import quad
        @seamjit.jit
        def f(x):
            return helper(x)
        def helper(x):
            return x * NN
        native = seamjit.low_level_callable(f)
        quad(native, 0, 1)
    """,
    "window filter": """
        from scipy.ndimage import generic_filter
        @seamjit.jit
        def f(window):
            return window[0] + NN
        native = seamjit.low_level_callable(f, "generic_filter")
        generic_filter(np.ones(4), native, 2)
    """,
}

IMPORTS = """\
import seamjit
from seamjit import _core
from tests.support.checks import setting, warmup
"""


def compile_and_drop(kind, serial):
    """Return a weak reference to the function."""
    code = compile_source(IMPORTS + textwrap.dedent(MODULES[kind]).replace("NN", str(serial)))
    with warmup(0):
        function = run_module(code)["f"]
    del linecache.cache[code.co_filename]
    assert function.stats().native_entries, f"the {kind} ran no machine code"
    return weakref.ref(function)


def pieces_of_machine_code():
    """How many are loaded, once all garbage has been collected."""
    while gc.collect():
        pass
    return sum(type(each) is llvmlite.binding.ExecutionEngine for each in gc.get_objects())


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.dropping", description=__doc__)
    parser.add_argument("--count", type=int, default=3000, help="functions, after the warm-up")
    parser.add_argument("--warm-up", type=int, default=200)
    parser.add_argument("--kind", action="append", choices=MODULES, help="only these")
    args = parser.parse_args()
    kinds = args.kind or list(MODULES)
    _cache.enabled = False  # So that LLVM does all its work.

    def churn(serials):
        for serial in serials:
            compile_and_drop(kinds[serial % len(kinds)], serial)
            if serial % 50 == 0:
                gc.collect()  # Python would wait for many more objects than these few large ones.
        return pieces_of_machine_code(), resident_bytes()

    first = 1000 + args.warm_up
    _, before = churn(range(1000, first))
    left, after = churn(range(first, first + args.count))
    print(f"{args.count} functions: grew by {(after - before) / 2**20:.2f} MB; {left} still loaded")
    return left > 0 or after - before >= MAX_GROWTH


if __name__ == "__main__":
    sys.exit(main())
