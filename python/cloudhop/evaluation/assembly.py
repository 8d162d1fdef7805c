"""The tables that an evaluation fills in, and the comparison that they end as."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop import _checks
from cloudhop.evaluation.checkpoints import Points
from cloudhop.evaluation.comparison import Comparison
from cloudhop.evaluation.protocol import Protocol
from cloudhop.evaluation.result import Result, blank_episodes
from cloudhop.evaluation.yardsticks import Yardsticks
from cloudhop.policies.conduct import Conduct

Entry = dict[str, Any]
"""A policy in a manifest: its ``name``, its ``runs``, and whether they were ``listed``."""


class Assembly:
    def __init__(
        self, protocol: Protocol, entries: list[Entry], regret: bool, points: Points
    ) -> None:
        self._points = points
        self._protocol, self._entries, self._regret = protocol, entries, regret
        self._tables = [
            blank_episodes(protocol, len(entry["runs"]), listed=entry["listed"], regret=regret)
            for entry in entries
        ]
        self.rows: list[NDArray[np.void]] = [row for table in self._tables for row in table]
        """Each run's episodes, in order. For regret, the solver's come last."""
        if regret:
            self.rows.append(blank_episodes(protocol, 1, listed=False, regret=False)[0])

    def finish(
        self,
        causes: dict[int, str],
        deterministic: bool,
        conduct: Mapping[int, Conduct],
        num_threads: int | None = None,
    ) -> Comparison:
        """`causes` says why runs failed, and `conduct` how they played, by number.

        A set with a failed run gives no result. The yardsticks will play on `num_threads`.
        """
        yardsticks = Yardsticks(self._protocol, _checks.thread_count(num_threads))
        if self._regret:
            if len(self.rows) - 1 in causes:
                raise ValueError(causes[len(self.rows) - 1])
            yardsticks.offer("solver", self.rows[-1]["height"])
        results, failures, numbers = [], {}, range(0)
        for entry, table in zip(self._entries, self._tables, strict=True):
            numbers = range(numbers.stop, numbers.stop + len(table))
            if failed := [causes[number] for number in numbers if number in causes]:
                failures[entry["name"]] = "; ".join(failed)
                continue
            if self._regret:
                table["regret"] = self.rows[-1]["height"] - table["height"]
            for run, episodes in zip(entry["runs"], table, strict=True):
                if run.get("built_in") and not run.get("live"):
                    yardsticks.offer(run["source"], episodes["height"])
            runs = [
                (run["source"], conduct.get(number, Conduct()))
                for run, number in zip(entry["runs"], numbers, strict=True)
            ]
            results.append(
                Result(entry["name"], table, runs, self._protocol, deterministic, yardsticks)
            )
        return Comparison(results, failures, self._protocol, deterministic, self._points)
