"""The errors of `strict=True`: where Python is needed, why, and what to do about it."""

import os
from types import CodeType

from seamjit._advice import HOIST, MOVE_OUT
from seamjit._excerpts import Span, split_at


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
    lines.append(f"  {MOVE_OUT}, or remove strict=True.")
    return FallbackError("\n".join(lines))


def loop_error(
    loop_code: CodeType, loop_line: int, code: CodeType, span: Span, what: str
) -> FallbackError:
    before, culprit, after = split_at(code, span)
    before = before.lstrip()
    place = f"  {os.path.basename(code.co_filename)}:{span[0]}    "
    return FallbackError(
        f"{loop_code.co_name}() needs Python inside a loop, which strict=True forbids.\n"
        f"{place}{before}{culprit}{after}\n"
        f"{' ' * len(place + before)}{'^' * len(culprit)}\n"
        f"  This is {what}, so Python would run it on most passes of the loop"
        f" at line {loop_line}.\n"
        f"  {HOIST}, or remove strict=True to allow it."
    )
