"""Which episodes of an evaluation count as independent."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop.evaluation.margins import Floats, effective_count


@dataclass(frozen=True)
class Units:
    """All plays of a level are one unit. Only where there is a single level is each play one."""

    name: str
    """``"levels"`` or ``"episodes"``."""
    episodes: int
    order: NDArray[np.intp] | None = None
    """Sorts the episodes by level. None if they are in a fixed order anyway."""
    starts: NDArray[np.intp] | None = None
    """Each unit's first episode, in that order. None if every episode is a unit."""

    @staticmethod
    def of(levels: NDArray[np.int64]) -> Units:
        order = np.argsort(levels, kind="stable")
        starts = np.flatnonzero(np.diff(levels[order], prepend=-1))
        if len(starts) == 1 < len(levels):
            return Units("episodes", len(levels))
        return Units("levels", len(levels), order, starts if len(starts) < len(levels) else None)

    @cached_property
    def weights(self) -> Floats | None:
        """Each unit's episodes."""
        if self.starts is None:
            return None
        return np.diff(self.starts, append=self.episodes).astype(np.float64)

    @cached_property
    def count(self) -> float:
        """Fewer than the levels, if some of them are played more often than others."""
        return self.episodes if self.weights is None else effective_count(self.weights)

    def sorted(self, table: NDArray[Any]) -> NDArray[Any]:
        """A table of runs × episodes, with the episodes of each unit side by side."""
        return table if self.order is None else table[:, self.order]

    def means(self, values: Floats) -> Floats:
        """Each unit's mean, along the last axis of sorted values."""
        if self.starts is None:
            return values
        return np.asarray(np.add.reduceat(values, self.starts, axis=-1) / self.weights)
