"""Draws every workload's ratio as a bar, in one SVG image with a panel for each group."""

import math
from html import escape

from .results import Result, Results, mean_ratio
from .suite import GROUPS

PANEL, LABEL, BARS, ROW, TOP = 440, 120, 270, 15, 58
STYLE = ("text{font:11px system-ui,sans-serif;fill:#24292f}.title{font-size:15px;font-weight:600}"
         ".group{font-size:12px;font-weight:600}.note{fill:#57606a}")


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {attributes}>{escape(words)}</text>'


def panel(title: str, results: list[Result], x: int, y: int, unit: float) -> list[str]:
    peer = "the fastest peer" if len(results[0].peers) > 1 else "DuckDB"
    shapes = [text(x + 16, y + 12, f"{title}: {mean_ratio(results):.1f}× {peer}", 'class="group"')]
    for place, result in enumerate(sorted(results, key=Result.ratio, reverse=True)):
        top, width = y + 22 + place * ROW, round(result.ratio() * unit, 1)
        shapes += [text(x + LABEL - 6, top + 9.5, result.name, 'text-anchor="end"'),
                   f'<rect x="{x + LABEL}" y="{top}" width="{width}" height="{ROW - 4}" rx="1.5" '
                   f'fill="{"#4c8fd6" if result.ratio() >= 1 else "#d9822b"}"/>',
                   text(x + LABEL + max(width, unit) + 5, top + 9.5, f"{result.ratio():.1f}×", 'class="note"')]
    return shapes + [f'<path d="M{x + LABEL + unit:.1f} {y + 19}v{len(results) * ROW + 2}" stroke="#24292f" '
                     'stroke-dasharray="2 2"/>']


def chart(results: Results) -> str:
    unit = BARS / math.ceil(max(result.ratio() for result in results.workloads))
    shapes = [text(16, 26, "How many times as fast a compiled job is", 'class="title"'),
              text(16, 44, "Beside the fastest of DuckDB, Polars and ClickHouse; the dashed line is equal speed. "
                   "Headings give geometric means.", 'class="note"')]
    heights = [TOP, TOP]
    for group, members in results.by_group().items():
        column = heights.index(min(heights))
        shapes += panel(GROUPS[group], members, column * PANEL, heights[column], unit)
        heights[column] += 36 + len(members) * ROW
    width, height = 2 * PANEL, max(heights)
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}">',
                      f"<style>{STYLE}</style>", f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>',
                      *shapes, "</svg>"])
