"""Timings as a chart of speed-ups."""

import importlib
from pathlib import Path

from benchmarks.measure import Timings
from benchmarks.report import speedup


def save_chart(path: Path, rows: dict[str, Timings], engines: list[str]) -> None:
    size = (7, 1.2 + 0.24 * len(rows))
    figure = importlib.import_module("matplotlib.figure").Figure(size, layout="constrained")
    axes = figure.subplots()
    for engine, marker in zip(engines, "osD^", strict=False):
        ran = [(at, row) for at, row in enumerate(rows.values()) if not row[engine].failure]
        if ran:
            speedups = [speedup(row, engine) for _, row in ran]
            axes.scatter(speedups, [at for at, _ in ran], marker=marker, label=engine, alpha=0.8)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set(xscale="log", xlabel="speed-up over plain Python and NumPy", ylim=(len(rows), -1))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=len(engines))
    figure.savefig(path, dpi=90)
