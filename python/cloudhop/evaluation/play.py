"""Plays one shard: some levels, with one policy or with several native ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cloudhop import _core
from cloudhop.envs.definition import Definition
from cloudhop.evaluation.protocol import Protocol
from cloudhop.policies import generators
from cloudhop.policies.agent import Agent, bind
from cloudhop.policies.conduct import Conduct
from cloudhop.policies.description import Options, Policy, Rows
from cloudhop.policies.errors import blamed_on
from cloudhop.policies.source import Source

ENDING = np.dtype([("height", "<f8"), ("steps", "<i8"), ("outcome", "i1")])
Endings = NDArray[np.void]

_STEPS_BETWEEN_REPORTS = 16
_MOST_ROWS, _MOST_ROWS_OF_PIXELS = 1024, 256


class Episodes(NamedTuple):
    levels: NDArray[np.int64]
    repeats: NDArray[np.int64]
    """For each, how many earlier episodes of the evaluation have its level."""
    seed: int

    @staticmethod
    def of(protocol: Protocol, part: Any = slice(None)) -> Episodes:
        return Episodes(protocol.levels[part], protocol.repeats(part), protocol.seed)

    def seeds(self, seed: int | None = None) -> NDArray[np.uint64]:
        """One for each episode, under the evaluation's seed or under another."""
        return _core.episode_seeds(self.seed if seed is None else seed, self.levels, self.repeats)


class Shard(NamedTuple):
    endings: Endings
    conduct: Conduct
    actions: NDArray[np.uint8] | None = None
    """Episode after episode, if they were asked for."""
    sticks: bool = True


class _Reseeded(NamedTuple):
    """Rows whose sticky actions follow the evaluation's seed, and their sampling a policy's too."""

    rows: Rows
    word: np.uint64

    def started(self) -> NDArray[np.bool_]:
        return self.rows.started()

    def noise(self) -> NDArray[np.uint64]:
        return self.rows.noise() ^ self.word


@dataclass(frozen=True)
class Evaluator:
    """All that a shard needs besides its policy and episodes."""

    definition: Definition
    options: Options = field(default_factory=Options)
    named: frozenset[str] = frozenset()
    """The keywords with which the call named its game, ``env_id`` among them."""
    num_envs: int | None = None
    num_threads: int = 1
    keep_actions: bool = False
    stop_after: int | None = None
    """Ends each episode after this many steps, though policies play as if it went on."""

    def describe(self, source: Source) -> Policy:
        # Code that is loaded may draw, as torch does for a network's first weights.
        chance = generators.seeded(self.options.seed or 0) if source.runs_code else nullcontext()
        with blamed_on(source.name), chance:
            return source.describe(self.num_threads)

    def bind(self, source: Source) -> Agent:
        return bind(source.name, self.describe(source), self.definition, self.options, self.named)

    def played(self, *, sticks: bool = True) -> Definition:
        """The game in which actions are played."""
        changes: dict[str, Any] = {} if sticks else {"repeat_action_probability": 0.0}
        if self.stop_after is not None:
            limit = self.definition.config.step_limit or self.stop_after
            changes["max_episode_steps"] = min(self.stop_after, limit)
        return self.definition.changed(**changes) if changes else self.definition

    def is_native(self, agent: Agent) -> bool:
        return agent.native is not None and not self._needs_two_seeds(agent)

    def _needs_two_seeds(self, agent: Agent) -> bool:
        """A policy's own seed must leave the sticky actions as all other policies have them."""
        return (
            agent.seed != self.options.seed
            and self.definition.config.repeat_action_probability > 0
            and agent.uses_noise
        )

    def _seeds(self, agent: Agent, episodes: Episodes) -> NDArray[np.uint64]:
        sticks = self.definition.config.repeat_action_probability > 0
        return episodes.seeds(None if sticks else agent.seed)

    def play_native(self, agents: Sequence[Agent], episodes: Episodes) -> list[Shard]:
        """The agents must agree in their seed, and in whether they sample."""
        players = [agent.native for agent in agents if agent.native is not None]
        first = agents[0]
        columns, actions = _core.play(
            self.played().config,
            players,
            episodes.levels,
            self._seeds(first, episodes),
            not first.samples,
            self.num_threads,
            self.keep_actions,
        )
        endings = _endings(columns).reshape(len(agents), -1)
        kept: Sequence[Any] = [None] * len(agents)
        if self.keep_actions:
            kept = np.split(actions, endings["steps"].sum(axis=1).cumsum()[:-1])
        conducts = (agent.conduct for agent in agents)
        return [*map(Shard, endings, conducts, kept)]

    def play(
        self, agent: Agent, episodes: Episodes, ended: Callable[[int], None] = lambda _: None
    ) -> Shard:
        """Tells `ended` now and then how many episodes are over."""
        if agent.is_solver:
            return self._play_solver(agent, episodes)
        if self.is_native(agent):
            return self.play_native([agent], episodes)[0]
        definition = self.played()
        game = (definition.changed(obs_type="clouds") if agent.built_in else definition).config
        count = self.rows(agent, len(episodes.levels))
        seeds = self._seeds(agent, episodes)
        rollout = _core.Rollout(
            game, episodes.levels, seeds, count, self.num_threads, self.keep_actions
        )
        own_seed = int(episodes.seeds(agent.seed)[0])
        rows: Rows = rollout
        if self._needs_two_seeds(agent):
            rows = _Reseeded(rollout, np.uint64(_core.hash(agent.seed or 0, 0)))
        observations: NDArray[Any] | None = rollout.observe()
        # Rows are left out once enough of them are idle to pay for the copying.
        all_busy_until = len(episodes.levels) - count * 31 // 32 * self._skips_idle_rows(agent)
        playing, actions = None, np.zeros(count, np.int64)
        with agent.playing(own_seed):
            while observations is not None:
                for _ in range(_STEPS_BETWEEN_REPORTS):
                    if playing is None:
                        observations = rollout.step(agent.act(observations, rows))
                    else:
                        actions[playing] = agent.act(observations, rows, playing)
                        observations = rollout.step(actions)
                    if observations is None:
                        break
                    if rollout.ended > all_busy_until:
                        playing, all_busy_until = rollout.playing().nonzero()[0], rollout.ended
                ended(rollout.ended)
        return self._shard_of(rollout, agent)

    def _skips_idle_rows(self, agent: Agent) -> bool:
        """A row is idle once it has no episode left to begin."""
        return self.num_envs is None and agent.network.takes_any_rows

    def rows(self, agent: Agent, episodes: int) -> int:
        """Where idle rows cost time, each row plays several episodes."""
        has_pixels = self.definition.config.has_pixels
        if self._skips_idle_rows(agent) and not has_pixels:
            return min(episodes, _MOST_ROWS)
        most = _MOST_ROWS_OF_PIXELS if has_pixels else _MOST_ROWS
        return min(self.num_envs or min(max(episodes // 8, 128), most), episodes)

    def _play_solver(self, agent: Agent, episodes: Episodes) -> Shard:
        """Replays each level's solution in the game itself."""
        plain = {"repeat_action_probability": 0.0, "obs_type": "clouds"}
        levels, rows = np.unique(episodes.levels, return_inverse=True)
        with blamed_on(agent.name):
            solutions = self.definition.changed(**plain).config.solve(
                levels.tolist(), self.num_threads
            )
        plans = [actions for _, actions, _ in solutions]
        script = np.ones((len(plans), max(map(len, plans)) + 1), np.uint8)
        for row, plan in zip(script, plans, strict=True):
            row[: len(plan)] = np.frombuffer(plan, np.uint8)
        game = self.played().changed(**plain).config
        seeds, step = episodes.seeds(), 0
        rollout = _core.Rollout(game, episodes.levels, seeds, len(rows), 1, self.keep_actions)
        while rollout.step(script[rows, step]) is not None:
            step = min(step + 1, script.shape[1] - 1)
        return self._shard_of(rollout, agent)

    def _shard_of(self, rollout: _core.Rollout, agent: Agent) -> Shard:
        actions = rollout.actions() if self.keep_actions else None
        return Shard(_endings(rollout.columns()), agent.conduct, actions, not agent.is_solver)


def _endings(columns: Sequence[NDArray[Any]]) -> Endings:
    endings = np.empty(len(columns[0]), ENDING)
    endings["height"], endings["steps"], endings["outcome"] = columns
    return endings


def play_built_in(name: str, protocol: Protocol, num_threads: int) -> Endings:
    """All episodes of an evaluation."""
    options = Options(seed=protocol.seed)
    evaluator = Evaluator(protocol.definition, options, num_threads=num_threads)
    return evaluator.play(evaluator.bind(Source.of(name)), Episodes.of(protocol)).endings
