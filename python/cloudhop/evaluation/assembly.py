"""The tables that an evaluation fills in, and the comparison that they end as."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop.evaluation.comparison import Comparison
from cloudhop.evaluation.protocol import Protocol
from cloudhop.evaluation.result import Result, Yardstick, blank_episodes

Entry = dict[str, Any]
"""A policy in a manifest: its ``name``, its ``runs``, and whether they were ``listed``."""

_THE_EXPERT = [{"source": "expert", "built_in": True}]


class Assembly:
    def __init__(self, protocol: Protocol, entries: list[Entry], regret: bool) -> None:
        self._protocol, self._entries, self._regret = protocol, entries, regret
        self._tables = [
            blank_episodes(protocol, len(entry["runs"]), listed=entry["listed"], regret=regret)
            for entry in entries
        ]
        self.rows: list[NDArray[np.void]] = [row for table in self._tables for row in table]
        """Each run's episodes, in order. For regret, the solver's come last."""
        if regret:
            self.rows.append(blank_episodes(protocol, 1, listed=False, regret=False)[0])

    def finish(self, causes: dict[int, str], deterministic: bool) -> Comparison:
        """`causes` says why runs failed, by number. A set with a failed run gives no result."""
        if self._regret and len(self.rows) - 1 in causes:
            raise ValueError(causes[len(self.rows) - 1])
        kept, failures, first, expert_height = [], {}, 0, None
        for entry, table in zip(self._entries, self._tables, strict=True):
            failed = [
                causes[number] for number in range(first, first + len(table)) if number in causes
            ]
            first += len(table)
            if failed:
                failures[entry["name"]] = "; ".join(failed)
                continue
            if self._regret:
                table["regret"] = self.rows[-1]["height"] - table["height"]
            kept.append((entry, table))
            if expert_height is None and entry["runs"] == _THE_EXPERT:
                expert_height = float(table["height"].mean())
        yardstick, results = Yardstick(self._protocol, expert_height), []
        for entry, table in kept:
            names = [run["source"] for run in entry["runs"]]
            results.append(
                Result(entry["name"], table, names, self._protocol, deterministic, yardstick)
            )
        return Comparison(results, failures, self._protocol, deterministic)
