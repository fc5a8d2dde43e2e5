"""Runs one of CPython's test modules plainly and then jitted, in a process of its own."""

import contextlib
import dataclasses
import importlib
import inspect
import io
import multiprocessing
import tempfile
import unittest
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import seamjit
from tests.support.checks import warmup

NO_GRAPH = "; no graph"


@dataclasses.dataclass
class Outcome:
    functions: int = 0
    without_graph: dict[str, str] = dataclasses.field(default_factory=dict)  # With the reason.
    new_failures: dict[str, str] = dataclasses.field(default_factory=dict)  # With the traceback.

    def add(self, other):
        self.functions += other.functions
        self.without_graph |= other.without_graph
        self.new_failures |= other.new_failures

    @property
    def graph_share(self):
        return 1 - len(self.without_graph) / max(self.functions, 1)

    def __str__(self):
        return (
            f"{self.functions} functions, {self.graph_share:.1%} as graphs, "
            f"{len(self.new_failures)} new failures"
        )


def run_module(name, work=None):
    """The Outcome of `test.<name>`, with a warm-up of `work` unless that is None."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        try:
            return process.submit(_compare, name, work).result()
        except BrokenProcessPool:
            return Outcome(new_failures={name: "the process crashed"})


def without_graph(functions):
    """The reason, by key, for each of a dict of jitted functions that runs as the original."""
    graphs = {key: function.graph() for key, function in functions.items()}
    return {key: text.strip() for key, text in graphs.items() if text.startswith(NO_GRAPH)}


def _compare(name, work):
    module = importlib.import_module(f"test.{name}")
    already_failing = _failures(module)
    jitted = _jit_tests(module)
    with contextlib.nullcontext() if work is None else warmup(work):
        failing = _failures(module)
    called = {key: function for key, function in jitted.items() if function.stats().calls}
    return Outcome(
        len(called),
        without_graph(called),
        {key: text for key, text in failing.items() if key not in already_failing},
    )


def _cases(suite):
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from _cases(test)
        else:
            yield test


def _failures(module):
    result = unittest.TestResult()
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.chdir(scratch),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        unittest.defaultTestLoader.loadTestsFromModule(module).run(result)
    # A subtest's id is its test's, then a space and its parameters.
    return {
        test.id().split()[0].removeprefix("test."): text
        for test, text in result.failures + result.errors
    }


def _jit_tests(module):
    """Replace the test methods, and the helper methods beside them, by jitted ones."""
    cases = _cases(unittest.defaultTestLoader.loadTestsFromModule(module))
    classes = {base for case in cases for base in type(case).__mro__}
    jitted = {}
    for owner in (base for base in classes if base.__module__.startswith("test.")):
        for name, function in list(vars(owner).items()):
            if inspect.isfunction(function):
                key = f"{owner.__module__.removeprefix('test.')}.{owner.__name__}.{name}"
                jitted[key] = _jit_innermost(function)
                if jitted[key].__wrapped__ is function:
                    setattr(owner, name, jitted[key])
    return jitted


def _jit_innermost(function):
    """Jit the function itself, or in place the one that its decorators hold in a closure."""
    inner = getattr(function, "__wrapped__", None)
    for cell in function.__closure__ or ():
        if inspect.isfunction(inner) and cell.cell_contents is inner:
            jitted = _jit_innermost(inner)
            if jitted.__wrapped__ is inner:
                cell.cell_contents = jitted
            return jitted
    return seamjit.jit(function)
