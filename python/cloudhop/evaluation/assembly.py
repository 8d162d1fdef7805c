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
        kept, failures, first = [], {}, 0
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
            kept.append(
                (entry["name"], table, [run["source"] for run in entry["runs"]], entry["runs"])
            )
        experts = (
            table for _, table, _, runs in kept if runs == [{"source": "expert", "built_in": True}]
        )
        yardstick = Yardstick(
            self._protocol, next((float(table["height"].mean()) for table in experts), None)
        )
        results = [
            Result(name, table, names, self._protocol, deterministic, yardstick)
            for name, table, names, _ in kept
        ]
        return Comparison(results, failures, self._protocol, deterministic)
