"""A short form of `python -m tests.packages`."""

import importlib.util
import re

import pytest

from tests.packages.__main__ import ROOT
from tests.support.processes import run_python


@pytest.mark.skipif(
    not importlib.util.find_spec("test") or not importlib.util.find_spec("test.test_fractions"),
    reason="this Python lacks its own tests",
)
def test_fractions_passes_its_own_tests(tmp_path):
    options = ["--tests", "test.test_fractions", "--records", tmp_path]
    report = run_python("-m", "tests.packages", "statistics", *options, cwd=ROOT)
    assert "; 0 differ" in report
    assert int(re.search(r"(\d+) as graphs", report)[1]) > 30
