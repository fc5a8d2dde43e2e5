"""Includes point one way."""

import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
INCLUDES = {
    path.relative_to(ROOT / top).as_posix(): re.findall(
        r'^#include [<"](.*)[>"]', path.read_text(encoding="utf-8"), re.MULTILINE
    )
    for top in ("src", "include")
    for path in (ROOT / top).rglob("*")
    if path.suffix in (".h", ".cc")
}
PYTHON = r"Python\.h|pybind11/|numpy/"
RUNS_GRAPHS = r"exec/(executor|regions|specialize|foreign|threaded)/"

# What the files under each path may not include.
FORBIDDEN = {
    "seamjit/": rf"ir/|interp/|exec/|host/|{PYTHON}",
    "ir/": rf"interp/|exec/|host/|{PYTHON}|Eigen/",
    "ir/analysis/": r"ir/(loops|threading|passes)/",
    "ir/loops/": r"ir/(threading|passes)/",
    "ir/threading/": r"ir/passes/",
    "interp/": r"exec/|host/|Eigen/",
    "exec/": r"host/",
    "exec/codegen/": rf"{RUNS_GRAPHS}|exec/(fusion|kernels|runtime)/",
    "exec/kernels/": rf"{RUNS_GRAPHS}|exec/(fusion|codegen|runtime)/",
    "exec/kernels/eigen/": rf"ir/|interp/|{PYTHON}",
    "exec/fusion/": RUNS_GRAPHS,
    "exec/runtime/": r"exec/specialize/",
    "exec/executor/": r"exec/specialize/",
}


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_a_folder_includes_nothing_from_above_it(folder):
    files = {name: names for name, names in INCLUDES.items() if name.startswith(folder)}
    assert files
    assert not [
        f"{name} includes {header}"
        for name, headers in files.items()
        for header in headers
        if re.match(FORBIDDEN[folder], header)
    ]


def test_no_header_includes_itself_through_others():
    assert set(graphlib.TopologicalSorter(INCLUDES).static_order()) >= set(INCLUDES)
