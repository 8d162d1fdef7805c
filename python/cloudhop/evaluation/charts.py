"""Charts as inline SVG, so that a report needs no library and no network."""

from __future__ import annotations

import math
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a5195", "#555555")
_WIDTH, _RIGHT, _TOP, _BOTTOM, _ROW = 860, 24, 12, 44, 24


class Line(NamedTuple):
    label: str
    x: Sequence[float]
    y: Sequence[float]
    band: tuple[Sequence[float], Sequence[float]] | None = None
    dashed: bool = False


class _Scale:
    """From values to pixels, over a range that ends on round ticks."""

    def __init__(self, low: float, high: float, start: float, end: float) -> None:
        rough = ((high - low) or 1) / 7
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first = math.floor(low / step)
        self.ticks: list[float] = [
            step * index for index in range(first, max(math.ceil(high / step), first + 1) + 1)
        ]
        self._start, self._end = start, end

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self._start + share * (self._end - self._start), 1)


def text(x: float, y: float, words: str, anchor: str = "middle", attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" {attributes}>{escape(words)}</text>'


def _frame(across: _Scale, height: int, title: str, marks: list[str]) -> str:
    floor = height - _BOTTOM
    grid = [
        f'<path class="grid" d="M{across(tick)} {_TOP}V{floor}"/>'
        + text(across(tick), floor + 16, f"{tick:,.10g}")
        for tick in across.ticks
    ]
    middle = (across(across.ticks[0]) + across(across.ticks[-1])) / 2
    body = "".join([*grid, *marks, text(middle, height - 6, title)])
    return f'<svg role="img" viewBox="0 0 {_WIDTH} {height}">{body}</svg>'


def legend(labels: Sequence[str], colours: Sequence[str] = COLOURS) -> str:
    keys = (
        f'<span><i style="background:{colour}"></i>{escape(label)}</span>'
        for label, colour in zip(labels, colours, strict=False)
    )
    return f'<p class="legend">{"".join(keys)}</p>'


def _rows(labels: Sequence[str], highest: float) -> tuple[_Scale, int, list[str], list[int]]:
    short = [label if len(label) <= 34 else "…" + label[-33:] for label in labels]
    left = 20 + 8 * max(map(len, short))
    middles = [_TOP + _ROW * row + _ROW // 2 for row in range(len(labels))]
    marks = [text(left - 8, y + 4, label, "end") for label, y in zip(short, middles, strict=True)]
    return (
        _Scale(0, highest, left, _WIDTH - _RIGHT),
        _TOP + _ROW * len(labels) + _BOTTOM,
        marks,
        middles,
    )


def intervals(
    labels: Sequence[str], spans: Sequence[tuple[float, float, float]], title: str
) -> str:
    """A dot on a bar for each (low, estimate, high)."""
    across, height, marks, middles = _rows(labels, max(high for _, _, high in spans))
    for y, (low, estimate, high) in zip(middles, spans, strict=True):
        marks.append(
            f'<path d="M{across(low)} {y}H{across(high)}" stroke="{COLOURS[5]}" stroke-width="10"/>'
            f'<circle cx="{across(estimate)}" cy="{y}" r="3.5" fill="{COLOURS[0]}"/>'
        )
    return _frame(across, height, title, marks)


def shares(
    labels: Sequence[str], percents: Sequence[Sequence[float]], colours: Sequence[str], title: str
) -> str:
    across, height, marks, middles = _rows(labels, 100)
    for y, parts in zip(middles, percents, strict=True):
        start = 0.0
        for part, colour in zip(parts, colours, strict=False):
            bar = f"M{across(start)} {y}H{across(start + part)}"
            marks.append(f'<path d="{bar}" stroke="{colour}" stroke-width="16"/>')
            start += part
    return _frame(across, height, title, marks)


def lines(series: Sequence[Line], x_title: str, y_title: str) -> str:
    """At most one line a colour."""
    height, left = 340, 64
    xs = [x for line in series for x in line.x]
    across = _Scale(min(xs), max(xs), left, _WIDTH - _RIGHT - 16)
    up = _Scale(
        0,
        max(max(line.band[1] if line.band else line.y) for line in series),
        height - _BOTTOM,
        _TOP,
    )
    marks = [
        f'<path class="grid" d="M{left} {up(tick)}H{across(across.ticks[-1])}"/>'
        + text(left - 8, up(tick) + 4, f"{tick:,.10g}", "end")
        for tick in up.ticks
    ]
    marks.append(f'<g transform="rotate(-90)">{text(-(height - _BOTTOM) / 2, 14, y_title)}</g>')

    def points(x: Sequence[float], y: Sequence[float]) -> str:
        return " ".join(f"{across(a)},{up(b)}" for a, b in zip(x, y, strict=True))

    for line, colour in zip(series, COLOURS, strict=False):
        if line.band:
            outline = points([*line.x, *line.x[::-1]], [*line.band[0], *line.band[1][::-1]])
            marks.append(f'<polygon points="{outline}" fill="{colour}" opacity=".2"/>')
        path = points(line.x, line.y)
        stroke = f'stroke="{colour}" stroke-width="2"' + ' stroke-dasharray="6 5"' * line.dashed
        marks.append(f'<polyline points="{path}" fill="none" {stroke}/>')
    return legend([line.label for line in series]) + _frame(across, height, x_title, marks)
