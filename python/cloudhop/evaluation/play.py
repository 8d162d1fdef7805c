"""Plays one shard: some levels, with one policy or with several native ones."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop import _core
from cloudhop.envs.definition import Definition
from cloudhop.policies.agent import Agent, Options, blamed_on
from cloudhop.policies.source import Source

ENDING = np.dtype([("height", "<f8"), ("steps", "<i8"), ("outcome", "i1")])
Endings = NDArray[np.void]
Episodes = tuple[NDArray[np.int64], NDArray[np.uint64]]
"""Levels, and a seed for each."""


def _endings(columns: Sequence[NDArray[Any]]) -> Endings:
    endings = np.empty(len(columns[0]), ENDING)
    endings["height"], endings["steps"], endings["outcome"] = columns
    return endings


@dataclass(frozen=True)
class Stage:
    """All that a shard needs besides its policy and episodes."""

    definition: Definition
    options: Options
    num_envs: int | None = None
    num_threads: int = 1

    def load(self, source: Source) -> Agent | None:
        """None for the solver, which is no agent."""
        if source.built_in == "solver":
            return None
        return Agent(source, self.definition.game, self.options)

    def play_native(self, agents: Sequence[Agent], episodes: Episodes) -> Endings:
        """One row of endings an agent."""
        players = [agent.native for agent in agents if agent.native is not None]
        game, deterministic = self.definition.game, self.options.deterministic
        columns = _core.play(game, players, *episodes, deterministic, self.num_threads)
        return _endings(columns).reshape(len(agents), -1)

    def play(
        self, agent: Agent | None, episodes: Episodes, ended: Callable[[int], None] = lambda _: None
    ) -> Endings:
        """Tells `ended` now and then how many episodes are over."""
        if agent is None:
            return self._play_solver(episodes)
        if agent.native is not None:
            return self.play_native([agent], episodes).ravel()
        game = self.definition.game
        rollout = _core.Rollout(game, *episodes, self._rows(len(episodes[0])), self.num_threads)
        observations: NDArray[Any] | None = rollout.observe()
        agent.forget()
        with blamed_on(agent.name), seeded_torch(int(episodes[1][0])):
            while observations is not None:
                for _ in range(16):
                    observations = rollout.step(agent.act(observations, rollout))
                    if observations is None:
                        break
                ended(rollout.ended)
        return _endings(rollout.columns())

    def _rows(self, episodes: int) -> int:
        """Each row plays several episodes, since rows with none left idle until the end."""
        return self.num_envs or min(
            max(episodes // 8, 128), 256 if self.definition.game.has_pixels else 1024
        )

    def _play_solver(self, episodes: Episodes) -> Endings:
        """Replays each level's solution in the game itself."""
        game = for_solver(self.definition).game
        levels, rows = np.unique(episodes[0], return_inverse=True)
        with blamed_on("solver"):
            plans = [actions for _, actions, _ in game.solve(levels.tolist(), self.num_threads)]
        script = np.ones((len(plans), max(map(len, plans)) + 1), np.uint8)
        for row, plan in zip(script, plans, strict=True):
            row[: len(plan)] = np.frombuffer(plan, np.uint8)
        rollout, step = _core.Rollout(game, *episodes, len(rows), 1), 0
        while rollout.step(script[rows, step]) is not None:
            step = min(step + 1, script.shape[1] - 1)
        return _endings(rollout.columns())


def for_solver(definition: Definition) -> Definition:
    """The game that the solver's plans are replayed in: no action sticks, and nothing is drawn."""
    return definition.changed(repeat_action_probability=0.0, obs_type="clouds")


@contextmanager
def seeded_torch(seed: int) -> Iterator[None]:
    """Makes a PyTorch model's sampling repeatable, and leaves the caller's generator as it was."""
    torch = sys.modules.get("torch")
    if torch is None:
        yield
        return
    gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu].manual_seed(seed)
        yield
