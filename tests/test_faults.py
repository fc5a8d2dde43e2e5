"""When the compiler or the system fails, the user still gets the original's answer."""

import signal
import textwrap
import warnings
from pathlib import Path

import llvmlite.binding
import numpy as np
import pytest

from seamjit import _cache, _core, jit
from tests.support.checks import assert_agrees, assert_compiled, assert_native, setting
from tests.support.processes import run_python

ROOT = Path(__file__).parent.parent
PRELUDE = """
import ctypes, os, resource, sys
import numpy as np
import seamjit

def leave_room(megabytes):
    size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + megabytes * 2**20, resource.RLIM_INFINITY))

@seamjit.jit
def total(n):
    s = 0
    for i in range(n):
        s += i * i % 7
    return s

def check():
    print(all(total(99) == total.__wrapped__(99) for _ in range(3)), total.stats().native_entries)
    print(total.explain(99).functions[0].status)
"""


@pytest.fixture
def run(tmp_path):
    def run(text, **options):
        script = tmp_path / "script.py"
        script.write_text(PRELUDE + textwrap.dedent(text))
        return run_python(script, SEAMJIT_WARMUP="0", **options).splitlines()

    return run


def test_these_tests_stop_on_a_fault(run):
    assert _core.set_testing(True)
    script = "import llvmlite.binding as b; b.parse_assembly = None; total(9)"
    run(f"resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); {script}", status=-signal.SIGABRT)


def test_without_llvmlite(run):
    answer, status = run("sys.modules['llvmlite'] = None; check()")
    assert answer == "True 0"
    assert status.startswith("runs as the original, because llvmlite cannot be imported")


@pytest.mark.parametrize("denied", ["code.__new__", "compile"])
def test_under_an_audit_hook_that_forbids_code(run, denied):
    printed = run(f"""
        def deny(event, arguments):
            if event == {denied!r}:
                raise PermissionError(event)

        seamjit._core.set_testing(False)
        halve = seamjit.jit(lambda x: print(np.sqrt(x / 2)))
        sys.addaudithook(deny)
        halve(8)
    """)
    assert printed == ["2.0"]


def test_without_executable_memory(run):
    printed = run("""
        PR_SET_MDWE, REFUSE_EXEC_GAIN = 65, 1
        options = map(ctypes.c_ulong, [REFUSE_EXEC_GAIN, 0, 0, 0])
        if ctypes.CDLL(None).prctl(PR_SET_MDWE, *options) == 0:
            check()
    """)
    if not printed:
        pytest.skip("this kernel cannot forbid it")
    reason = "the system allows no executable memory"
    assert printed == ["True 0", f"runs as the original, because {reason}"]


def test_with_no_room_for_llvm(run):
    printed = run("import seamjit._report; seamjit._core.load_llvm(); leave_room(12); check()")
    assert printed == ["True 0", "runs as the original, because there was too little memory"]


def test_a_handler_runs_when_a_native_loop_uses_up_memory(run):
    assert run("""
        @seamjit.jit
        def hoard(n):
            rows, x = [], 0.5
            try:
                for i in range(n):
                    x += 1.0
                    rows.append([x, x + 1, x + 2])
            except MemoryError:
                rows = None
                return x > 1000
            return "fits"

        for _ in range(4):
            hoard(50)
        leave_room(20)
        before = hoard.stats().native_entries
        print(hoard(10**9), hoard(10**9), hoard.stats().native_entries > before)
    """) == ["True True True"]


def test_threads_that_cannot_be_started(run):
    assert (
        run("""
        @seamjit.jit
        def square(a):
            a *= a

        a = np.ones(2**20)
        seamjit.set_num_threads(1)
        square(a), square(a)
        leave_room(20)  # For the stacks of a few.
        for count in (200, 100):
            seamjit.set_num_threads(count)
            a[:] = 3
            square(a)
            print(a.min(), a.max())
    """)
        == ["9.0 9.0"] * 2
    )


def test_a_process_killed_while_it_writes_the_cache(run, tmp_path, monkeypatch):
    monkeypatch.setenv("SEAMJIT_CACHE_DIR", str(tmp_path / "cache"))
    half_write = """
        import signal
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        sys.dont_write_bytecode = True
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        check()
    """
    run(half_write, status=-signal.SIGXFSZ)
    assert _cache.usage() == (1, 100)
    assert run("check()") == ["True 3", "compiled"]
    _cache.clear()
    assert _cache.usage() == (0, 0)


def test_failing_allocations():
    run_python("-m", "tests.faults", "--count", 4, "exits", "recursion", cwd=ROOT)


@pytest.mark.parametrize("make", [np.empty, np.zeros, np.ones, np.arange])
def test_a_huge_array_is_numpys_memory_error(make):
    f = jit(lambda n: len(make(n)))
    assert_compiled(f, 9)
    assert_agrees(f, 2**55)
    with pytest.raises(MemoryError, match="Unable to allocate"):
        f(2**55)


@pytest.fixture
def break_llvm(monkeypatch):
    parse = llvmlite.binding.parse_assembly
    with setting(_core.set_testing, False):
        yield lambda: monkeypatch.setattr(
            llvmlite.binding, "parse_assembly", lambda text, *rest: parse("nonsense", *rest)
        )


def test_after_an_llvm_error_the_original_runs(break_llvm):
    @jit
    def digits(n):
        return max(len(f"{i:x}") * 0.25 for i in range(n))

    break_llvm()
    assert_agrees(digits, 99)
    # The executor would count its calls of Python.
    assert assert_agrees(digits, 99) == (0, 0, 0)
    report = digits.explain(99)
    assert "the compiler failed: RuntimeError: LLVM IR parsing" in report.functions[0].status
    assert "native" not in [line.where for line in report.functions[0].lines]


def test_an_llvm_error_in_a_fused_loop(break_llvm):
    @jit
    def rescale(a, b):
        a[:] = a * b - 0.375

    square = jit(lambda a: a * a - 0.625)
    assert_native(rescale, np.ones(5000), np.ones(5000))
    assert_native(square, np.ones(5000))
    break_llvm()
    # This overflows, after some of `a` has been overwritten.
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        a = np.full(5000, 2.0)
        rescale(a, np.r_[np.full(4999, 2.0), 1e308])
    assert a.tolist() == [3.625] * 4999 + [np.inf]
    assert [str(each.message) for each in seen] == ["overflow encountered in multiply"]

    assert_agrees(square, np.full(5000, 1e308))
    assert "LLVM IR parsing" in _core.last_fault(square)


def test_an_llvm_error_in_a_threaded_worker(break_llvm):
    @jit
    def fill(a, n):
        for i in range(n):
            a[i] = i * i % 11

    with setting(_core.set_forces_threads, True):
        assert_native(fill, np.zeros(5000), 1)
    break_llvm()
    assert_compiled(fill, np.zeros(5000), 5000)
    assert "LLVM IR parsing" in _core.last_fault(fill)
