"""Measures `seamjit run` against the decorator and plain Python, and the cost of starting.

Arguments name the workloads to compare on, as suite/name.
"""

import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

import seamjit

WORKLOADS = Path(__file__).parent / "workloads"
SAMPLE = (
    "loops/mandelbrot",
    "loops/lennard_jones",
    "arrays/gray_scott",
    "textbook/heat_2d",
    "mixed/cloth_object",
    "objects/galaxy_tree",
)
RUN = ("-m", "seamjit", "run")
TIMER = """
import time as _time
_times = []
for _ in range(8):
    _arguments = make_args("large")
    _start = _time.process_time()
    kernel(*_arguments)
    _times.append(_time.process_time() - _start)
print(min(_times))
"""
TEXT_SCRIPT = """
import json, re

def tidy(line):
    return " ".join(word.capitalize() for word in re.split(r"\\W+", line) if word)

def main():
    seen = {}
    for i in range(300_000):
        line = tidy(f"item {i % 977}: the quick, brown fox")
        seen[line] = seen.get(line, 0) + len(json.dumps({"line": line}))

main()
"""


def python(*arguments: str | Path) -> str:
    return subprocess.check_output([sys.executable, *arguments], text=True)


def process_seconds(*arguments: str | Path) -> float:
    before = sum(getrusage(RUSAGE_CHILDREN)[:2])
    python(*arguments)
    return float(sum(getrusage(RUSAGE_CHILDREN)[:2]) - before)


def compare_with_decorator(script: Path) -> None:
    for name in sys.argv[1:] or SAMPLE:
        source = (WORKLOADS / f"{name}.py").read_text()
        script.write_text(f"{source}\nimport seamjit\nkernel = seamjit.jit(kernel)\n{TIMER}")
        decorated = float(python(script))
        script.write_text(source + TIMER)
        print(f"{name:24} {decorated / float(python(*RUN, script)):.0%} of the decorator's speed")


def compare_on_text(script: Path) -> None:
    script.write_text(TEXT_SCRIPT)
    rounds = [(process_seconds(script), process_seconds(*RUN, script)) for _ in range(5)]
    plain, run = map(min, zip(*rounds, strict=True))
    print(f"{'no numeric work':24} {run / plain - 1:+.1%} on {plain:.2f} s")


def measure_start() -> None:
    probe = "import numpy; "
    probe += "from time import process_time as t; a = t(); import seamjit; print(t() - a)"
    seconds = statistics.median(float(python("-c", probe)) for _ in range(5))
    print(f"{'import, after NumPy':24} {seconds * 1e3:.1f} ms")
    seconds = min(timeit.repeat(lambda: seamjit.jit(python), number=200)) / 200
    print(f"{'decorating':24} {seconds * 1e6:.1f} µs")


def main() -> None:
    measure_start()
    with tempfile.TemporaryDirectory() as folder:
        compare_on_text(Path(folder, "script.py"))
        compare_with_decorator(Path(folder, "script.py"))


if __name__ == "__main__":
    main()
