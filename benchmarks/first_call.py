"""What a new process's first call costs beyond a warm one, with the disk cache off and warm.

Run it as `python -m benchmarks.first_call [suite]`. Loading LLVM is timed apart. In place of a
suite, `growth` shows how compile time grows with the length of a function.
"""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

MEASURE = """
import runpy, sys, time, seamjit
def seconds(action, *args):
    start = time.perf_counter()
    action(*args)
    return time.perf_counter() - start
loading = seconds(seamjit._core.load_llvm)
program = runpy.run_path(sys.argv[1])
kernel = seamjit.jit(program["kernel"])
calls = [seconds(kernel, *program["make_args"]("large")) for _ in range(4)]
print(1e3 * (calls[0] - min(calls)), 1e3 * loading)
"""

LENGTHS = (250, 500, 1000, 2000)
SHAPES = {
    "arithmetic": "x = x * 0.5 + a[{at}] / (y + {n}.0)",
    "variables": "v{n} = x * 0.5 + a[{at}]\nx = v{n} / (y + {n}.0)",
    "branches": "if a[{at}] > x:\n    x = x * 0.5 + {n}",
    "loops": "for i in range(len(a)):\n    x = x * 0.5 + a[i] * {n}.0",
    "fallbacks": "x = x * 0.5 + y * {n}.0\nlog.write(f'{{x:.2f}} {n}')",
}
LONG_PROGRAM = """
import io, numpy
def make_args(size):
    return numpy.ones(50), 1.0, 2.0, io.StringIO()
def kernel(a, x, y, log):
    {body}
    return x
"""


def extra_milliseconds(program: Path, cache: str, **variables: str) -> tuple[float, float]:
    environment = {**os.environ, "SEAMJIT_CACHE_DIR": cache, **variables}
    output = subprocess.check_output([sys.executable, "-c", MEASURE, program], env=environment)
    extra, loading = map(float, output.split())
    return extra, loading


def long_program(shape: str, lines: int) -> str:
    repeats = (SHAPES[shape].format(n=n, at=n % 50).splitlines() for n in itertools.count())
    body = itertools.islice(itertools.chain.from_iterable(repeats), lines)
    return LONG_PROGRAM.format(body="\n    ".join(body))


def show_growth() -> None:
    print(f"{'ms, by lines':24}" + "".join(f"{lines:12}" for lines in LENGTHS))
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "long.py"
        for shape in SHAPES:
            row = []
            for lines in LENGTHS:
                program.write_text(long_program(shape, lines))
                row.append(extra_milliseconds(program, "", SEAMJIT_WARMUP="0")[0])
            print(f"{shape:24}" + "".join(f"{figure:12.0f}" for figure in row))


def show_suite(suite: str) -> None:
    rows: dict[str, tuple[float, ...]] = {}
    with tempfile.TemporaryDirectory() as cache:
        for program in sorted((Path(__file__).parent / "workloads" / suite).glob("*.py")):
            cold = extra_milliseconds(program, cache)[0]
            rows[program.stem] = (cold, *extra_milliseconds(program, cache))
    rows["median"] = tuple(map(statistics.median, zip(*rows.values(), strict=True)))
    print(f"{'ms':24}{'empty cache':>12}{'warm cache':>12}{'LLVM':>12}")
    for name, row in rows.items():
        print(f"{name:24}" + "".join(f"{figure:12.1f}" for figure in row))


def main(suite: str = "loops") -> None:
    if suite == "growth":
        show_growth()
    else:
        show_suite(suite)


if __name__ == "__main__":
    main(*sys.argv[1:])
