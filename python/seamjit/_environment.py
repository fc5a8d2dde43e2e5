"""Reads the SEAMJIT_ environment variables, once, at import."""

import os

from seamjit import _core


def _whole_number(name: str, most: int) -> int | None:
    text = os.environ.get(name, "").strip()
    if not text:
        return None
    if not text.isdecimal() or int(text) > most:
        raise ValueError(f"{name} must be a whole number from 0 to {most}, not {text!r}")
    return int(text)


ENABLED = not _whole_number("SEAMJIT_DISABLE", 1)

if (warmup := _whole_number("SEAMJIT_WARMUP", 10**12)) is not None:
    _core.set_warmup(warmup)
_core.set_testing(bool(_whole_number("SEAMJIT_TESTING", 1)))
