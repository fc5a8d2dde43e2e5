"""What a report holds."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Finding:
    """One thing to say about a line."""

    kind: str  # fallback, exit, narrow, fused, eigen, kernel, remark, refusal or fault
    text: str
    effects: str = ""
    count: int = 0
    share: float = 0.0
    advice: str = ""

    @property
    def figures(self) -> str:
        times = "once" if self.count == 1 else f"{self.count:,} times"
        share = f", {percent(self.share)} of the time" if self.share else ""
        return times + share if self.count else ""


@dataclass
class Line:
    number: int
    source: str
    where: str = ""  # native, Eigen or Python; empty for a line that did nothing
    types: dict[str, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    share: float = 0.0

    @property
    def typed_names(self) -> str:
        return ", ".join(f"{name}: {kind}" for name, kind in self.types.items())


@dataclass
class Block:
    """A basic block of the generic graph."""

    number: int
    depth: int
    ops: list[tuple[str, str]]  # Each one's text, and where it runs.
    targets: list[int]
    line: int


@dataclass
class Function:
    name: str
    file: str
    line: int
    status: str
    lines: list[Line] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)

    @property
    def place(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line}" if self.file else ""


@dataclass
class Advice:
    place: str
    finding: Finding


@dataclass(repr=False)
class Report:
    """Where each line ran, and what to change. Print it, show it in a notebook, or save it."""

    title: str
    note: str
    functions: list[Function]
    advice: list[Advice]  # Costliest first.
    shares: dict[str, float]  # Of the time, by where it went.
    result: Any = None

    def __str__(self) -> str:
        from seamjit._report.terminal import as_text

        return as_text(self)

    __repr__ = __str__

    def __rich__(self) -> Any:
        from seamjit._report.terminal import renderable

        return renderable(self)

    def _repr_html_(self) -> str:
        from seamjit._report.page import fragment

        return fragment(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page, which also draws the graph."""
        from seamjit._report.page import page

        Path(path).write_text(page(self), encoding="utf-8", errors="backslashreplace")


NOTHING_TO_CHANGE = "Nothing: no costly fallback or exit was seen."


def percent(share: float) -> str:
    return "<1%" if share < 0.005 else f"{share:.0%}"
