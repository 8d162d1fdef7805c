"""What a sweep found."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cloudhop._optional import require
from cloudhop.evaluation import summaries
from cloudhop.evaluation.comparison import Comparison
from cloudhop.evaluation.table import Table, Tabulated
from cloudhop.studies.grid import Axes, Cell, as_label, as_plain, cells_of, describe_cell

_COLUMNS: list[tuple[str, str, Callable[[dict[str, Any]], str]]] = [
    ("goal", "goal_rate", summaries.with_interval("goal_rate", summaries.percent)),
    ("mean", "mean", summaries.with_interval("mean")),
    ("IQM", "iqm", summaries.with_interval("iqm")),
    *((name, name, summaries.plain(name, summaries.percent)) for name in ("fell", "storm", "time")),
    ("of optimum", "relative_to_optimum", summaries.plain("relative_to_optimum", "{:.1%}".format)),
    ("regret", "regret", summaries.plain("regret")),
    ("95% over", "intervals_cover", itemgetter("intervals_cover")),
]


class Skipped(NamedTuple):
    cell: Cell
    reason: str


class Sweep(Tabulated):
    """A `Comparison` for each cell of a grid whose rules are valid."""

    def __init__(self, axes: Axes, outcomes: list[Comparison | str]) -> None:
        """`outcomes` has each cell's comparison, or the reason why it has none."""
        self.axes, self._outcomes = axes, outcomes
        self.cells: list[Cell] = []
        """Those that were played, in the order of `comparisons` and of the columns of `scores`."""
        self.comparisons: list[Comparison] = []
        self.invalid: list[Skipped] = []
        self.failures: list[Skipped] = []
        """A policy's failure in a cell. Only ``keep_going=True`` leaves any."""
        for cell, outcome in zip(cells_of(axes), outcomes, strict=True):
            if isinstance(outcome, str):
                self.invalid.append(Skipped(cell, outcome))
            else:
                self.cells.append(cell)
                self.comparisons.append(outcome)
                self.failures += (Skipped(cell, cause) for cause in outcome.failures.values())

    def at(self, **cell: Any) -> Comparison:
        """The comparison of one cell, as in ``grid.at(gravity=1200, cloud_width=32)``."""
        if cell.keys() != self.axes.keys():
            raise TypeError(f"a cell is named by a value for each of {', '.join(self.axes)}")
        number = 0
        for name, values in self.axes.items():
            if as_plain(cell[name]) not in as_plain(values):
                raise KeyError(f"{name}={cell[name]!r} is not on the grid")
            number = number * len(values) + as_plain(values).index(as_plain(cell[name]))
        outcome = self._outcomes[number]
        if isinstance(outcome, str):
            raise KeyError(f"{describe_cell(cell)} was not played: {outcome}")
        return outcome

    def scores(self, policy: str) -> NDArray[np.float64]:
        """Runs × `cells`, as rliable takes them: each run's mean height over the cell's optimum."""
        for cell, comparison in zip(self.cells, self.comparisons, strict=True):
            if policy not in comparison:
                cause = comparison.failures.get(policy, f"there are {', '.join(comparison)}")
                raise KeyError(f"{policy!r} has no result at {describe_cell(cell)}: {cause}")
        results = [comparison[policy] for comparison in self.comparisons]
        return np.stack([result.run_means / result.optimum for result in results], axis=1)

    def summary(self) -> list[dict[str, Any]]:
        """A row for each cell and policy: the cell's keywords, and the policy's own summary."""
        return [
            cell | figures
            for cell, rows in zip(cells_of(self.axes), self._summaries, strict=True)
            for figures in rows
        ]

    def to_pandas(self) -> Any:
        """The summary as a ``DataFrame``."""
        return require("pandas", "to_pandas").DataFrame(self.summary())

    @cached_property
    def _summaries(self) -> list[list[dict[str, Any]]]:
        """For each cell of the grid, played or not."""
        return [[] if isinstance(outcome, str) else outcome.summary() for outcome in self._outcomes]

    def _describe(self) -> str:
        """What all cells have in common."""
        first, *others = (
            summaries.describe(comparison.protocol).split(", ") for comparison in self.comparisons
        )
        return ", ".join(part for part in first if all(part in parts for parts in others))

    def _tables(self) -> list[Table]:
        rows = self.summary()
        columns = {
            title: (key, form)
            for title, key, form in _COLUMNS
            if any(row.get(key) is not None for row in rows)
        }
        lines = [
            [*(as_label(row[name]) for name in self.axes), row["policy"]]
            + ["-" if row.get(key) is None else form(row) for key, form in columns.values()]
            for row in rows
        ]
        header = [*self.axes, "policy", *columns]
        caption = f"Height in metres: {self._describe()}"
        tables = [Table(caption, header, lines, len(self.axes) + 1)] if rows else []
        for caption, listed in [("Invalid cells", self.invalid), ("Not evaluated", self.failures)]:
            reasons = [[describe_cell(cell), reason] for cell, reason in listed]
            tables += [Table(caption, ["cell", "reason"], reasons, 2)] if listed else []
        return tables
