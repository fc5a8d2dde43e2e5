"""The manual's examples run, and its list of native functions is current.

Run this file to rewrite the list.
"""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from seamjit import _core

ROOT = Path(__file__).parent.parent
NATIVE = ROOT / "docs" / "native.md"
# A block under `<!-- name.py -->` is a file of a C++ project, which the host's tests run.
BLOCK = re.compile(r"(<!-- (?:not run|\w+\.py) -->\n)?^```python\n(.*?)^```", re.DOTALL | re.M)
LIST = re.compile(r"(<!-- generated -->\n).*(<!-- end -->)", re.DOTALL)


def examples_of(page):
    return "\n".join(code for skipped, code in BLOCK.findall(page.read_text()) if not skipped)


PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", [p for p in PAGES if examples_of(p)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    script = tmp_path / "example.py"
    script.write_text(examples_of(page))
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([\w./-]+\.\w+)(?:#[\w-]+)?\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def with_fresh_list(page):
    groups = defaultdict(list)
    for key in _core.lowering_names():
        owner, dot, name = key.rpartition(".")
        if owner:
            groups[f"`{owner.lstrip('_')}`"].append(name)
        elif not dot or any(hasattr(each, name) for each in (np.ndarray, np.ufunc, int)):
            groups["Methods of arrays, numbers and ufuncs" if dot else "Builtins"].append(name)
    rows = [
        f"| {owner} | {', '.join(f'`{name}`' for name in sorted(names))} |\n"
        for owner, names in sorted(groups.items())
    ]
    table = "| Of | Native |\n| --- | --- |\n" + "".join(rows)
    return LIST.sub(lambda found: found[1] + table + found[2], page)


def test_the_list_of_native_functions_is_current():
    assert LIST.search(NATIVE.read_text())
    assert with_fresh_list(NATIVE.read_text()) == NATIVE.read_text()


if __name__ == "__main__":
    NATIVE.write_text(with_fresh_list(NATIVE.read_text()))
