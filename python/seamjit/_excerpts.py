"""Pieces of the user's source, by the spans that the graph records."""

import linecache
from types import CodeType

Span = tuple[int, int, int, int]


def split_at(code: CodeType, span: Span) -> tuple[str, str, str]:
    """Return the span's first line as what is before it, in it and after it."""
    line, column, end_line, end_column = span
    # Columns count UTF-8 bytes.
    text = linecache.getline(code.co_filename, line).rstrip().encode()
    end = end_column if end_line == line else len(text)
    before, inside, after = (
        part.decode(errors="replace") for part in (text[:column], text[column:end], text[end:])
    )
    return before, inside, after
