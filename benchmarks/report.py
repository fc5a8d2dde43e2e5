"""A suite's timings as a table."""

from statistics import geometric_mean, median

from rich.table import Table
from rich.text import Text

from benchmarks.measure import Timings
from benchmarks.peers import PEERS


def speedup(timings: Timings, engine: str) -> float:
    """Over plain Python. An engine that fails a workload counts at plain Python's speed."""
    return 1.0 if timings[engine].failure else timings["python"].warm / timings[engine].warm


def against_peers(timings: Timings) -> float | None:
    """seamjit's speed over the fastest of the peers and plain Python, if any peer ran it."""
    peers = [
        speedup(timings, name) for name in PEERS if name in timings and not timings[name].failure
    ]
    return speedup(timings, "seamjit") / max(1.0, *peers) if peers else None


def cells(rows: list[Timings], engines: list[str]) -> list[str | Text]:
    """The figures for one workload, or their geometric means and median first call for several."""
    found: list[str | Text] = []
    for engine in engines:
        firsts = [row[engine].first for row in rows if not row[engine].failure]
        if firsts:
            mean = geometric_mean([speedup(row, engine) for row in rows])
            found += [f"{mean:.2f}x", f"{median(firsts) * 1e3:.0f}"]
        else:
            found += [Text(str(rows[0][engine].failure).partition(":")[0], style="red"), ""]
    if len(engines) > 1:
        ratios = [ratio for row in rows if (ratio := against_peers(row)) is not None]
        found.append(f"{geometric_mean(ratios):.2f}x" if ratios else "")
    return found


def table(suite: str, rows: dict[str, Timings], engines: list[str]) -> Table:
    result = Table("workload", title=suite, box=None, pad_edge=False)
    result.columns[0].no_wrap = True
    headings = ["python\nms"]
    for engine in engines:
        headings += [f"{engine}\nspeed-up", "first\ncall ms"]
    if len(engines) > 1:
        headings.append("seamjit\n/ best")
    for heading in headings:
        result.add_column(heading, justify="right")
    for name, timings in rows.items():
        result.add_row(name, f"{timings['python'].warm * 1e3:.4g}", *cells([timings], engines))
    if len(rows) > 1:
        result.add_row("geometric mean", "", *cells(list(rows.values()), engines), style="bold")
        result.caption = "The last row's first calls are medians; a failure counts as 1x."
    return result
