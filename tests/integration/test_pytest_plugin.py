"""The installed plugin and coverage.py, on a small project."""

import pytest

from tests.support.processes import run_python

PROJECT = """\
import sys, time, numpy as np, pytest, seamjit
from seamjit.testing import assert_native
log = []

@seamjit.jit
def double(a):
    for i in range(len(a)):
        a[i] *= 2
    log.append(1)
    print("doubled")

@seamjit.jit
def clock():
    return time.perf_counter_ns()

@seamjit.jit
def write(path):
    with open(path, "a") as file:
        file.write("x")

def test_effects_happen_once(capsys, tmp_path):
    a = np.ones(3)
    double(a)
    double(a)
    write(tmp_path / "f")
    clock()
    assert (a[0], log, capsys.readouterr().out) == (4, [1, 1], "doubled\\n" * 2)
    assert (tmp_path / "f").read_text() == "x"

def test_native():
    assert_native(seamjit.jit(lambda x: x * 2 + 1), 1.5)
"""
DIFFERING = """
import inspect, pytest, seamjit

def sees_x():  # A callee's view of the locals is one of the allowed differences.
    return "x" in inspect.currentframe().f_back.f_locals

f = seamjit.jit(lambda x: x + 1 + sees_x())

def test_checked():
    f(1)

@pytest.mark.seamjit_unchecked
def test_unchecked():
    f(1)
"""


def run_pytest(folder, text, *options, under=(), **settings):
    (folder / "test_project.py").write_text(text)
    return run_python(*under, "-m", "pytest", *options, cwd=folder, **settings)


def test_it_imports_nothing_unless_asked(tmp_path):
    run_pytest(
        tmp_path,
        "import sys\ndef test():\n"
        "    assert {'pytest_seamjit', 'seamjit'} & {*sys.modules} == {'pytest_seamjit'}",
    )


def test_a_check_leaves_the_tests_as_they_were(tmp_path):
    printed = run_pytest(tmp_path, PROJECT, "--seamjit-check")
    assert "test_project.double: 2 compared, 2 in machine code, 0 differed" in printed
    assert "1 not compared: it uses open" in printed
    assert "1 not compared: the original does not repeat itself" in printed
    assert "Side effects:" in printed


def test_a_difference_fails_its_test(tmp_path):
    printed = run_pytest(tmp_path, DIFFERING, "--seamjit-check", status=1)
    assert "differs from Python at ['result']: 2, expected 3" in printed
    assert "1 failed, 1 passed" in printed


@pytest.mark.parametrize("core", ["ctrace", "sysmon"])
def test_coverage_sees_every_line(tmp_path, core):
    coverage = ("-m", "coverage", "run", "--branch", "--include=test_project.py")
    run_pytest(tmp_path, PROJECT, under=coverage, COVERAGE_CORE=core, SEAMJIT_WARMUP="0")
    run_python("-m", "coverage", "report", "--fail-under=100", cwd=tmp_path)
