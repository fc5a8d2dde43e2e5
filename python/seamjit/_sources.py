"""Source that `linecache` lacks. The frontend trusts it only if it compiles to the same code."""

import ast
import contextlib
import importlib.util
import io
import linecache
import symtable
import sys
import weakref
import zipimport
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from seamjit import _core

# A function's name and first line, and the text of a module that defines it there.
Excerpt = tuple[str, int, str]

# By the id of the function that they came with, for as long as it lives.
_received: dict[int, list[Excerpt]] = {}
_excerpts: weakref.WeakKeyDictionary[CodeType, str] = weakref.WeakKeyDictionary()


def lines_of(source: bytes) -> list[str]:
    return io.StringIO(importlib.util.decode_source(source)).readlines()


def load_from_archive(filename: str, namespace: dict[str, Any]) -> None:
    """`linecache` would take a zipped file for UTF-8, and a form feed for the end of a line."""
    loader = namespace.get("__loader__")
    if isinstance(loader, zipimport.zipimporter) and filename.endswith(".py"):
        with contextlib.suppress(OSError):
            linecache.cache[filename] = (0, None, lines_of(loader.get_data(filename)), filename)


def candidates(code: CodeType) -> Iterator[list[str]]:
    """The lines of each module that may have defined `code`."""
    for text in _texts(code):
        yield io.StringIO(text, newline=None).readlines()


def _texts(code: CodeType) -> Iterator[str]:
    for excerpts in reversed(list(_received.values())):
        for name, line, text in excerpts:
            if name == code.co_name and line == code.co_firstlineno:
                yield text
    if not code.co_filename.startswith("<"):
        return
    # Later releases of Python file interactive input by code, not by name.
    if lines_from_code := getattr(linecache, "_getlines_from_code", None):
        yield "".join(lines_from_code(code))
    if code.co_filename == "<string>":
        yield from _command()
    else:
        yield from _magic_bodies(code.co_name.strip("<>"))


def _command() -> Iterator[str]:
    """The program of `python -c`, which follows the first option that ends in c."""
    for option, text in zip(sys.orig_argv, sys.orig_argv[1:], strict=False):
        if option.startswith("-") and option.endswith("c"):
            yield text
            return


def _magic_bodies(name: str) -> Iterator[str]:
    """The cells that IPython ran under a magic such as %%time, which compiles them itself."""
    shell: Any = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    for cell in reversed(shell.history_manager.input_hist_raw if shell else []):
        if cell.lstrip().startswith("%%") and name in cell:
            yield shell.transform_cell(cell.lstrip().partition("\n")[2])


def excerpt(function: FunctionType) -> Excerpt | None:
    """What another process needs of a function's source: the top-level statement that holds it."""
    code = function.__code__
    if code not in _excerpts:
        lines = _core.trusted_lines(code, function.__globals__)
        if not lines:
            return None
        _excerpts[code] = _statement_at(code.co_firstlineno, lines)
    return code.co_name, code.co_firstlineno, _excerpts[code]


def _statement_at(line: int, lines: list[str]) -> str:
    text = "".join(lines)
    statement = next(each for each in ast.parse(text).body if line <= (each.end_lineno or 0))
    first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
    kept = "\n" * (first - 1) + "".join(lines[first - 1 : statement.end_lineno]) + "\n"
    # A method call compiles differently on a name that the module imports.
    with contextlib.suppress(SyntaxError):
        symbols = symtable.symtable(text, "<excerpt>", "exec").get_symbols()
        kept += "".join(f"import {each.get_name()}\n" for each in symbols if each.is_imported())
    return kept


def receive(excerpts: list[Excerpt], function: object) -> None:
    if excerpts:
        _received[id(function)] = excerpts
        weakref.finalize(function, _received.pop, id(function), None).atexit = False
