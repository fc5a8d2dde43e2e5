"""Names machine code for Linux's `perf`, which looks for such names in a file of its choosing."""

import contextlib
import os

from seamjit._variables import whole_number

_ENABLED = whole_number("SEAMJIT_PERF_MAP")


def note(address: int, object_code: bytes, title: str) -> None:
    if not _ENABLED:
        return
    # The object file is a little longer than its code, and the rest of those pages never runs.
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW
    with (
        contextlib.suppress(OSError),
        open(os.open(f"/tmp/perf-{os.getpid()}.map", flags, 0o600), "w", encoding="utf-8") as file,
    ):
        file.write(f"{address:x} {len(object_code):x} seamjit:{title}\n")
