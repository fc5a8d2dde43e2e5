"""Runs one package's tests in this process, and writes each result as a line of JSON."""

import json
import random
import shlex
import sys
import time

import numpy as np
import pytest

from tests.cpython.suite import without_graph
from tests.packages import importing
from tests.packages.catalogue import PACKAGES


class Recorder:
    def __init__(self, file):
        self.file = file
        self.reports = []

    def write(self, **record):
        print(json.dumps(record), file=self.file, flush=True)

    def write_result(self, test, reports, seconds):
        outcome = ", ".join(f"{each.when} {each.outcome}" for each in reports)
        detail = "".join(each.longreprtext for each in reports if each.failed)
        self.write(test=test, outcome=outcome, detail=detail, seconds=seconds)

    def pytest_collectreport(self, report):
        if report.failed:
            self.write_result(report.nodeid, [report], 0)

    def pytest_runtest_logreport(self, report):
        self.reports.append(report)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        test = f"{item.path.name}::{item.nodeid.partition('::')[2]}"
        test = f"{item.path.parent.parent.name}/{item.path.parent.name}/{test}"
        self.write(test=test, outcome="crashed", detail="", seconds=0)
        random.seed(0)
        np.random.seed(0)
        self.reports.clear()
        start = time.process_time()
        result = yield
        self.write_result(test, self.reports, time.process_time() - start)
        return result


def prepare(package):
    if package.uses_numba:
        from tests.packages.without_numba import replace_numba

        replace_numba()
    else:
        importing.jit_on_import(set(package.modules.split()))


def main(name, mode, output, *arguments):
    package = PACKAGES[name]
    if mode == "jitted":
        prepare(package)
    with open(output, "w") as file:
        recorder = Recorder(file)
        options = ["-q", "--tb=short", "--continue-on-collection-errors", "-m", "not slow"]
        pytest.main([*options, "--pyargs", *(arguments or shlex.split(package.tests))], [recorder])
        called = {i: each for i, each in enumerate(importing.jitted) if each.stats().calls}
        native = sum(each.stats().native_entries > 0 for each in called.values())
        reasons = list(without_graph(called).values())
        recorder.write(jitted=len(importing.jitted), called=len(called), native=native, why=reasons)


if __name__ == "__main__":
    main(*sys.argv[1:])
