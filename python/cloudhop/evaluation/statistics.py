"""Point estimates and bootstrap intervals for tables of runs × levels.

Each statistic is, to first order, a mean of one value an episode: the height itself, the height
clipped to the quartiles, or whether it is below the median. The bootstrap resamples those values,
in at most a thousand groups, so its cost grows only in proportion to the episodes.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop import _checks

Floats = NDArray[np.float64]
STATISTICS = ("mean", "iqm", "median")
_RESAMPLES = 4000
_MOST_GROUPS = 1000


class Interval(tuple[float, float]):
    """A pair (low, high) that also knows its estimate, and what variation it covers."""

    estimate: float
    covers: str
    """Such as ``"levels"`` or ``"runs and levels"``."""
    confidence: float

    def __new__(
        cls, low: float, high: float, estimate: float, covers: str, confidence: float
    ) -> Interval:
        interval = super().__new__(cls, (float(low), float(high)))
        interval.estimate, interval.covers, interval.confidence = (
            float(estimate),
            covers,
            confidence,
        )
        return interval

    def __getnewargs__(self) -> tuple[Any, ...]:
        return *self, self.estimate, self.covers, self.confidence

    @property
    def low(self) -> float:
        return self[0]

    @property
    def high(self) -> float:
        return self[1]

    def __repr__(self) -> str:
        span = f"[{self.low:.6g}, {self.high:.6g}]"
        return f"{self.estimate:.6g} {span} ({100 * self.confidence:g}% over {self.covers})"


def estimate(heights: Floats, statistic: str) -> float:
    _checks.choice("statistic", statistic, STATISTICS)
    if statistic == "mean":
        return float(heights.mean())
    if statistic == "median":
        return float(np.median(heights))
    cut = heights.size // 4
    ordered = np.partition(heights, [cut, heights.size - cut - 1], axis=None)
    return float(ordered[cut : heights.size - cut].mean())


@lru_cache(maxsize=4)
def _resampling(groups: int, stream: int) -> NDArray[np.float32]:
    """How often each resample takes each group, less one."""
    # Unlike `default_rng`, this gives the same draws in every NumPy release.
    random = np.random.RandomState([groups, stream])
    taken = (
        random.randint(groups, size=(_RESAMPLES, groups)) + groups * np.arange(_RESAMPLES)[:, None]
    )
    counts = np.bincount(taken.ravel(), minlength=taken.size).reshape(taken.shape) - 1
    # Widens the bootstrap's normal tails to Student's, without which three runs cover only 75%.
    widening = np.sqrt(groups / random.chisquare(groups - 1, _RESAMPLES))
    return np.asarray(counts * widening[:, None], np.float32)


def _errors(values: Floats, stream: int) -> Floats:
    """How far the mean of resampled `values` falls from their own."""
    if len(values) == 1:
        return np.full(_RESAMPLES, np.nan)
    groups = min(len(values), _MOST_GROUPS)
    starts = np.arange(groups) * len(values) // groups
    sums = np.add.reduceat(values - values.mean(), starts) / len(values)
    return np.asarray(_resampling(groups, stream) @ sums.astype(np.float32), np.float64)


def errors_of_mean(by_level: Floats, by_run: Sequence[Floats]) -> Floats:
    """Resamples the levels, and each set of runs that has more than one."""
    errors = _errors(by_level, 0)
    for stream, runs in enumerate(by_run, 1):
        if len(runs) > 1:
            errors += _errors(runs, stream)
    return errors


def resampled(heights: Floats, statistic: str, stream: int = 1) -> Floats:
    """The statistic in each resample. Tables of equal width are resampled on the same levels."""
    centre = estimate(heights, statistic)
    values = heights
    if statistic == "iqm":
        cut = heights.size // 4
        ranks = [cut, heights.size - cut - 1]
        values = np.clip(heights, *np.partition(heights, ranks, axis=None)[ranks])
        values *= heights.size / (heights.size - 2 * cut)
    elif statistic == "median":
        values = np.sign(heights - centre) / 2
    sets = [values[:1, 0]] * (stream - 1) + [values.mean(axis=1)]
    errors = errors_of_mean(values[0] if len(values) == 1 else values.mean(axis=0), sets)
    if statistic != "median" or np.isnan(errors[0]):
        return centre + errors
    del values
    ordered = np.sort(heights, axis=None)
    # Rounded outward, since a rank between two heights could be either.
    rank = (0.5 + errors) * ordered.size - 0.5
    rank = np.where(errors < 0, np.floor(rank), np.ceil(rank))
    return np.asarray(ordered[np.clip(rank, 0, ordered.size - 1).astype(np.int64)])


def interval(
    resamples: Floats,
    centre: float,
    covers: str,
    confidence: float,
    bounds: tuple[float, float] = (-np.inf, np.inf),
) -> Interval:
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, such as 0.95, not {confidence!r}")
    low, high = np.quantile(resamples, [(1 - confidence) / 2, (1 + confidence) / 2]).clip(*bounds)
    return Interval(low, high, centre, covers, confidence)


def wins(first: Floats, second: Floats) -> tuple[Floats, Floats, Floats]:
    """The share of pairings on one level that `first` wins, by level and by each side's run."""
    by_level, by_first, by_second = np.zeros(first.shape[1]), [], np.zeros(len(second))
    for run in first:
        scores = (np.sign(run - second) + 1) / 2
        by_level += scores.mean(axis=0) / len(first)
        by_second += scores.mean(axis=1) / len(first)
        by_first.append(scores.mean())
    return by_level, np.array(by_first), by_second
