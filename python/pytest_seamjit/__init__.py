"""The pytest plugin. It is outside the package, so that loading it imports nothing else."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from seamjit.testing._checker import Checker

_SIDE_EFFECTS = (
    "Side effects: a compared call first ran twice on copies of its arguments, as the original and"
    " jitted. Output, warnings and logs of those runs were dropped, and their changes to globals,"
    " closures and random generators undone. Any other effect happened three times: mark such a"
    " test with @pytest.mark.seamjit_unchecked."
)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("seamjit")
    group.addoption(
        "--seamjit-check",
        action="store_true",
        help="compare calls of jitted functions with their originals, and fail where they differ",
    )
    group.addoption(
        "--seamjit-rtol",
        type=float,
        help="relative tolerance of --seamjit-check (default: half the digits of each float type)",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "seamjit_unchecked: leave out of --seamjit-check")
    if config.getoption("seamjit_check"):
        from seamjit.testing._checker import Checker

        config.pluginmanager.register(_Check(Checker(config.getoption("seamjit_rtol"))))


class _Check:
    def __init__(self, checker: Checker) -> None:
        self._checker = checker

    # The older style of wrapper, since any version of pytest may load this.
    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, None]:
        if item.get_closest_marker("seamjit_unchecked"):
            yield
            return
        self._checker.start()
        yield
        self._checker.stop()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if not self._checker.differences:
            return
        text = "\n".join(self._checker.differences)
        self._checker.differences.clear()
        if report.failed:
            report.sections.append(("seamjit", text))
        else:
            report.outcome, report.longrepr = "failed", text

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.section("seamjit")
        for name, tally in sorted(self._checker.tallies.items()):
            terminalreporter.line(
                f"{name}: {tally.compared} compared, {tally.native} in machine code,"
                f" {tally.differing} differed"
            )
            for why, count in tally.not_compared.items():
                terminalreporter.line(f"  {count} not compared: {why}")
        if not self._checker.tallies:
            terminalreporter.line("No test called a jitted function in this process.")
        terminalreporter.line(_SIDE_EFFECTS)
