"""Several policies on the same episodes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from cloudhop import _checks
from cloudhop._optional import require
from cloudhop.evaluation import summaries
from cloudhop.evaluation.checkpoints import Points
from cloudhop.evaluation.interval import Interval
from cloudhop.evaluation.protocol import Protocol
from cloudhop.evaluation.result import STATISTICS, Result
from cloudhop.evaluation.statistics import Estimator
from cloudhop.evaluation.table import Table, Tabulated

# Two infinite figures have no difference.
_WITH_DIFFERENCES = [statistic for statistic in STATISTICS if statistic != "km_per_death"]


class Comparison(Tabulated, Mapping[str, Result]):
    """A `Result` for each name, and paired statistics between any two."""

    def __init__(
        self,
        results: list[Result],
        failures: dict[str, str],
        protocol: Protocol,
        deterministic: bool,
        points: Points,
    ) -> None:
        self._results = {result.name: result for result in results}
        self.failures = failures
        """Why each policy that has no result failed. Only ``keep_going=True`` leaves any."""
        self.protocol = protocol
        self.deterministic = deterministic
        self._points = points

    def __getitem__(self, name: str) -> Result:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def difference(
        self, first: str, second: str, statistic: str = "mean", confidence: float = 0.95
    ) -> Interval:
        """`first`'s statistic less `second`'s. What the levels do to both cancels."""
        _checks.choice("statistic", statistic, _WITH_DIFFERENCES)
        a, b, estimator = self[first], self[second], Estimator(self.protocol.units, confidence)
        value = getattr(a, statistic) - getattr(b, statistic)
        sides = a._estimate(statistic, estimator), b._estimate(statistic, estimator)
        if a is b:
            ends = value, value
        elif statistic == "goal_rate":
            ends = estimator.difference_of_means(*sides, 1).around(value, -1, 1)
        elif statistic == "mean":
            ends = estimator.difference_of_means(*sides, max(a.mean, b.mean) or 1).around(value)
        else:
            ends = estimator.difference(*sides).around(value)
        return Interval(*ends, value, _covers(a, b), confidence)

    def probability_of_improvement(
        self, first: str, second: str, confidence: float = 0.95
    ) -> Interval:
        """The chance that a run of `first` scores more than a run of `second`. A tie is half.

        A run's score is its mean height, or on maps its goal rate. Two single policies are
        compared level by level.
        """
        a, b, estimator = self[first], self[second], Estimator(self.protocol.units, confidence)
        has_goal = self.protocol.has_goal
        scores = [side._goals() if has_goal else side._sorted("height") for side in (a, b)]
        value, margins = estimator.improvement(*scores)
        ends = (value, value) if a is b else margins.around(value, 0, 1)
        return Interval(*ends, value, _covers(a, b), confidence)

    def summary(self) -> list[dict[str, Any]]:
        """One row of plain values a policy."""
        return [result.summary() for result in self.values()]

    def pairs(self) -> list[dict[str, Any]]:
        """Each later policy against the first, as plain values."""
        rows = []
        for name in [*self][1:]:
            base = next(iter(self))
            row: dict[str, Any] = {"policy": name, "against": base}
            if self.protocol.maps is not None:
                row |= self.difference(name, base, "goal_rate").figures("goal_difference")
            row |= self.difference(name, base).figures("difference")
            row |= self.probability_of_improvement(name, base).figures("improvement")
            rows.append(row | {"intervals_cover": _covers(self[name], self[base])})
        return rows

    def curves(self, statistic: str | None = None, confidence: float = 0.95) -> Any:
        """The learning curves of `checkpoints`, as a ``DataFrame`` with a row for each point.

        The columns are ``name``, ``step``, ``runs``, the statistic, ``low`` and ``high``. Without
        a statistic it is the mean, and on maps the goal rate and its interval follow.
        """
        rows = self._curve_points(statistic, confidence)
        columns = None if rows else ["name", "step", "runs", statistic or "mean", "low", "high"]
        return require("pandas", "curves").DataFrame(rows, columns=columns)

    def _curves(self) -> dict[str, list[tuple[float, Result]]]:
        """Each curve's steps in rising order, with their results."""
        curves: dict[str, list[tuple[float, Result]]] = {}
        for name, (curve, step) in self._points.items():
            if name in self:
                curves.setdefault(curve, []).append((step, self[name]))
        return {
            curve: sorted(points, key=lambda point: point[0]) for curve, points in curves.items()
        }

    def _curve_points(
        self, statistic: str | None = None, confidence: float = 0.95
    ) -> list[dict[str, Any]]:
        _checks.choice("statistic", statistic or "mean", STATISTICS)
        rows = []
        for curve, points in self._curves().items():
            for step, result in points:
                found = result.interval(statistic or "mean", confidence)
                row = {"name": curve, "step": step, "runs": len(result.run_names)}
                row |= {statistic or "mean": found.estimate, "low": found.low, "high": found.high}
                if statistic is None and self.protocol.maps is not None:
                    row |= result.interval("goal_rate", confidence).figures("goal_rate")
                rows.append(row)
        return rows

    def per_map(self) -> Any:
        """Each result's `Result.per_map`, in one ``DataFrame`` with the column ``policy``."""
        frames = {name: result.per_map() for name, result in self.items()}
        joined = require("pandas", "per_map").concat(frames, names=["policy"])
        return joined.reset_index("policy").reset_index(drop=True)

    def to_pandas(self) -> Any:
        """The summary as a ``DataFrame``, indexed by policy."""
        return require("pandas", "to_pandas").DataFrame(self.summary()).set_index("policy")

    def _tables(self) -> list[Table]:
        tables = summaries.of_results([*self.values()])
        tables += [summaries.of_pairs(self.pairs(), self.protocol)] if len(self) > 1 else []
        return tables + ([summaries.of_failures(self.failures)] if self.failures else [])


def _covers(a: Result, b: Result) -> str:
    return max(a._covers(), b._covers(), key=len)
