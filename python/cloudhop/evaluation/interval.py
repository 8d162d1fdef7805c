"""A confidence interval, as users get it."""

from __future__ import annotations

from typing import Any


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

    def figures(self, name: str) -> dict[str, float]:
        """The estimate and both ends, as a summary has them."""
        return {name: self.estimate, f"{name}_low": self.low, f"{name}_high": self.high}

    def __repr__(self) -> str:
        span = f"[{self.low:.6g}, {self.high:.6g}]"
        return f"{self.estimate:.6g} {span} ({100 * self.confidence:g}% over {self.covers})"
