"""Time workloads under seamjit, plain Python and other compilers, and check their results.

Needs the `bench` extra: pip install ".[bench]". Exits with 1 if seamjit fails a workload.
"""

import argparse
import importlib.util
import multiprocessing
import os
import signal
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.measure import Timings, measure
from benchmarks.peers import PEERS
from benchmarks.report import table

WORKLOADS = Path(__file__).resolve().parent / "workloads"


def workloads(name: str) -> list[Path]:
    """The files that a suite's name, a workload's name or a path stands for."""
    path = WORKLOADS / name if (WORKLOADS / name).is_dir() else Path(name).resolve()
    if path.is_file():
        return [path]
    named = [file for file in WORKLOADS.glob("*/*.py") if file.stem == name]
    if files := sorted(path.rglob("*.py")) if path.is_dir() else named:
        return files
    suites = ", ".join(sorted(folder.name for folder in WORKLOADS.iterdir()))
    raise argparse.ArgumentTypeError(f"{name!r} is no workload, file or suite ({suites})")


def measure_apart(path: Path, engines: list[str], size: str, timeout: int) -> Timings:
    """Use a fresh process, so that every first call is cold and a crash costs one row."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, initializer=signal.alarm, initargs=(timeout,)) as pool:
        return pool.submit(measure, path, engines, size).result()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", type=workloads, help="suites, names or files")
    parser.add_argument("--size", default="large", choices=["small", "large"])
    parser.add_argument("--timeout", type=int, default=300, help="seconds for one workload")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=["numba"])
    parser.add_argument("--chart", type=Path, help="an image file to draw the speed-ups in")
    options = parser.parse_args()
    paths = [path for group in options.workloads for path in group] or workloads(str(WORKLOADS))
    engines = ["seamjit", *options.peers]
    for engine in engines:
        if importlib.util.find_spec(engine) is None:
            parser.error(f'{engine} is not installed; run pip install ".[bench]"')
    os.environ.setdefault("SEAMJIT_CACHE_DIR", "")

    suites: dict[str, dict[str, Timings]] = defaultdict(dict)
    failures = []
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # Redrawing seldom leaves the cores to the workload.
    with Progress(*columns, transient=True, refresh_per_second=1) as progress:
        task = progress.add_task("", total=len(paths))
        for path in paths:
            progress.update(task, description=path.stem)
            try:
                timings = measure_apart(path, engines, options.size, options.timeout)
            except Exception as error:
                failures.append(f"{path.stem}: failed, crashed or ran out of time: {error!r}")
            else:
                suites[path.parent.name][path.stem] = timings
                if failure := timings["seamjit"].failure:
                    failures.append(f"{path.stem}: {failure}")
            progress.advance(task)

    for suite, rows in suites.items():
        Console().print(table(suite, rows, engines), "")
    if options.chart:
        from benchmarks.chart import save_chart

        everything = {name: row for rows in suites.values() for name, row in rows.items()}
        save_chart(options.chart, everything, engines)
    for failure in failures:
        print(failure, file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
