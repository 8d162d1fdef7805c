"""A heat map as inline SVG."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from cloudhop.evaluation.charts import text

# From light to dark in even steps of lightness, so that it also reads without colour.
_RAMP = np.array([(247, 251, 255), (158, 202, 225), (49, 130, 189), (8, 48, 107)])
_WIDTH, _ROW, _BASELINE, _LETTER = 860, 30, 18, 7


class Axis(NamedTuple):
    title: str
    labels: Sequence[str]


class Square(NamedTuple):
    share: float | None
    """Its place on the colour scale, from 0 to 1. None leaves it gray."""
    text: str
    tip: str


def heat_map(across: Axis, down: Axis, squares: Sequence[Sequence[Square]]) -> str:
    """`squares` has a row for each label of `down`."""
    left = 16 + _LETTER * max(map(len, [down.title, *down.labels]))
    longest = max(map(len, [*across.labels, *(square.text for row in squares for square in row)]))
    column = max(12 + _LETTER * longest, min(110, (_WIDTH - left) // len(across.labels)))
    floor = _ROW * (1 + len(squares))
    marks = [text(left - 8, _BASELINE, down.title, "end", 'font-weight="600"')]
    for number, (label, row) in enumerate(zip(down.labels, squares, strict=True), 1):
        marks.append(text(left - 8, _ROW * number + _BASELINE, label, "end"))
        marks += (
            _square(square, left + column * place, _ROW * number, column)
            for place, square in enumerate(row)
        )
    marks += (
        text(left + column * place + column // 2, floor + 15, label)
        for place, label in enumerate(across.labels)
    )
    right = left + column * len(across.labels)
    marks.append(text((left + right) // 2, floor + 35, across.title, "middle", 'font-weight="600"'))
    width = max(right, _WIDTH)
    # A wide grid scrolls: shrunk to the page, its figures could not be read.
    size = f'viewBox="0 0 {width} {floor + 44}" style="min-width:{width}px"'
    return f'<div style="overflow-x:auto"><svg role="img" {size}>{"".join(marks)}</svg></div>'


def _square(square: Square, x: int, y: int, width: int) -> str:
    fill, ink = "#d9d9d9", ""
    if square.share is not None:
        stops = np.linspace(0, 1, len(_RAMP))
        fill = "#" + bytes(round(np.interp(square.share, stops, part)) for part in _RAMP.T).hex()
        ink = 'fill="#fff"' if square.share > 0.62 else ""
    box = f'<rect x="{x}" y="{y}" width="{width - 2}" height="{_ROW - 2}" fill="{fill}"/>'
    figure = text(x + width // 2, y + _BASELINE, square.text, "middle", ink)
    return f"<g><title>{escape(square.tip)}</title>{box}{figure}</g>"
