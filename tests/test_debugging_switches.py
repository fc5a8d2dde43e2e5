"""The switches that CONTRIBUTING.md describes."""

import math
from pathlib import Path

import numpy as np
import pytest

import seamjit
from seamjit import _core
from tests.support.checks import assert_native, setting
from tests.support.processes import run_python


def relax(grid, n):
    total = 0.0
    for i in range(len(grid)):
        for k in range(2):
            total += math.sqrt(grid[(i + k) % n] ** 2)
        if total < 2 * -1:
            raise ValueError(total)
        grid[i] = total
    return total


@pytest.mark.parametrize("name", _core.optional_pass_names())
def test_code_is_right_without_any_one_optional_pass(name):
    with setting(_core.skip_passes, [name]):
        assert_native(seamjit.jit(relax), np.linspace(0, 1, 40), 40)


def test_a_skipped_pass_leaves_its_work_undone():
    loops = []
    for skipped in ([], ["unroll-loops"]):
        with setting(_core.skip_passes, skipped):
            f = seamjit.jit(relax)
            assert_native(f, np.linspace(0, 1, 40), 40)
            loops.append(f.graph("hoist-guards").count("loop.entry"))
    assert loops == [1, 2]


def test_a_required_pass_cannot_be_skipped():
    script = "try:\n import seamjit\nexcept ValueError as error:\n print(error)"
    printed = run_python("-c", script, SEAMJIT_SKIP_PASSES="simplify, insert-releases")
    assert printed.startswith("'insert-releases' is not a pass that can be skipped")


def test_perf_is_told_the_name_of_a_function(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, seamjit\n@seamjit.jit\ndef halve(x):\n    return x / 2\n"
        "assert halve(3.0) == 1.5\nprint(os.getpid())"
    )
    path = Path(
        f"/tmp/perf-{int(run_python(script, SEAMJIT_PERF_MAP='1', SEAMJIT_WARMUP='0'))}.map"
    )
    address, size, name = path.read_text().split()
    path.unlink()
    assert int(address, 16) and int(size, 16) and name == "seamjit:halve"
