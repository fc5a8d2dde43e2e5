"""Source as people save and run it. Each form behaves like a clean file."""

import codecs
import importlib
import linecache
import runpy
import sys
import traceback
import zipfile

import pytest

from seamjit import _scripts, jit
from tests.support.checks import assert_native
from tests.support.processes import run_python

CLEAN = '''\
"""Sums."""

def total(n, stop):
    """The sum."""
    size = 0
    for i in range(n):
        assert i >= 0
        size += i * 6 // (stop - i)
    return size
'''
FAILING_LINE = "size += i * 6 // (stop - i)"


def named(name):
    return CLEAN.replace("size", name).replace("Sums", name)


# Each is the file's bytes, and what it calls `size`.
FORMS = {
    "bom": (codecs.BOM_UTF8 + CLEAN.encode(), "size"),
    "crlf": (CLEAN.replace("\n", "\r\n").encode(), "size"),
    "cr": (CLEAN.replace("\n", "\r").encode(), "size"),
    "form_feed": (CLEAN.replace("\ndef", "\f\n\fdef").replace("Sums", "a\fb").encode(), "size"),
    "line_separator": (CLEAN.replace("Sums", "a\u2028b\x85c").encode(), "size"),
    "tabs": (CLEAN.replace("    ", "\t").encode(), "size"),
    "no_final_newline": (CLEAN.rstrip().encode(), "size"),
    "latin_1": (f"# coding: latin-1\n{named('größe')}".encode("latin-1"), "größe"),
    "shift_jis": (f"#!python\n# coding=shift_jis\n{named('合計')}".encode("shift_jis"), "合計"),
    "non_ascii": (named("Σ").encode(), "Σ"),
    "nfkc": (named("ﬁµ").replace("return ﬁµ", "return fiμ").encode(), "ﬁµ"),
}


def imported(entry, monkeypatch):
    monkeypatch.syspath_prepend(entry)
    module = importlib.import_module("saved_form")
    del sys.modules["saved_form"]
    return vars(module)


def from_file(source, folder, monkeypatch):
    (folder / "saved_form.py").write_bytes(source)
    return imported(folder, monkeypatch)


def from_zip(source, folder, monkeypatch):
    with zipfile.ZipFile(folder / "forms.zip", "w") as archive:
        archive.writestr("saved_form.py", source)
    return imported(folder / "forms.zip", monkeypatch)


def from_host(source, folder, monkeypatch):
    (folder / "saved_form.py").write_bytes(source)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    loader = _scripts.Loader(str(folder / "saved_form.py"), is_file=True)
    return {**loader.run(None, {}), "loader": loader}


@pytest.mark.parametrize("load", [from_file, from_zip, from_host])
@pytest.mark.parametrize("source, name", FORMS.values(), ids=FORMS)
def test_a_saved_form(source, name, load, tmp_path, monkeypatch):
    namespace = load(source, tmp_path, monkeypatch)
    f = jit(namespace["total"])
    assert_native(f, 9, 20)

    places = []
    for function in (f, f.__wrapped__):
        with pytest.raises(ZeroDivisionError) as raised:
            function(9, 5)
        last = traceback.extract_tb(raised.tb)[-1]
        places.append((last.filename, last.name, last.lineno, last.colno, last.end_colno))
    assert places[0] == places[1]

    lines = {line.number: line for line in f.explain(50, 99).functions[0].lines}
    assert lines[last.lineno].source.strip() == FAILING_LINE.replace("size", name)
    assert lines[last.lineno].where == "native"


def test_lambdas_that_share_a_line():
    first, second, outer = lambda x: x * 2 + 1, lambda x: x * 3 + 1, lambda k: lambda x: x * k + 1
    for function in (first, second, outer(5)):
        assert_native(jit(function), 7)


def test_stacked_decorators():
    def same(function):
        return function

    @same
    @jit
    @same
    @(
        same  # The definition's first line is not that of its first decorator's expression.
    )
    def middle(x):
        return x * x + 1

    @(
        jit  # Nor here.
    )
    def first(x):
        return x * x + 2

    assert_native(middle, 7)
    assert_native(first, 7)


def test_a_relative_path_after_chdir(tmp_path, monkeypatch):
    (tmp_path / "relative_form.py").write_text(CLEAN)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(linecache, "cache", {})
    f = jit(runpy.run_path("relative_form.py")["total"])
    monkeypatch.chdir("/")
    assert_native(f, 9, 20)


CHECK = """
import seamjit, sys
f = total if hasattr(total, "stats") else seamjit.jit(total)
original = f.__wrapped__
agrees = [f(9, 20) for _ in range(5)] == [original(9, 20)] * 5
print(agrees, f.stats().native_entries > 0, "native" in str(f.explain(50, 99)), f is total)
try:
    f(9, 5)
except ZeroDivisionError:
    print(sys.exc_info()[2].tb_next.tb_lineno - original.__code__.co_firstlineno)
"""


@pytest.mark.parametrize(
    "options, form",
    [
        (["-O"], "bom"),
        (["-OO", "-m", "seamjit", "run"], "latin_1"),
        (["-X", "no_debug_ranges", "-m", "seamjit", "run"], "cr"),
    ],
)
def test_options_of_python(options, form, tmp_path):
    (tmp_path / "script.py").write_bytes(FORMS[form][0] + CHECK.encode())
    printed = run_python(*options, "script.py", cwd=tmp_path, SEAMJIT_WARMUP="0")
    assert printed.split() == ["True", "True", "True", str("run" in options), "5"]
