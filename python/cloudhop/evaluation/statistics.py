"""Estimates and their margins, from tables of runs × episodes.

An estimate errs for two reasons: other levels could have been played, and other runs trained.
Each gets margins of its own, and the two are added as independent errors.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cloudhop.evaluation import margins
from cloudhop.evaluation.margins import Floats, Margins
from cloudhop.evaluation.units import Units

# With fewer values than this, their ranks say too little, and they get the mean's margins.
_ENOUGH_TO_RANK = 12


class Estimate(NamedTuple):
    value: float
    by_unit: Floats
    """To first order, the estimate errs as the mean of these does."""
    over_levels: Margins
    over_runs: Margins

    @property
    def margins(self) -> Margins:
        return self.over_levels.with_independent(self.over_runs)


def _trimmed(values: Floats, share: float) -> Floats:
    """What is left without the lowest and the highest `share`, with its extremes at the ends."""
    cut = int(values.size * share)
    return np.partition(values, [cut, values.size - cut - 1], axis=None)[cut : values.size - cut]


def _ends(values: Floats, share: float) -> Floats:
    return _trimmed(values, share)[[0, -1]]


def iqm(values: Floats) -> float:
    """The mean of the middle half."""
    return float(_trimmed(values, 0.25).mean())


def chance_of_more(first: Floats, second: Floats) -> float:
    """The chance that one of `first` is above one of `second`. A tie is half."""
    ordered = np.sort(second)
    below = np.searchsorted(ordered, first) + np.searchsorted(ordered, first, "right")
    return float(below.sum() / (2 * len(first) * len(second)))


def _quartile_error(count: float) -> float:
    """The standard error of the share of a sample that lies below the population's quartile."""
    return math.sqrt(0.25 * 0.75 / count)


def _stretch(values: Floats) -> float:
    """To first order, the IQM errs this many times as far as the mean of the clipped values."""
    return values.size / (values.size - 2 * (values.size // 4))


def _winsorized(values: Floats, share: float) -> Floats:
    clipped: Floats = np.clip(values, *_ends(values, share))
    clipped *= _stretch(values)
    return clipped


def _reaching(centre: float, around: float, spread: Margins) -> Margins:
    """Margins for `centre` that are `spread` wide, and also cover `spread` about `around`."""
    return spread.at_least(Margins(spread.below + centre - around, spread.above + around - centre))


def _mean_of_runs(values: Floats) -> Floats:
    return np.asarray(values[0] if len(values) == 1 else values.mean(axis=0))


@dataclass(frozen=True)
class Estimator:
    """Its tables have been through `Units.sorted`."""

    units: Units
    confidence: float

    def __post_init__(self) -> None:
        if not 0 < self.confidence < 1:
            raise ValueError(
                f"confidence must be between 0 and 1, such as 0.95, not {self.confidence!r}"
            )

    def mean(self, heights: Floats) -> Estimate:
        by_unit = self._by_unit(heights)
        # An unseen level may end at once, or go higher than any: by as much again as the highest
        # stands out, and by more if the levels are few or all alike.
        mean, top = float(by_unit.mean()), float(by_unit.max())
        growth = max(4 / self.units.count, float(np.ptp(by_unit) == 0))
        unseen = 0.0, top + max(top - mean, top * growth) or 1.0
        over_runs = self._over_runs(heights.mean(axis=1))
        return Estimate(float(heights.mean()), by_unit, self._over(by_unit, unseen), over_runs)

    def rate(self, flags: Floats) -> Estimate:
        """The mean of values from 0 to 1."""
        by_unit, over_runs = self._by_unit(flags), self._over_runs(flags.mean(axis=1))
        weights = self.units.weights
        over_levels = margins.of_mean(by_unit, weights, (0, 1), self.confidence, bounded=True)
        return Estimate(float(flags.mean()), by_unit, over_levels, over_runs)

    def relative(self, heights: Floats, yardstick: Floats) -> Estimate:
        """The mean height over that of a single run, which is `yardstick`."""
        scale = float(yardstick.mean())
        value = float(heights.mean()) / scale
        residuals = (heights - value * yardstick) / scale
        by_unit = self._by_unit(residuals)
        # On an unseen level, the policy may end at once, or do as well as the yardstick.
        unseen = min(by_unit.min(), -value), max(by_unit.max(), abs(1 - value))
        over_levels = self._over(by_unit, unseen if value else (-1, 1))
        return Estimate(value, by_unit, over_levels, self._over_runs(residuals.mean(axis=1)))

    def height_per_death(self, heights: Floats, deaths: NDArray[np.bool_]) -> tuple[float, float]:
        """The ends of its interval, from that of deaths per height, which is always finite."""
        scale = float(heights.mean())
        if scale == 0:
            return 0.0, math.inf
        rate = float(deaths.mean()) / scale
        residuals = heights * -rate
        residuals += deaths
        residuals /= scale
        # An unseen level may give the greatest height and no death, or a death and no height.
        unseen = -rate * float(heights.max()) / scale, 1 / scale
        over_runs = self._over_runs(residuals.mean(axis=1))
        if rate:
            # Runs differ in their deaths by factors, so the rate may lie further above than below.
            below, above = (margin / rate for margin in over_runs)
            over_runs = Margins(-rate * math.expm1(-below), rate * (above + above**2 / 2))
        spread = self._over(self._by_unit(residuals), unseen).with_independent(over_runs)
        # By Markov's inequality, a count seldom exceeds its mean more than this many times.
        fewest, most = spread.around(rate, rate * (1 - self.confidence) / 2)
        return 1 / most, 1 / fewest if fewest else math.inf

    def episode_iqm(self, heights: Floats) -> Estimate:
        # A quartile may lie on a cliff between deaths and survivals, and the sample's on its
        # wrong side. So values are clipped one standard error further out, and unseen ones at two.
        error = _quartile_error(self.units.count)
        low, high = _ends(heights, max(0.25 - 2 * error, 0)) * _stretch(heights)
        values = _winsorized(heights, max(0.25 - error, 0.1))
        by_unit = self._by_unit(values)
        over_levels = self._over(by_unit, (low, high))
        estimate = Estimate(
            iqm(heights), by_unit, over_levels, self._over_runs(values.mean(axis=1))
        )
        return self._or_as_the_mean(estimate, heights)

    def episode_median(self, heights: Floats) -> Estimate:
        """Of a single run."""
        value = float(np.median(heights))
        over_levels = self._by_rank(heights, self.units.count)
        estimate = Estimate(value, self._by_unit(np.sign(heights - value)), over_levels, Margins())
        return self._or_as_the_mean(estimate, heights)

    def run_iqm(self, heights: Floats) -> Estimate:
        scores = heights.mean(axis=1)
        over_runs = self._over_runs(_winsorized(scores, 0.25 - _quartile_error(len(scores)) / 2))
        return self._of_middle_runs(heights, iqm(scores), len(scores) // 4, over_runs)

    def run_median(self, heights: Floats) -> Estimate:
        scores = heights.mean(axis=1)
        value, over_runs = float(np.median(scores)), self._by_rank(scores, len(scores))
        return self._of_middle_runs(heights, value, (len(scores) - 1) // 2, over_runs)

    def difference_of_means(self, first: Estimate, second: Estimate, reach: float) -> Margins:
        """On an unseen level, either may have nothing while the other has `reach`."""
        by_unit = first.by_unit - second.by_unit
        reach = max(reach, float(np.abs(by_unit).max()))
        over_levels = self._over(by_unit, (-reach, reach))
        return over_levels.with_independent(_over_both_sets(first, second))

    def difference(self, first: Estimate, second: Estimate) -> Margins:
        """For any statistic: each side's margins, less what they have in common."""
        deviations = [side.by_unit - side.by_unit.mean() for side in (first, second)]
        scale = math.prod(math.sqrt(side @ side) for side in deviations)
        # A few levels that agree do not show that all do.
        trust = self.units.count / (self.units.count + 4)
        correlation = trust * float(deviations[0] @ deviations[1]) / scale if scale else 0.0
        over_levels = Margins(
            *(
                math.sqrt(a * a + b * b - 2 * correlation * a * b)
                for a, b in zip(first.over_levels, second.over_levels.negated(), strict=True)
            )
        )
        return over_levels.with_independent(_over_both_sets(first, second))

    def improvement(self, first: Floats, second: Floats) -> tuple[float, Margins]:
        """Level by level for two single runs, and otherwise over the runs' means."""
        if len(first) == len(second) == 1:
            wins = self.rate((np.sign(first - second) + 1) / 2)
            return wins.value, wins.margins
        scores, others = first.mean(axis=1), second.mean(axis=1)
        value = chance_of_more(scores, others)
        # However the scores are spread, the share varies no more than a coin that is tossed once
        # for each run of the smaller set.
        tosses = min(runs for runs in (len(first), len(second)) if runs > 1)
        over_runs = margins.of_share(value, tosses, 1 / (len(first) * len(second)), self.confidence)
        shift = self._margin_of_a_pairing(first, second)
        if math.isnan(shift):
            return value, margins.UNKNOWN
        over_levels = Margins(
            value - chance_of_more(scores - shift, others),
            chance_of_more(scores + shift, others) - value,
        )
        return value, over_runs.with_independent(over_levels)

    def _margin_of_a_pairing(self, first: Floats, second: Floats) -> float:
        """How far other levels could move a run of `first` against a run of `second`."""
        if self.units.episodes == 1:
            return math.nan
        sides = self.units.means(first), self.units.means(second)
        variance = np.var(sides[0].mean(axis=0) - sides[1].mean(axis=0))
        variance += sum((side - side.mean(axis=0)).var(axis=1).mean() for side in sides)
        degrees = max(self.units.count - 1, 1)
        return margins.student_quantile(self.confidence, degrees) * math.sqrt(variance / degrees)

    def _by_unit(self, values: Floats) -> Floats:
        return self.units.means(_mean_of_runs(values))

    def _over(self, by_unit: Floats, unseen: tuple[float, float]) -> Margins:
        return margins.of_mean(by_unit, self.units.weights, unseen, self.confidence)

    def _over_runs(self, scores: Floats) -> Margins:
        if len(scores) == 1:
            return Margins()
        # Scores of runs are often skewed, which a few of them cannot show. So three runs get under
        # half of the misses that the confidence allows, and many runs all of them.
        confidence = 1 - (1 - self.confidence) * (len(scores) + 3) / (len(scores) + 13)
        return margins.of_mean(scores, None, (scores.min(), scores.max()), confidence)

    def _by_rank(self, values: Floats, count: float) -> Margins:
        """The median's margins, where `count` of the values are independent."""
        if values.size == 1:
            return margins.UNKNOWN
        share = 0.5 - margins.normal_quantile(self.confidence) / (2 * math.sqrt(count))
        (low, high), median = _ends(values, max(share - 0.5 / count, 0)), np.median(values)
        return Margins(float(median - low), float(high - median))

    def _or_as_the_mean(self, estimate: Estimate, heights: Floats) -> Estimate:
        """Adds the mean's margins where ranks say too little: among few values, or many ties."""
        over_levels, over_runs = estimate.over_levels, estimate.over_runs
        few_levels = self.units.count < _ENOUGH_TO_RANK
        tied = sum(over_levels) <= 1e-9 * abs(estimate.value)
        if few_levels or tied or 1 < len(heights) < _ENOUGH_TO_RANK:
            mean = self.mean(heights)
            if few_levels:
                over_levels = over_levels.at_least(
                    _reaching(estimate.value, mean.value, mean.over_levels)
                )
            elif tied:
                over_levels = mean.over_levels
            over_runs = over_runs.at_least(mean.over_runs)
        return estimate._replace(over_levels=over_levels, over_runs=over_runs)

    def _of_middle_runs(
        self, heights: Floats, value: float, cut: int, over_runs: Margins
    ) -> Estimate:
        """A statistic that leaves out the `cut` lowest and highest runs."""
        scores = heights.mean(axis=1)
        middle = self.mean(heights[np.argsort(scores, kind="stable")[cut : len(scores) - cut]])
        if len(scores) < _ENOUGH_TO_RANK:
            over_runs = _reaching(value, float(scores.mean()), self._over_runs(scores))
        return middle._replace(value=value, over_runs=over_runs)


def _over_both_sets(first: Estimate, second: Estimate) -> Margins:
    return first.over_runs.with_independent(second.over_runs.negated())
