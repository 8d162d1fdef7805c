"""How far the mean of a population may lie from the mean of a sample of it.

Everything here is a closed form of the sample's moments, so no margin depends on a seed or on the
order of the values, and each takes a few passes over them.
"""

from __future__ import annotations

import math
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Margins(NamedTuple):
    """The distances from an estimate to the ends of its interval."""

    below: float = 0.0
    above: float = 0.0

    def with_independent(self, other: Margins) -> Margins:
        """The margins of the sum of two independent errors."""
        return Margins(math.hypot(self.below, other.below), math.hypot(self.above, other.above))

    def at_least(self, other: Margins) -> Margins:
        return Margins(max(self.below, other.below), max(self.above, other.above))

    def negated(self) -> Margins:
        return Margins(self.above, self.below)

    def around(
        self, estimate: float, least: float = -math.inf, most: float = math.inf
    ) -> tuple[float, float]:
        """The ends of the interval, for a quantity that lies between `least` and `most`."""
        return max(estimate - self.below, least), min(estimate + self.above, most)


UNKNOWN = Margins(math.nan, math.nan)


def normal_quantile(confidence: float) -> float:
    return -NormalDist().inv_cdf((1 - confidence) / 2)


@lru_cache(maxsize=256)
def student_quantile(confidence: float, degrees: float) -> float:
    """How many standard errors a two-sided Student's interval reaches."""
    # Where t is √degrees × tan(angle), the angle's density is a power of its cosine.
    angles = np.linspace(0, min(np.pi / 2, 10 / math.sqrt(degrees)), 4097)
    density = np.cos((angles[1:] + angles[:-1]) / 2) ** (degrees - 1)
    shares = np.append(0, density.cumsum() / density.sum())
    return math.sqrt(degrees) * math.tan(np.interp(confidence, shares, angles))


def effective_count(weights: Floats) -> float:
    """How many equally weighted values would tell as much (Kish's formula)."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def of_mean(
    values: Floats,
    weights: Floats | None,
    unseen: tuple[float, float],
    confidence: float,
    *,
    bounded: bool = False,
) -> Margins:
    """The wider, on each side, of Student's margin and of one that allows for an unseen value.

    A sample may well hold no death although deaths happen, and then its spread says nothing of
    them. So each side is also that of a Bayesian bootstrap with one more value, the lower or the
    higher of `unseen` (Gaffke's bound). If no value can lie beyond those, the population is
    `bounded`, and that margin is enough. For zeros and ones it gives the Clopper-Pearson interval.
    """
    if len(values) < 2:
        return UNKNOWN
    count = len(values) if weights is None else effective_count(weights)
    mean = np.average(values, weights=weights)
    deviations = values - mean
    powers = deviations * deviations
    second = float(np.average(powers, weights=weights))
    powers *= deviations
    third = float(np.average(powers, weights=weights))
    degrees = max(count - 1, 1)
    student = 0 if bounded else student_quantile(confidence, degrees) * math.sqrt(second / degrees)
    return Margins(student, student).at_least(
        Margins(
            _toward(mean - unseen[0], count, second, -third, confidence),
            _toward(unseen[1] - mean, count, second, third, confidence),
        )
    )


def _toward(distance: float, count: float, second: float, third: float, confidence: float) -> float:
    """The bootstrap's upper margin, given the central moments and a value `distance` above."""
    total = count + 1
    shift = distance / total
    second, third = (
        (count * (second + shift**2) + (distance - shift) ** 2) / total,
        (count * (third - 3 * second * shift - shift**3) + (distance - shift) ** 3) / total,
    )
    # The moments of a mean under flat Dirichlet weights.
    spread = math.sqrt(second / (total + 1))
    if spread == 0:
        return 0.0
    skew = 2 * third / ((total + 1) * (total + 2)) / spread**3
    # Wilson and Hilferty's quantile of the gamma distribution that has this skew.
    normal = normal_quantile(confidence) - skew / 6
    bend = normal * skew / 6
    return float(shift + spread * normal * (1 + bend + bend**2 / 3))


def of_share(share: float, count: float, step: float, confidence: float) -> Margins:
    """The wider, on each side, of Wald's and Wilson's margins. The share moves in `step`s."""
    slack = normal_quantile(confidence) ** 2 / count

    def above(share: float) -> float:
        nudged = min(share + step / 2, 1)
        root = math.sqrt(slack * nudged * (1 - nudged) + slack**2 / 4)
        wilson = (nudged + slack / 2 + root) / (1 + slack) - share
        return max(wilson, math.sqrt(slack * share * (1 - share)))

    return Margins(above(1 - share), above(share))
