"""One policy's episodes, and their statistics."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop import _checks
from cloudhop._optional import require
from cloudhop.enums import Outcome
from cloudhop.evaluation import statistics, summaries
from cloudhop.evaluation.interval import Interval
from cloudhop.evaluation.margins import Floats
from cloudhop.evaluation.play import Endings
from cloudhop.evaluation.protocol import Protocol
from cloudhop.evaluation.statistics import Estimate, Estimator
from cloudhop.evaluation.table import Table, Tabulated
from cloudhop.evaluation.yardsticks import Yardsticks
from cloudhop.policies.conduct import Conduct

_IN_METRES = ("mean", "iqm", "median", "episode_iqm")
_YARDSTICK_OF = {"relative_to_expert": "expert", "relative_to_optimum": "solver"}
STATISTICS = (*_IN_METRES, "goal_rate", "km_per_death", *_YARDSTICK_OF)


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


class Result(Tabulated):
    """The episodes of one policy, or of a set of training runs, on a fixed list of levels."""

    def __init__(
        self,
        name: str,
        table: NDArray[np.void],
        runs: Sequence[tuple[str, Conduct]],
        protocol: Protocol,
        deterministic: bool,
        yardsticks: Yardsticks,
    ) -> None:
        self.name = name
        self.run_names = tuple(name for name, _ in runs)
        self.conduct = tuple(conduct for _, conduct in runs)
        """How each run chose its actions, and the statistics that it was paired with."""
        self.deterministic = deterministic
        self.protocol = protocol
        self._table, self._yardsticks = table, yardsticks
        self._intervals: dict[tuple[str, float], Interval] = {}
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

    @property
    def run_goal_rates(self) -> Floats:
        """Each run's share of episodes that reached the goal."""
        return np.asarray(self._goals().mean(axis=1))

    @cached_property
    def mean(self) -> float:
        return float(self._sorted("height").mean())

    @cached_property
    def iqm(self) -> float:
        """The mean of the middle half: of the runs' means, or of a single run's episodes."""
        return statistics.iqm(self._ranked())

    @cached_property
    def median(self) -> float:
        """Of the runs' means, or of a single run's episodes."""
        return float(np.median(self._ranked()))

    @cached_property
    def episode_iqm(self) -> float:
        """The mean of the middle half of all episodes. It ignores deaths, up to a quarter."""
        return statistics.iqm(self._sorted("height"))

    @cached_property
    def outcomes(self) -> dict[Outcome, float]:
        """The share of episodes that ended in each way."""
        ended = self._table["outcome"]
        return {end: int(np.count_nonzero(ended == end)) / ended.size for end in Outcome}

    @property
    def goal_rate(self) -> float:
        """The share of episodes that reached the goal of their map."""
        return float(self._goals().mean())

    @property
    def steps_to_goal(self) -> float:
        """The mean length of the episodes that reached the goal. NaN if none did."""
        steps = self._sorted("steps")[self._goals() == 1]
        return float(steps.mean()) if len(steps) else math.nan

    @property
    def km_per_death(self) -> float:
        """All height over all deaths. It is infinite if there was no death."""
        deaths = self.outcomes[Outcome.FELL] + self.outcomes[Outcome.STORM]
        return self.mean / 1000 / deaths if deaths else math.inf

    @property
    def optimum(self) -> float:
        """The solver's mean height on the same levels, which it solves on first use."""
        return float(self._yardstick("solver").mean())

    @property
    def relative_to_optimum(self) -> float:
        return self.mean / self.optimum

    @property
    def relative_to_expert(self) -> float:
        """The mean height over the expert's on the same levels, which it plays on first use."""
        return self.mean / float(self._yardstick("expert").mean())

    def interval(self, statistic: str = "mean", confidence: float = 0.95) -> Interval:
        """A confidence interval for the attribute of that name."""
        _checks.choice("statistic", statistic, STATISTICS)
        if (statistic, confidence) not in self._intervals:
            estimator = Estimator(self.protocol.units, confidence)
            value = getattr(self, statistic)
            if statistic == "km_per_death":
                metres = estimator.height_per_death(self._sorted("height"), self._deaths())
                low, high = (end / 1000 for end in metres)
            else:
                top = 1 if statistic == "goal_rate" else math.inf
                low, high = self._estimate(statistic, estimator).margins.around(value, 0, top)
            found = Interval(low, high, value, self._covers(), confidence)
            self._intervals[statistic, confidence] = found
        return self._intervals[statistic, confidence]

    def _estimate(self, statistic: str, estimator: Estimator) -> Estimate:
        heights, is_set = self._sorted("height"), len(self._table) > 1
        if statistic == "goal_rate":
            return estimator.rate(self._goals())
        if statistic in _YARDSTICK_OF:
            return estimator.relative(heights, self._yardstick(_YARDSTICK_OF[statistic]))
        return {
            "mean": estimator.mean,
            "iqm": estimator.run_iqm if is_set else estimator.episode_iqm,
            "median": estimator.run_median if is_set else estimator.episode_median,
            "episode_iqm": estimator.episode_iqm,
        }[statistic](heights)

    def _sorted(self, column: str) -> NDArray[Any]:
        return self.protocol.units.sorted(self._table[column])

    def _ranked(self) -> Floats:
        heights = self._sorted("height")
        return heights.mean(axis=1) if len(heights) > 1 else heights

    def _goals(self) -> Floats:
        if self.protocol.maps is None:
            raise ValueError("the endless game has no goal: evaluate on maps, with map=")
        return np.asarray(self._sorted("outcome") == Outcome.GOAL, np.float64)

    def _deaths(self) -> NDArray[np.bool_]:
        ended = self._sorted("outcome")
        return np.asarray((ended == Outcome.FELL) | (ended == Outcome.STORM))

    def _yardstick(self, player: str) -> Floats:
        return self.protocol.units.sorted(self._yardsticks.heights(player)[None])

    def _covers(self) -> str:
        return "runs and " * (len(self._table) > 1) + self.protocol.units.name

    def summary(self) -> dict[str, Any]:
        """The figures of the table, as plain values."""
        figures: dict[str, Any] = {
            "policy": self.name,
            "runs": len(self._table),
            "episodes": self._table.size,
        }
        if self.protocol.maps is not None:
            figures |= self.interval("goal_rate").figures("goal_rate")
            figures["steps_to_goal"] = self.steps_to_goal
        for statistic in (*_IN_METRES, "km_per_death"):
            is_known = statistic == "episode_iqm" and len(self._table) == 1
            figures |= self.interval("iqm" if is_known else statistic).figures(statistic)
        figures["intervals_cover"] = self._covers()
        figures |= {outcome.name.lower(): share for outcome, share in self.outcomes.items()}
        for statistic, player in _YARDSTICK_OF.items():
            at_hand = self._yardsticks.is_at_hand(player)
            figures[statistic] = getattr(self, statistic) if at_hand else None
        if "regret" in (self._table.dtype.names or ()):
            figures["regret"] = float(self._table["regret"].mean())
        choices = dict.fromkeys(conduct.choice for conduct in self.conduct)
        figures["choice"] = next(iter(choices)) if len(choices) == 1 else "mixed"
        paired = [conduct.statistics for conduct in self.conduct]
        return figures | {"statistics": paired if any(paired) else None}

    def per_map(self) -> Any:
        """A ``DataFrame`` with a row for each map that was played, over all runs.

        ``steps`` is the mean of the episodes that reached the goal, and NaN if none did.
        """
        return require("pandas", "per_map").DataFrame(self._by_map()[1])

    def _by_map(self) -> tuple[NDArray[np.intp], dict[str, Any]]:
        """The levels that were played, and the columns of `per_map`."""
        if self.protocol.maps is None:
            raise ValueError("the endless game has no maps: evaluate on some, with map=")
        rows = self.episodes
        played = np.flatnonzero(np.bincount(rows["level"]))
        reached = rows["outcome"] == Outcome.GOAL
        count, goals, steps, height = (
            np.bincount(rows["level"], weights)[played]
            for weights in (None, reached, rows["steps"] * reached, rows["height"])
        )
        return played, {
            "map": [self.protocol.maps.names[level] for level in played],
            "episodes": count,
            "goal_rate": goals / count,
            "steps": steps / np.where(goals, goals, np.nan),
            "height": height / count,
        }

    def to_pandas(self) -> Any:
        """The episodes as a ``DataFrame``. On maps, the column ``map`` has their names."""
        frame = require("pandas", "to_pandas").DataFrame(self.episodes)
        if self.protocol.maps is not None:
            frame["map"] = np.array(self.protocol.maps.names, object)[self.episodes["level"]]
        return frame

    def _tables(self) -> list[Table]:
        return summaries.of_results([self])
