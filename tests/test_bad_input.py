"""Misuse of `jit`, source that cannot be trusted, and errors in the user's program."""

import runpy

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import assert_agrees, assert_native
from tests.support.sources import jit_body

SOURCE = """
def term(i):
    return i * 2

def total(n):
    s = 0
    for i in range(n):
        s += term(i) + 1
    return s
"""


@pytest.mark.parametrize("target", [42, "f", [len]])
def test_not_a_callable(target):
    with pytest.raises(TypeError, match="callable"):
        jit(target)


def test_unknown_option():
    with pytest.raises(TypeError, match="nopython"):
        jit(nopython=True)


def test_function_with_no_source():
    namespace = {}
    exec(SOURCE, namespace)
    f = jit(namespace["total"])
    assert [f(10) for _ in range(3)] == [100] * 3
    assert f.stats().native_entries == 0


EDITS = {
    "constant": SOURCE.replace("+ 1", "+ 5"),
    "constant_type": SOURCE.replace("+ 1", "+ 1.0"),
    "operator": SOURCE.replace("+=", "-="),
    "helper": SOURCE.replace("* 2", "* 3"),
    "moved": "\n\n\n" + SOURCE.replace("+ 1", "+ 5"),
    "syntax_error": "def total(:",
    "emptied": "",
    "deleted": None,
}


@pytest.mark.parametrize("text", EDITS.values(), ids=EDITS)
def test_file_edited_since_import(tmp_path, text):
    path = tmp_path / "program.py"
    path.write_text(SOURCE)
    f = jit(runpy.run_path(str(path))["total"])
    if text is None:
        path.unlink()
    else:
        path.write_text(text)
    assert [repr(f(10)) for _ in range(4)] == ["100"] * 4


@pytest.mark.parametrize(
    "failure",
    [
        "a[i + 100]",
        "1 // (i - k)",
        "1.0 / (i - k)",
        "1 << (k - i - 1)",
        "math.sqrt(k - i - 1)",
        "math.exp(1000.0 * i)",
        "int(math.inf * i)",
        "np.zeros(-i)",
        "a[i] = 2**70 * i",
        "x, y = a",
        "i + None",
        "missing",
        "a.missing",
        "assert i < k, f'reached {i}'",
        "raise KeyError(i)",
    ],
)
def test_an_error_keeps_the_stores_before_it(failure):
    f = jit_body(
        "a, k",
        f"""
        for i in range(len(a)):
            a[i] = i + 1
            if i == k:
                {failure}
            a[i] *= 2
        """,
    )
    assert_native(f, np.zeros(9, np.int64), 99)
    for _ in range(4):
        assert_agrees(f, np.zeros(9, np.int64), 5)
    assert_agrees(f, np.zeros(9, np.int64), 99)
