"""Builds C++ programs outside the checkout, against the installed package, and runs them with an
empty environment."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.processes import needs_libpython

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/embedding.md").read_text()
BLOCKS = re.findall(r"^(?:<!-- (\S+) -->\n)?```(\w+)\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)


def text_of(name):
    """Join the page's code blocks that a comment marks as part of the file `name`."""
    return "\n".join(code for file, _, code in BLOCKS if file == name)


def build(folder, *files):
    """Write out the page's `files`, and run the page's own build commands."""
    for name in files:
        (folder / name).write_text(text_of(name))
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path}
    subprocess.run(["sh", "-ec", text_of("build.sh")], cwd=folder, env=environment, check=True)


def run(program, folder):
    return subprocess.check_output([program], cwd=folder, env={}, text=True, timeout=300)


def test_all_the_pages_code_is_built():
    assert all(file for file, language, _ in BLOCKS if language in ("cpp", "python", "cmake"))


@needs_libpython
def test_the_example_runs_from_any_folder(tmp_path):
    shutil.copytree(
        ROOT / "examples/host", tmp_path, dirs_exist_ok=True, ignore=lambda *_: ["build"]
    )
    build(tmp_path)
    assert "Every drone reached its place." in run(tmp_path / "build/host_example", "/")

    law = tmp_path / "control.py"
    law.write_text(law.read_text().replace("- host.wind", "+ host.wind"))
    assert subprocess.run([tmp_path / "build/host_example"], env={}).returncode == 1


@needs_libpython
def test_the_first_program_prints_what_the_page_says(tmp_path):
    build(tmp_path, "CMakeLists.txt", "main.cc", "cost.py")
    assert run(tmp_path / "build/app", tmp_path) == text_of("output")


@needs_libpython
def test_the_pages_fragments_hold_with_other_vector_flags(tmp_path):
    shutil.copytree(ROOT / "tests/embedding", tmp_path, dirs_exist_ok=True)
    build(tmp_path, "tour.inc", "tour.py")
    assert "ZeroDivisionError" in run(tmp_path / "build/tour", tmp_path)
