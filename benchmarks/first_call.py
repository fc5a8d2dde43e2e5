"""What a new process's first call costs beyond a warm one, with the disk cache off and warm.

Run it as `python -m benchmarks.first_call [suite]`. Loading LLVM is timed apart.
"""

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


def extra_milliseconds(program: Path, cache: str) -> tuple[float, float]:
    environment = {**os.environ, "SEAMJIT_CACHE_DIR": cache}
    output = subprocess.check_output([sys.executable, "-c", MEASURE, program], env=environment)
    extra, loading = map(float, output.split())
    return extra, loading


def main(suite: str = "loops") -> None:
    rows: dict[str, tuple[float, ...]] = {}
    with tempfile.TemporaryDirectory() as cache:
        for program in sorted((Path(__file__).parent / "workloads" / suite).glob("*.py")):
            cold = extra_milliseconds(program, cache)[0]
            rows[program.stem] = (cold, *extra_milliseconds(program, cache))
    rows["median"] = tuple(map(statistics.median, zip(*rows.values(), strict=True)))
    print(f"{'ms':24}{'empty cache':>12}{'warm cache':>12}{'LLVM':>12}")
    for name, row in rows.items():
        print(f"{name:24}" + "".join(f"{figure:12.1f}" for figure in row))


if __name__ == "__main__":
    main(*sys.argv[1:])
