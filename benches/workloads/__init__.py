"""The timed loops that ours and the peers share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Run = Callable[[], float]


def random_actions(choices: int, count: int) -> list[Any]:
    return [*np.random.default_rng(0).integers(choices, size=(61, count))]


def stepping(step: Callable[[Any], Any], actions: Sequence[Any], count: int) -> Run:
    """Each result is held during the next step, as a learner's loop holds it."""

    def run() -> float:
        for action in actions:
            _held = step(action)
        return len(actions) * count

    return run


def stepping_one(env: Any, actions: Sequence[int]) -> Run:
    step = env.step

    def run() -> float:
        for action in actions:
            _held, _, terminated, truncated, _ = step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return run
