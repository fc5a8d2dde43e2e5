"""`seamjit run --report`: profiles a script's functions, and writes their report as it ends."""

import atexit
import contextlib
import os
import sys
from pathlib import Path
from typing import Any

from seamjit import _script_function
from seamjit._function import JitFunction
from seamjit._report import profiling, report_of


def report_at_exit(target: str) -> None:
    """`target` is a file, or - for standard error. Raises OSError now if it cannot be written."""
    path = None if target == "-" else Path(target).absolute()
    if path is not None:
        path.open("a").close()
    functions: list[JitFunction[..., Any]] = []
    _script_function.observers.append(functions.append)
    profile = contextlib.ExitStack()
    profile.enter_context(profiling())
    owner = os.getpid()

    @atexit.register
    def write() -> None:
        if os.getpid() != owner:
            return
        profile.close()
        report = report_of(function for function in functions if function.stats().calls)
        if path is None:
            print(report, file=sys.stderr)
        elif path.suffix == ".html":
            report.save(path)
        else:
            path.write_text(f"{report}\n", encoding="utf-8")
