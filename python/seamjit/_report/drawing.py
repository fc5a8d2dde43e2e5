"""Draws a function's graph as SVG: blocks in a column, jumps on the right and loops on the left."""

from html import escape

from seamjit._report.report import Block

_WIDTH, _ROW, _GAP, _INDENT, _LANE = 290, 17, 22, 22, 12
_LONGEST = 36


def draw(blocks: list[Block]) -> str:
    order = {block.number: index for index, block in enumerate(blocks)}
    edges = [(i, order[t]) for i, b in enumerate(blocks) for t in dict.fromkeys(b.targets)]
    backs = _lanes([(a, b) for a, b in edges if b <= a])
    skips = _lanes([(a, b) for a, b in edges if b > a + 1])
    lefts = [20 + _LANE * max(backs.values(), default=0) + _INDENT * b.depth for b in blocks]
    tops, bottoms = [], []
    y = 4
    for block in blocks:
        tops.append(y)
        bottoms.append(y + _ROW * (len(block.ops) + 1) + 10)
        y = bottoms[-1] + _GAP
    right = max(lefts) + _WIDTH
    parts = [_box(*place) for place in zip(blocks, lefts, tops, bottoms, strict=True)]
    for a, b in edges:
        if (a, b) in backs:
            lane = min(lefts) - 6 - _LANE * backs[a, b]
            route = f"M{lefts[a]} {bottoms[a] - 10}H{lane}V{tops[b] + 12}H{lefts[b]}"
            head = "l-7 -4m7 4l-7 4"
        elif (a, b) in skips:
            lane = right + 6 + _LANE * skips[a, b]
            route = f"M{lefts[a] + _WIDTH} {bottoms[a] - 10}H{lane}V{tops[b] + 12}"
            route, head = f"{route}H{lefts[b] + _WIDTH}", "l7 -4m-7 4l7 4"
        else:
            route = f"M{max(lefts[a], lefts[b]) + 60} {bottoms[a]}V{tops[b]}"
            head = "l-4 -7m4 7l4 -7"
        parts.append(f'<path d="{route}{head}"/>')
    width = right + 12 + _LANE * max(skips.values(), default=0)
    return f'<svg role="img" aria-label="graph" width="{width}" height="{y}">{"".join(parts)}</svg>'


def _lanes(edges: list[tuple[int, int]]) -> dict[tuple[int, int], int]:
    """Edges that overlap get different lanes, the shorter one inside."""
    lanes: dict[tuple[int, int], int] = {}
    for edge in sorted(edges, key=lambda edge: abs(edge[0] - edge[1])):
        crossed = (n for e, n in lanes.items() if min(e) <= max(edge) and min(edge) <= max(e))
        lanes[edge] = max(crossed, default=0) + 1
    return lanes


def _box(block: Block, left: int, top: int, bottom: int) -> str:
    heading = f"b{block.number}" + f" · line {block.line}" * bool(block.line)
    rows = (
        f'<text class="{where}" x="{left + 10}" y="{top + _ROW * row}">'
        f"{escape(text[:_LONGEST] + '…' * (len(text) > _LONGEST))}</text>"
        for row, (text, where) in enumerate([(heading, "dim"), *block.ops], 1)
    )
    box = f'<rect x="{left}" y="{top}" width="{_WIDTH}" height="{bottom - top}" rx="6"/>'
    return box + "".join(rows)
