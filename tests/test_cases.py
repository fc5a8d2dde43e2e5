"""Runs every case in tests/cases, with the default warm-up and with none."""

import importlib.util
import sys
from pathlib import Path

import pytest

import seamjit
from seamjit.testing._compare import difference
from seamjit.testing._observation import observe

FOLDER = Path(__file__).parent / "cases"


def load(stem):
    """Run a file afresh, so that no global keeps a value from an earlier run."""
    spec = importlib.util.find_spec(f"tests.cases.{stem}")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return vars(module)


CASES = [
    f"{path.stem}.{name.removeprefix('case_')}"
    for path in sorted(FOLDER.glob("[a-z]*.py"))
    for name in load(path.stem)
    if name.startswith("case_")
]


def load_case(name):
    stem, _, function = name.partition(".")
    return load(stem)[f"case_{function}"]


def run_and_compare(name):
    """Assert that the case agrees with CPython, and return whether machine code ran."""
    jitted = []

    def jit(function):
        jitted.append(seamjit.jit(function))
        return jitted[-1]

    want = observe(load_case(name), lambda function: function)
    assert want.raised is None
    case = load_case(name)
    assert difference(want, observe(case, jit), getattr(case, "rtol", 0)) is None
    return any(function.stats().native_entries for function in jitted)


@pytest.mark.default_warmup
@pytest.mark.parametrize("name", CASES)
def test_with_default_warmup(name):
    run_and_compare(name)


@pytest.mark.parametrize("name", CASES)
def test_with_no_warmup(name):
    ran_machine_code = run_and_compare(name)
    if getattr(load_case(name), "native", False):
        assert ran_machine_code, "right, but no machine code ran"
