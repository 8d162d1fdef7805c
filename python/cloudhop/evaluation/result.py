"""One policy's episodes, and their statistics."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop._optional import require
from cloudhop.enums import Outcome
from cloudhop.evaluation import statistics
from cloudhop.evaluation.play import Endings, play_built_in
from cloudhop.evaluation.protocol import Protocol
from cloudhop.evaluation.statistics import Floats, Interval
from cloudhop.evaluation.table import Table, Tabulated, summary

# A table shows the score relative to the expert unasked only while that takes about a second.
_CHEAP_EXPERT_TICKS = 20_000_000


def blank_episodes(
    protocol: Protocol, runs: int, *, listed: bool, regret: bool
) -> NDArray[np.void]:
    """A table of runs × levels to fill in."""
    fields = [("level", "i8"), ("height", "f8"), ("steps", "i8"), ("outcome", "i1")]
    fields += [("run", "i4")] * listed + [("regret", "f8")] * regret
    episodes = np.zeros((runs, len(protocol.levels)), np.dtype(fields, align=True))
    episodes["level"] = protocol.levels
    if listed:
        episodes["run"] = np.arange(runs)[:, None]
    return episodes


def fill(episodes: NDArray[np.void], first: int, endings: Endings) -> None:
    for name in ("height", "steps", "outcome"):
        episodes[name][first : first + len(endings)] = endings[name]


class Yardstick:
    """The expert's mean height on an evaluation's levels, played when it is first needed."""

    def __init__(self, protocol: Protocol, known: float | None = None) -> None:
        self._protocol, self._height = protocol, known

    @property
    def is_at_hand(self) -> bool:
        game = self._protocol.definition.game
        ticks = len(self._protocol.levels) * (game.step_limit or 0) * game.frame_skip
        return self._height is not None or (game.map_count is None and ticks <= _CHEAP_EXPERT_TICKS)

    @property
    def height(self) -> float:
        if self._height is None:
            self._height = float(play_built_in("expert", self._protocol)["height"].mean())
        return self._height


class Result(Tabulated):
    """The episodes of one policy, or of a set of training runs, on a fixed list of levels."""

    def __init__(
        self,
        name: str,
        table: NDArray[np.void],
        run_names: Sequence[str],
        protocol: Protocol,
        deterministic: bool,
        yardstick: Yardstick,
    ) -> None:
        self.name = name
        self.run_names = tuple(run_names)
        self.deterministic = deterministic
        self.protocol = protocol
        self._table, self._yardstick = table, yardstick
        self._resampled: dict[tuple[str, int], Floats] = {}
        # The statistics are cached, so the episodes must not change under them.
        table.flags.writeable = False

    @property
    def episodes(self) -> NDArray[np.void]:
        """Columns ``level``, ``height``, ``steps`` and ``outcome``, run after run.

        A list of policies adds ``run``, and ``regret=True`` adds ``regret``.
        """
        return self._table.reshape(-1)

    @property
    def heights(self) -> Floats:
        """In metres, one row a run and one column a level."""
        return self._table["height"]

    @property
    def run_means(self) -> Floats:
        """Each run's mean height: for a population, the fitness of its members."""
        return np.asarray(self.heights.mean(axis=1))

    @cached_property
    def mean(self) -> float:
        return statistics.estimate(self.heights, "mean")

    @cached_property
    def iqm(self) -> float:
        """The mean of the middle half of all episodes."""
        return statistics.estimate(self.heights, "iqm")

    @cached_property
    def median(self) -> float:
        return statistics.estimate(self.heights, "median")

    @cached_property
    def outcomes(self) -> dict[Outcome, float]:
        """The share of episodes that ended in each way."""
        ended = self._table["outcome"]
        return {outcome: np.count_nonzero(ended == outcome) / ended.size for outcome in Outcome}

    @property
    def relative_to_expert(self) -> float:
        """The mean height over the expert's on the same levels, which it plays on first use."""
        return self.mean / self._yardstick.height

    def interval(self, statistic: str = "mean", confidence: float = 0.95) -> Interval:
        """A bootstrap interval for ``"mean"``, ``"iqm"`` or ``"median"``."""
        resamples = self._resamples(statistic, 1)
        return statistics.interval(
            resamples, getattr(self, statistic), self._covers(), confidence, (0, np.inf)
        )

    def _resamples(self, statistic: str, stream: int) -> Floats:
        if (statistic, stream) not in self._resampled:
            self._resampled[statistic, stream] = statistics.resampled(
                self.heights, statistic, stream
            )
        return self._resampled[statistic, stream]

    def _covers(self) -> str:
        return f"runs and {self.protocol.unit}" if len(self._table) > 1 else self.protocol.unit

    def summary(self) -> dict[str, Any]:
        """The figures of the table, as plain values."""
        figures: dict[str, Any] = {
            "policy": self.name,
            "runs": len(self._table),
            "episodes": self._table.size,
        }
        for statistic in statistics.STATISTICS:
            low, high = self.interval(statistic)
            figures |= {
                statistic: getattr(self, statistic),
                f"{statistic}_low": low,
                f"{statistic}_high": high,
            }
        figures["intervals_cover"] = self._covers()
        figures |= {outcome.name.lower(): share for outcome, share in self.outcomes.items()}
        figures["relative_to_expert"] = (
            self.relative_to_expert if self._yardstick.is_at_hand else None
        )
        if "regret" in (self._table.dtype.names or ()):
            figures["regret"] = float(self._table["regret"].mean())
        return figures

    def to_pandas(self) -> Any:
        """The episodes as a ``DataFrame``."""
        return require("pandas", "to_pandas").DataFrame(self.episodes)

    def _tables(self) -> list[Table]:
        return [summary([self.summary()], self.protocol, self.deterministic)]
