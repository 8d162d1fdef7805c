"""Several policies on the same episodes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from cloudhop._optional import require
from cloudhop.evaluation import statistics, table
from cloudhop.evaluation.protocol import Protocol
from cloudhop.evaluation.result import Result
from cloudhop.evaluation.statistics import Interval


class Comparison(table.Tabulated, Mapping[str, Result]):
    """A `Result` for each name, and paired statistics between any two."""

    def __init__(
        self,
        results: list[Result],
        failures: dict[str, str],
        protocol: Protocol,
        deterministic: bool,
    ) -> None:
        self._results = {result.name: result for result in results}
        self.failures = failures
        """Why each policy that has no result failed. Only ``keep_going=True`` leaves any."""
        self.protocol = protocol
        self.deterministic = deterministic

    def __getitem__(self, name: str) -> Result:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def difference(
        self, first: str, second: str, statistic: str = "mean", confidence: float = 0.95
    ) -> Interval:
        """`first`'s statistic less `second`'s, with both resampled on the same levels."""
        a, b = self[first], self[second]
        resamples = a._resamples(statistic, 1) - b._resamples(statistic, 1 if a is b else 2)
        centre = getattr(a, statistic) - getattr(b, statistic)
        return statistics.interval(resamples, centre, self._covers(a, b), confidence)

    def probability_of_improvement(
        self, first: str, second: str, confidence: float = 0.95
    ) -> Interval:
        """The chance that a run of `first` outclimbs one of `second` on a level. A tie is half."""
        a, b = self[first], self[second]
        by_level, *by_run = statistics.wins(a.heights, b.heights)
        centre = float(by_level.mean())
        resamples = centre + statistics.errors_of_mean(by_level, by_run)
        return statistics.interval(resamples, centre, self._covers(a, b), confidence, (0, 1))

    @staticmethod
    def _covers(a: Result, b: Result) -> str:
        return max(a._covers(), b._covers(), key=len)

    def summary(self) -> list[dict[str, Any]]:
        """One row of plain values a policy."""
        return [result.summary() for result in self.values()]

    def pairs(self) -> list[dict[str, Any]]:
        """Each later policy against the first, as plain values."""
        rows = []
        for name in [*self][1:]:
            base = next(iter(self))
            difference = self.difference(name, base)
            row: dict[str, Any] = {"policy": name, "against": base}
            for key, found in [
                ("difference", difference),
                ("improvement", self.probability_of_improvement(name, base)),
            ]:
                row |= {key: found.estimate, f"{key}_low": found.low, f"{key}_high": found.high}
            rows.append(row | {"intervals_cover": difference.covers})
        return rows

    def to_pandas(self) -> Any:
        """The summary as a ``DataFrame``, indexed by policy."""
        return require("pandas", "to_pandas").DataFrame(self.summary()).set_index("policy")

    def _tables(self) -> list[table.Table]:
        tables = [table.summary(self.summary(), self.protocol, self.deterministic)]
        tables += [table.pairs(self.pairs())] if len(self) > 1 else []
        return tables + ([table.failures(self.failures)] if self.failures else [])
