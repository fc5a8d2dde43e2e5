"""A report for a terminal. Everything is `Text`, so that Rich finds no markup in the source."""

import io
import re
import shutil

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from seamjit._report.report import NOTHING_TO_CHANGE, Finding, Function, Report, percent

_STYLES = {
    "native": "green",
    "Eigen": "blue",
    "Python": "red",
    "fallback": "red",
    "exit": "yellow",
    "narrow": "magenta",
}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def _text(text: str, style: str = "") -> Text:
    return Text(_CONTROL.sub(lambda match: repr(match[0])[1:-1], text), style)


def _finding(finding: Finding) -> Text:
    details = "; ".join(filter(None, (finding.figures, finding.effects)))
    text = f"↳ {finding.kind}: {finding.text}" + f" [{details}]" * bool(details)
    return _text(text, _STYLES.get(finding.kind, "cyan"))


def _listing(function: Function) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", style="dim")
    table.add_column()
    table.add_column(justify="right")
    table.add_column(overflow="fold")
    for line in function.lines:
        table.add_row(
            str(line.number),
            _text(line.where, _STYLES.get(line.where, "")),
            percent(line.share) if line.share else "",
            _text(line.source) + _text(f"  # {line.typed_names}" * bool(line.types), "dim"),
        )
        for finding in line.findings:
            table.add_row("", "", "", _finding(finding))
    return table


def renderable(report: Report) -> Group:
    parts: list[RenderableType] = [_text(report.title, "bold"), _text(report.note, "dim")]
    if shares := [f"{where} {percent(share)}" for where, share in report.shares.items() if share]:
        parts.append(_text("Time: " + ", ".join(shares)))
    for function in report.functions:
        heading = _text(function.name, "bold") + _text(f"  {function.place}  {function.status}")
        parts += [Text(), heading, _listing(function)]
    parts += [Text(), _text("What to change, costliest first", "bold")]
    for rank, item in enumerate(report.advice, 1):
        figures = f" [{item.finding.figures}]" * bool(item.finding.figures)
        parts.append(_text(f"{rank}. {item.place}  {item.finding.text}{figures}"))
        parts.append(_text(f"   {item.finding.advice}.", "green"))
    if not report.advice:
        parts.append(_text(NOTHING_TO_CHANGE))
    return Group(*parts)


def as_text(report: Report) -> str:
    """Without colour, which `rich.print(report)` adds."""
    out = io.StringIO()
    width = max(60, shutil.get_terminal_size((160, 24)).columns)
    Console(file=out, width=width, color_system=None, force_jupyter=False).print(renderable(report))
    return "\n".join(line.rstrip() for line in out.getvalue().splitlines())
