"""Episodes, step by step."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray

from cloudhop.evaluation.result import Result


class Trajectory(NamedTuple):
    """One episode of T steps. Action t was taken on observation t, and earned reward t."""

    observations: NDArray[Any]
    """T + 1 rows, of which the last is what the episode ended with."""
    actions: NDArray[np.int64]
    rewards: NDArray[np.float64]


class Trajectories(Sequence[Trajectory]):
    """A `Trajectory` for each row of `episodes`, as views of three arrays that hold them all."""

    def __init__(
        self,
        result: Result,
        seeds: NDArray[np.uint64],
        observations: NDArray[Any],
        actions: NDArray[np.int64],
        rewards: NDArray[np.float64],
    ) -> None:
        self.result = result
        """What `evaluate` would have returned."""
        self.episodes = result.episodes
        self.seeds = seeds
        """An episode replays in an environment that is reset with its seed and its level."""
        self.observations, self.actions, self.rewards = observations, actions, rewards
        self._ends = np.cumsum(self.episodes["steps"])

    @cached_property
    def acted_on(self) -> NDArray[np.int64]:
        """For each of `actions`, its row in `observations`. What followed is in the next row."""
        episode = np.repeat(np.arange(len(self)), self.episodes["steps"])
        return np.arange(len(episode)) + episode

    def __len__(self) -> int:
        return len(self.episodes)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Trajectory: ...
    @overload
    def __getitem__(self, index: slice) -> list[Trajectory]: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Trajectory | list[Trajectory]:
        if isinstance(index, slice):
            return [self[episode] for episode in range(len(self))[index]]
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there is no episode {index} among {len(self):,}")
        episode = operator.index(index) % len(self)
        start, end = self._ends.item(episode - 1) if episode else 0, self._ends.item(episode)
        observations = self.observations[start + episode : end + episode + 1]
        return Trajectory(observations, self.actions[start:end], self.rewards[start:end])

    def __repr__(self) -> str:
        return (
            f"<Trajectories of {self.result.name!r}: {len(self):,} episodes, {len(self.actions):,} "
            f"steps, observations of shape {self.observations.shape[1:]}>"
        )
