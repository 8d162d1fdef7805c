"""Cuts an evaluation into shards of policy × levels, and gathers them as they finish."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from cloudhop.evaluation.play import Episodes, Evaluator, Shard
from cloudhop.evaluation.protocol import Protocol
from cloudhop.evaluation.result import fill
from cloudhop.evaluation.store import Store
from cloudhop.policies.agent import Agent
from cloudhop.policies.conduct import Conduct
from cloudhop.policies.errors import PolicyError
from cloudhop.policies.source import Source

Progress = Callable[[int, int], None]
"""Takes the episodes that are done, and their total."""

# Native runs are played together up to this many episodes, so that small shards fill all threads.
_EPISODES_TOGETHER = 1 << 14
_EPISODES_REPLAYED = 32


@dataclass
class Run:
    """One policy's episodes, as they are filled in."""

    source: Source
    episodes: NDArray[np.void]
    missing: list[int] = field(default_factory=list)
    """The first episode of each shard that is still to be played."""
    failure: PolicyError | None = None
    conduct: Conduct | None = None
    agent: Agent | None = None
    """If it was bound before the evaluation began."""
    kept: dict[int, NDArray[np.uint8]] = field(default_factory=dict)
    """The actions of each shard, by its first episode, if they were asked for."""
    sticks: bool = True
    """False for the solver, whose actions are played without sticking."""

    @property
    def actions(self) -> NDArray[np.uint8]:
        """Episode after episode, over the shards that were played."""
        return np.concatenate([self.kept[first] for first in sorted(self.kept)])


@dataclass
class Runner:
    protocol: Protocol
    evaluator: Evaluator
    runs: list[Run]
    shard_size: int
    store: Store | None
    progress: Progress | None
    keep_going: bool
    done: int = 0
    unsaved: OSError | None = None
    """Why a shard could not be stored. Play goes on, so that the table is not lost too."""

    def resume(self) -> None:
        """Takes the shards that the store has, and lists the rest as missing."""
        for number, run in enumerate(self.runs):
            run.missing = [*range(0, len(self.protocol.levels), self.shard_size)]
            if self.store is None:
                continue
            found = {first: self.store.read_shard(number, first) for first in run.missing}
            stored = {first: shard for first, shard in found.items() if shard is not None}
            try:
                if stored and not self._plays_as_stored(self._bound(run), stored):
                    raise FileExistsError(
                        f"{self.store.folder} holds another run's results: policy "
                        f"{run.source.name!r} no longer plays as it did there, so something that "
                        "it reads has changed, or it is not seeded. Choose another folder"
                    )
            except PolicyError as error:
                self.fail(number, error)
                continue
            for first, shard in stored.items():
                self._take(run, first, shard)
        self._report(0)

    def _plays_as_stored(self, agent: Agent, stored: dict[int, Shard]) -> bool:
        """No hash of files sees all that a policy reads, so some of its episodes are replayed."""
        endings = np.concatenate([shard.endings for shard in stored.values()])
        numbers = np.concatenate([first + np.arange(len(s.endings)) for first, s in stored.items()])
        rows = self.evaluator.rows(agent, len(next(iter(stored.values())).endings))
        # A memory may keep the size that it first had, so the replay fills a whole batch.
        count = min(max(rows * agent.has_memory, _EPISODES_REPLAYED), len(numbers))
        sample = np.linspace(0, len(numbers) - 1, count).astype(np.intp)
        again = self.evaluator.play(agent, Episodes.of(self.protocol, numbers[sample])).endings
        differing = numbers[sample][again != endings[sample]]
        if len(differing) == 0:
            return True
        # A policy's own draws, and the last bits of its floats, depend on the rest of its shard.
        first = int(differing[0]) // self.shard_size * self.shard_size
        again = self.evaluator.play(agent, self.episodes(first)).endings
        return bool((again == stored[first].endings).all())

    def episodes(self, first: int) -> Episodes:
        return Episodes.of(self.protocol, slice(first, first + self.shard_size))

    def finish(self, number: int, first: int, shard: Shard) -> None:
        if self.store and self.unsaved is None:
            try:
                self.store.write_shard(number, first, shard)
            except OSError as error:
                self.unsaved = error
        self._take(self.runs[number], first, shard)
        self._report(0)

    def fail(self, number: int, error: PolicyError) -> None:
        if not self.keep_going:
            raise error
        run, total = self.runs[number], len(self.protocol.levels)
        self.done += sum(min(self.shard_size, total - first) for first in run.missing)
        run.failure, run.missing = error, []

    def play_here(self) -> None:
        together: dict[int, Agent] = {}
        for number, agent in self._agents():
            if self.evaluator.is_native(agent):
                together[number] = agent
                if len(together) * len(self.protocol.levels) >= _EPISODES_TOGETHER:
                    self._play_together(together)
                continue
            try:
                for first in [*self.runs[number].missing]:
                    shard = self.evaluator.play(agent, self.episodes(first), self._report)
                    self.finish(number, first, shard)
            except PolicyError as error:
                self.fail(number, error)
        self._play_together(together)

    def _bound(self, run: Run) -> Agent:
        return run.agent or self.evaluator.bind(run.source)

    def _agents(self) -> Iterator[tuple[int, Agent]]:
        """One at a time, so that a hundred checkpoints are never all in memory."""
        for number, run in enumerate(self.runs):
            if run.missing:
                try:
                    agent = self._bound(run)
                except PolicyError as error:
                    self.fail(number, error)
                else:
                    yield number, agent

    def _play_together(self, agents: dict[int, Agent]) -> None:
        alike: dict[tuple[int, int | None, bool], list[int]] = defaultdict(list)
        for number, agent in agents.items():
            for first in self.runs[number].missing:
                alike[first, agent.seed, agent.samples].append(number)
        for (first, _, _), numbers in alike.items():
            shards = self.evaluator.play_native([agents[n] for n in numbers], self.episodes(first))
            for number, shard in zip(numbers, shards, strict=True):
                self.finish(number, first, shard)
        agents.clear()

    def _take(self, run: Run, first: int, shard: Shard) -> None:
        fill(run.episodes, first, shard.endings)
        run.missing.remove(first)
        run.conduct, run.sticks = shard.conduct, shard.sticks
        if shard.actions is not None:
            run.kept[first] = shard.actions
        self.done += len(shard.endings)

    def _report(self, under_way: int) -> None:
        if self.progress:
            self.progress(self.done + under_way, len(self.runs) * len(self.protocol.levels))
