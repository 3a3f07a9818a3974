"""The figures as Markdown tables, and the comparisons as a chart."""

from collections.abc import Sequence
from html import escape
from math import log10

from benchmarks.speed.harness import Figure, Row

_LEFT, _DECADE, _LINE = 470, 100, 40


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def tables(results: Sequence[Row | Figure]) -> str:
    rows = [
        f"| {row.work} | {_number(row.ours)} | {row.peer} | {_number(row.theirs)} | {_number(row.ratio)}× |"
        for row in results
        if isinstance(row, Row)
    ]
    figures = [f"| {item.what} | {item.value} |" for item in results if isinstance(item, Figure)]
    parts = (
        ("| Work | Everwas, ms | Peer | Peer, ms | Ratio |\n|---|--:|---|--:|--:|", rows),
        ("| What | Measured |\n|---|---|", figures),
    )
    return "\n\n".join("\n".join((heading, *lines)) for heading, lines in parts if lines)


def chart(rows: Sequence[Row]) -> str:
    """A bar for each ratio, on a logarithmic scale that starts at parity."""

    def x(ratio: float) -> float:
        return round(_LEFT + _DECADE * log10(ratio), 1)

    bottom = 50 + _LINE * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 860 {bottom + 34}" width="860" '
        'font-family="system-ui, sans-serif" font-size="13" fill="#1d2233">',
        '<rect width="100%" height="100%" rx="12" fill="#f7f6f2"/>',
        '<text x="20" y="30" font-size="16" font-weight="600">Times as fast as the peer</text>',
    ]
    for ratio in (1, 10, 100, 1000):
        parts.append(f'<path d="M{x(ratio)} 46V{bottom}" stroke="#d5d3ca"/>')
        parts.append(f'<text x="{x(ratio)}" y="{bottom + 18}" text-anchor="middle" fill="#5d6475">{ratio}×</text>')
    for place, row in enumerate(rows):
        y, colour = 56 + _LINE * place, "#2a9d7c" if row.ratio >= 1 else "#d9695f"
        left, right = sorted((x(1), x(row.ratio)))
        parts += (
            f'<text x="20" y="{y + 10}">{escape(row.work)}</text>',
            f'<text x="20" y="{y + 25}" font-size="11" fill="#5d6475">{escape(row.peer)}</text>',
            f'<rect x="{left}" y="{y + 2}" width="{right - left:.1f}" height="20" rx="3" fill="{colour}"/>',
            f'<text x="{right + 8}" y="{y + 17}" font-weight="600">{_number(row.ratio)}×</text>',
        )
    return "\n".join((*parts, "</svg>\n"))
