"""A few of CPython's own test modules. `python -m tests.cpython` runs them all."""

import pytest

from tests.cpython.expectations import ALLOWED_FAILURES
from tests.cpython.suite import run_module


@pytest.mark.parametrize("name", ["test_with", "test_raise", "test_patma", "test_super"])
def test_jitted_test_functions_still_pass(name):
    pytest.importorskip(f"test.{name}")
    outcome = run_module(name)
    assert {k: v for k, v in outcome.new_failures.items() if k not in ALLOWED_FAILURES} == {}
    assert outcome.graph_share > 0.8, outcome.without_graph
