"""A report as HTML. It has no script and fetches nothing, and all its text is escaped."""

from html import escape
from importlib.resources import files

from seamjit._report.drawing import draw
from seamjit._report.report import NOTHING_TO_CHANGE, Finding, Function, Line, Report, percent


def _tag(name: str, text: str, style: str = "") -> str:
    return f'<{name} class="{style}">{escape(text)}</{name}>' if text else ""


def _prose(text: str) -> str:
    """Text that starts with a piece of source in backticks shows that as code."""
    source, _, rest = text[1:].rpartition("` ")
    return f"{_tag('code', source)} {escape(rest)}" if text[:1] == "`" and source else escape(text)


def _finding(finding: Finding) -> str:
    details = " · ".join(filter(None, (finding.figures, finding.effects)))
    return (
        f'<div class="finding">{_tag("strong", finding.kind, finding.kind)} '
        f"{_prose(finding.text)}{_tag('div', details, 'dim')}</div>"
    )


def _row(line: Line) -> str:
    return (
        f'<tr class="on-{line.where}"><td class="number dim">{line.number}</td>'
        f'<td class="where">{_tag("span", line.where, f"badge {line.where}")}</td>'
        f'<td class="number">{escape(percent(line.share)) if line.share else ""}</td>'
        f"<td>{_tag('span', line.typed_names, 'types dim')}{_tag('code', line.source, 'source')}"
        f"{''.join(map(_finding, line.findings))}</td></tr>"
    )


def _function(function: Function, shows_graph: bool) -> str:
    graph = ""
    if function.blocks:
        graph = f"<details{' open' * shows_graph}><summary>Graph</summary>"
        graph += f"{draw(function.blocks)}</details>"
    return (
        f"<section><h2>{_tag('code', function.name)} "
        f"{_tag('span', f'{function.place} · {function.status}'.strip(' ·'), 'dim')}</h2>"
        f"<table>{''.join(map(_row, function.lines))}</table>{graph}</section>"
    )


def fragment(report: Report, *, shows_graph: bool = False) -> str:
    shares = [(where, share) for where, share in report.shares.items() if share]
    bar = "".join(f'<i class="{where}" style="flex:{share:.4f}"></i>' for where, share in shares)
    legend = " ".join(_tag("strong", f"{where} {percent(share)}", where) for where, share in shares)
    advice = "".join(
        f"<li>{_tag('span', item.place, 'dim')} {_prose(item.finding.text)} "
        f"{_tag('strong', item.finding.figures, item.finding.kind)}"
        f"{_tag('div', item.finding.advice + '.', 'remedy')}</li>"
        for item in report.advice
    )
    style = (files(__package__) / "page.css").read_text(encoding="utf-8")
    return (
        f'<div class="seamjit"><style>{style}</style>{_tag("h1", report.title)}'
        f'{_tag("p", report.note, "dim")}<div class="bar">{bar}</div><p class="legend">{legend}</p>'
        "<section><h2>What to change, costliest first</h2>"
        f"{f'<ol>{advice}</ol>' if advice else _tag('p', NOTHING_TO_CHANGE, 'empty')}</section>"
        f"{''.join(_function(function, shows_graph) for function in report.functions)}</div>"
    )


def page(report: Report) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy"'
        " content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        f"<title>{escape(report.title)}</title></head>"
        f'<body style="margin:0;background:#f6f7f9">{fragment(report, shows_graph=True)}'
        "</body></html>\n"
    )
