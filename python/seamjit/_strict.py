"""The errors of `strict=True`: where Python is needed, why, and what to do about it."""

import linecache
import os
from types import CodeType


class FallbackError(Exception):
    """A function jitted with `strict=True` needs Python where it should not."""

    __module__ = "seamjit"


def function_error(function: object, why_not: str) -> FallbackError:
    code = getattr(function, "__code__", function)
    name = getattr(code, "co_name", repr(function))
    lines = [f"{name}() cannot be compiled, which strict=True forbids."]
    if isinstance(code, CodeType):
        lines.append(f"  {os.path.basename(code.co_filename)}:{code.co_firstlineno}")
    lines.append(f"  It would run as the original because {why_not}.")
    lines.append("  Move its numeric work to a plain function, or remove strict=True.")
    return FallbackError("\n".join(lines))


def loop_error(
    loop_code: CodeType, loop_line: int, code: CodeType, span: tuple[int, int, int, int], what: str
) -> FallbackError:
    line, column, end_line, end_column = span
    # Columns count UTF-8 bytes.
    text = linecache.getline(code.co_filename, line).rstrip().encode()
    before = text[:column].decode().lstrip()
    culprit = text[column : end_column if end_line == line else None].decode()
    place = f"  {os.path.basename(code.co_filename)}:{line}    "
    return FallbackError(
        f"{loop_code.co_name}() needs Python inside a loop, which strict=True forbids.\n"
        f"{place}{text.decode().lstrip()}\n"
        f"{' ' * len(place + before)}{'^' * len(culprit)}\n"
        f"  This is {what}, so Python would run it on most passes of the loop"
        f" at line {loop_line}.\n"
        "  Work it out before the loop, into an array if it varies, or remove strict=True to"
        " allow it."
    )
