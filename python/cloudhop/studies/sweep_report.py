"""One self-contained HTML page about a sweep."""

from __future__ import annotations

import math
from html import escape
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cloudhop import _core
from cloudhop.evaluation import charts
from cloudhop.evaluation.report import page
from cloudhop.studies.grid import as_label, cells_of, describe_cell
from cloudhop.studies.heat_map import Axis, Square, heat_map
from cloudhop.studies.sweep_result import Sweep


class _Figure(NamedTuple):
    key: str
    title: str
    factor: float
    form: str


_FIGURES = [
    _Figure("goal_rate", "episodes that reach the goal (%)", 100, ".1f"),
    _Figure("mean", "mean height (m)", 1, ",.0f"),
    _Figure("relative_to_optimum", "share of the optimum (%)", 100, ".1f"),
]


def report(sweep: Sweep) -> str:
    drawing = _Drawing(sweep)
    sections = [(figure.title.capitalize(), drawing.of(figure)) for figure in _FIGURES]
    sections += [("Summary", sweep._repr_html_()), ("Each cell's own report", _links(sweep))]
    return page("Cloud Hop sweep", f"{sweep._describe()}. Cloud Hop {_core.VERSION}.", sections)


def _links(sweep: Sweep) -> str:
    cells = zip(cells_of(sweep.axes), sweep._outcomes, strict=True)
    items = (
        f'<li><a href="cells/{number}/report.html">{escape(describe_cell(cell))}</a></li>'
        for number, (cell, outcome) in enumerate(cells)
        if not isinstance(outcome, str)
    )
    return f"<ul>{''.join(items)}</ul>"


class _Drawing:
    """Lines along a single axis of numbers, and heat maps for all other grids."""

    def __init__(self, sweep: Sweep) -> None:
        self._cells, self._outcomes = cells_of(sweep.axes), sweep._outcomes
        varying = {name: values for name, values in sweep.axes.items() if len(values) > 1}
        self._axes = varying or dict([next(iter(sweep.axes.items()))])
        self._rows: dict[str, dict[int, dict[str, Any]]] = {}
        """By policy and the cell's number."""
        for number, rows in enumerate(sweep._summaries):
            for row in rows:
                self._rows.setdefault(row["policy"], {})[number] = row

    def of(self, figure: _Figure) -> str:
        spans = {policy: self._spans(policy, figure) for policy in self._rows}
        spans = {policy: span for policy, span in spans.items() if not np.isnan(span).all()}
        if not spans:
            return ""
        (name, values), *other_axes = self._axes.items()
        are_numbers = len(values) > 1 and all(type(value) in (int, float) for value in values)
        if are_numbers and not other_axes and len(spans) <= len(charts.COLOURS):
            lines = [_line(policy, values, span) for policy, span in spans.items()]
            return charts.lines(lines, name, figure.title)
        # One scale for all maps, so that they can be compared.
        estimates = [span[1] for span in spans.values()]
        scale = float(np.nanmin(estimates)), float(np.nanmax(estimates))
        squares = {
            policy: [self._square(figure, number, span, scale) for number in range(span.shape[1])]
            for policy, span in spans.items()
        }
        if not other_axes:
            policies = Axis("policy", [*map(as_label, squares)])
            return heat_map(self._axis(name), policies, [*squares.values()])
        return "".join(self._heat_maps(policy, found) for policy, found in squares.items())

    def _spans(self, policy: str, figure: _Figure) -> NDArray[np.float64]:
        """The low ends, the estimates and the high ends of all cells; NaN where there is none."""
        spans = np.full((3, len(self._cells)), np.nan)
        for number, row in self._rows[policy].items():
            spans[:, number] = [row.get(figure.key + end) for end in ("_low", "", "_high")]
        spans *= figure.factor
        return spans

    def _square(
        self, figure: _Figure, number: int, spans: NDArray[np.float64], scale: tuple[float, float]
    ) -> Square:
        (low, value, high), outcome = spans[:, number], self._outcomes[number]
        where = describe_cell(self._cells[number])
        if isinstance(outcome, str):
            return Square(None, "invalid", f"{where}: {outcome}")
        if math.isnan(value):
            return Square(None, "-", where)
        interval = "" if math.isnan(low) else f": from {low:{figure.form}} to {high:{figure.form}}"
        share = (value - scale[0]) / (scale[1] - scale[0] or 1)
        return Square(share, format(value, figure.form), where + interval)

    def _heat_maps(self, policy: str, squares: list[Square]) -> str:
        """The first axis runs down and the second across. The others give a map each."""
        down, across, *others = self._axes
        rests = cells_of({name: self._axes[name] for name in others})
        width, drawn = len(self._axes[across]), []
        for number, rest in enumerate(rests):
            plane = squares[number :: len(rests)]
            rows = [plane[first : first + width] for first in range(0, len(plane), width)]
            title = ", ".join(filter(None, [policy, describe_cell(rest)]))
            drawn += [
                f"<h3>{escape(title)}</h3>",
                heat_map(self._axis(across), self._axis(down), rows),
            ]
        return "".join(drawn)

    def _axis(self, name: str) -> Axis:
        return Axis(name, [*map(as_label, self._axes[name])])


def _line(policy: str, values: list[float], spans: NDArray[np.float64]) -> charts.Line:
    order = [number for number in np.argsort(values) if not math.isnan(spans[1, number])]
    lows, estimates, highs = np.where(np.isnan(spans), spans[1], spans)[:, order].tolist()
    return charts.Line(policy, [values[number] for number in order], estimates, (lows, highs))
