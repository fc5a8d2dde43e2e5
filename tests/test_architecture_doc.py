"""The dumps in docs/architecture.md are what the product prints. Run this file to rewrite them."""

import re
from pathlib import Path

import numpy as np

from seamjit import _core, jit
from tests.support.checks import assert_native, warmup
from tests.support.sources import compile_source, run_module

PAGE = Path(__file__).parent.parent / "docs" / "architecture.md"
DUMP = re.compile(r"(<!-- ([\w-]+): (.*?) -->\n```text\n).*?(```)", re.DOTALL)
POSITION = re.compile(r" at \d+:\d+-[\d:]+")


def with_fresh_dumps(page):
    source = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    total = jit(run_module(compile_source(source))["total"])
    with warmup(0):
        assert_native(total, np.ones(10), 0)

    def refresh(found):
        heading, stage, pattern, fence = found.groups()
        lines = POSITION.sub("", total.graph(stage)).splitlines()
        shown = [line + "\n" for line in lines if re.search(pattern, line)]
        assert shown, f"nothing matches {pattern} at {stage}"
        return heading + "".join(shown) + fence

    return DUMP.sub(refresh, page)


def test_the_dumps_are_true():
    assert with_fresh_dumps(PAGE.read_text()) == PAGE.read_text()


def test_every_stage_is_described():
    page = PAGE.read_text()
    assert [name for name in _core.stage_names() if name not in page] == []


if __name__ == "__main__":
    PAGE.write_text(with_fresh_dumps(PAGE.read_text()))
