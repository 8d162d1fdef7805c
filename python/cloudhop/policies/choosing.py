"""From what a network returns to actions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop import _core
from cloudhop.policies.description import Rows

# Wide enough for probabilities that were each rounded to 8 bits.
_SUM_TOLERANCE = 0.025
# Up to here they may be probabilities that were rounded more coarsely, or logits.
_DOUBTFUL_SUM = 0.2


def _off_by(scores: NDArray[Any]) -> float:
    """How far the worst row is from being probabilities."""
    return float(np.abs(scores.sum(-1) - 1).max()) if scores.min() >= 0 else np.inf


def kind_of(batches: Iterable[NDArray[Any]]) -> str:
    """``"logits"`` or ``"probabilities"``, from as few of the batches as will tell."""
    worst = 0.0
    for scores in batches:
        if (worst := max(worst, _off_by(scores))) > _DOUBTFUL_SUM:
            return "logits"
    if worst > _SUM_TOLERANCE:
        raise ValueError(
            f"its scores sum to 1 only within {worst:.2g}, so it is unclear how to sample them: "
            'give cloudhop.policy(it, returns="probabilities"), or "logits"'
        )
    return "probabilities"


class Chooser:
    """Every draw is from the episode's own stream, so no batch or shard changes it."""

    def __init__(self, action_count: int, deterministic: bool, exploration: float | None) -> None:
        self._action_count, self._exploration = action_count, exploration
        self.samples = not deterministic and exploration is None
        self.explores = not deterministic and bool(exploration)
        self.returns: str | None = None
        """``"actions"``, ``"logits"`` or ``"probabilities"``, once that is settled."""
        self.is_inferred = False
        """Whether that was found by running the network, and so must go on being true."""

    @property
    def choice(self) -> str | None:
        if self.explores:
            return "ε-greedy"
        if self.returns in ("actions", None) and self._exploration is None:
            return None
        return "sampled" if self.samples else "argmax"

    def __call__(self, output: NDArray[Any], count: int, rows: Rows) -> NDArray[Any]:
        if self.returns != "actions":
            output = self._from_scores(output, count, rows)
        elif output.shape != (count,):
            raise ValueError(f"its actions must have shape {(count,)}, not {output.shape}")
        if not self.explores:
            return output
        coin, action = np.divmod(rows.noise(), np.uint64(2**32))
        is_random = coin < (self._exploration or 0) * 2**32
        return np.where(is_random, action.astype(np.int64) % self._action_count, output)

    def _from_scores(self, scores: NDArray[Any], count: int, rows: Rows) -> NDArray[np.int64]:
        if scores.shape != (wanted := (count, self._action_count)):
            raise ValueError(f"its {self.returns} must have shape {wanted}, not {scores.shape}")
        if self.samples and self.returns == "probabilities":
            if scores.min() < 0 or (self.is_inferred and _off_by(scores) > _DOUBTFUL_SUM):
                raise ValueError(
                    "it was taken to return probabilities, but then returned something else: if "
                    'they are logits, give cloudhop.policy(it, returns="logits")'
                )
            with np.errstate(divide="ignore"):
                scores = np.log(scores, dtype=np.float64)
        if scores.dtype != np.float32:
            # Taken from the highest first, so that rounding makes no tie.
            with np.errstate(invalid="ignore", over="ignore"):
                wide = scores.astype(np.float64, copy=False)
                scores = (wide - wide.max(1, keepdims=True)).astype(np.float32)
        return _core.choose(scores, rows.noise() if self.samples else None)
