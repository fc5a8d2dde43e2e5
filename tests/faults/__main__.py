"""Each trial is a forked child. It must give the right answer or MemoryError, and then recover."""

import argparse
import ctypes
import os
import resource
import signal
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from seamjit import _core, jit
from tests.faults.programs import PROGRAMS

ARGUMENT = 25
MEGABYTE = 2**20
MANY = 10**12


def in_child(trial, *arguments):
    """Return whether the trial passed."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status:
            print(f"status {status}: {trial.__name__}{arguments}", flush=True)
        return status == 0
    signal.alarm(60)
    try:
        trial(*arguments)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def check(f, start_failing, stop_failing):
    expected = f.__wrapped__(ARGUMENT)
    start_failing()
    for _ in range(2):
        try:
            result = f(ARGUMENT)
        except MemoryError:
            continue
        assert result == expected
    stop_failing()
    assert f(ARGUMENT) == expected


def with_room_for(f, megabytes):
    usual = resource.getrlimit(resource.RLIMIT_AS)

    def limit():
        size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + int(megabytes * MEGABYTE), usual[1]))

    check(f, limit, lambda: resource.setrlimit(resource.RLIMIT_AS, usual))


def fail_allocation(number):
    function = ctypes.CDLL(None).fail_allocation
    function.restype = ctypes.c_long
    return function(ctypes.c_long(number))


def with_failing_allocation(f, number):
    check(f, lambda: fail_allocation(number), lambda: fail_allocation(0))


def spread(top, count):
    return sorted({1 + top * i // count for i in range(count)})


def trials(programs, count):
    for megabytes in spread(400, count):  # Before LLVM is loaded.
        yield with_room_for, jit(programs[0]), megabytes
    for program in programs:
        f = jit(program)
        for _ in ("while it compiles", "once it is warm"):
            twin = f if f.stats().calls else jit(program)
            fail_allocation(MANY)
            twin(ARGUMENT), twin(ARGUMENT)
            for number in spread(MANY - fail_allocation(0), count):
                yield with_failing_allocation, f, number
            for quarters in spread(160, count // 4):
                yield with_room_for, f, quarters / 4
            for _ in range(6):
                f(ARGUMENT)
        assert f.stats().native_entries


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--count", type=int, default=100, help="trials of each kind")
    parser.add_argument("names", nargs="*", help="programs to run, if not all")
    options = parser.parse_args()

    if not hasattr(ctypes.CDLL(None), "fail_allocation"):
        with tempfile.TemporaryDirectory() as folder:
            mock = f"{folder}/failing_new.so"
            source = Path(__file__).with_name("failing_new.cc")
            compiler = os.environ.get("CXX", "c++")
            subprocess.run([compiler, "-shared", "-fPIC", "-o", mock, source], check=True)
            # OpenBLAS ends the process if it cannot start its threads again after a fork.
            variables = {**os.environ, "LD_PRELOAD": mock, "OPENBLAS_NUM_THREADS": "1"}
            return subprocess.run([sys.executable, *sys.orig_argv[1:]], env=variables).returncode

    _core.set_warmup(0)
    _core.set_forces_threads(True)
    programs = [each for each in PROGRAMS if not options.names or each.__name__ in options.names]
    outcomes = [in_child(*trial) for trial in trials(programs, options.count)]
    print(f"{sum(outcomes)} of {len(outcomes)} trials passed")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
