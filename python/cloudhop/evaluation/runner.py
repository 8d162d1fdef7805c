"""Cuts an evaluation into shards of policy × levels, and gathers them as they finish."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from cloudhop.evaluation.play import Endings, Episodes, Stage
from cloudhop.evaluation.protocol import Protocol
from cloudhop.evaluation.result import fill
from cloudhop.evaluation.store import Store
from cloudhop.policies.agent import Agent, PolicyError
from cloudhop.policies.source import Source

Progress = Callable[[int, int], None]
"""Takes the episodes that are done, and their total."""

# Native runs are played together up to this many episodes, so that small shards fill all threads.
_EPISODES_TOGETHER = 1 << 14


@dataclass
class Run:
    """One policy's episodes, as they are filled in."""

    source: Source
    episodes: NDArray[np.void]
    missing: list[int] = field(default_factory=list)
    """The first episode of each shard that is still to be played."""
    failure: PolicyError | None = None


@dataclass
class Runner:
    protocol: Protocol
    stage: Stage
    runs: list[Run]
    shard_size: int
    store: Store | None
    progress: Progress | None
    keep_going: bool
    done: int = 0

    def resume(self) -> None:
        """Takes the shards that the store has, and lists the rest as missing."""
        for number, run in enumerate(self.runs):
            run.missing = [*range(0, len(self.protocol.levels), self.shard_size)]
            for first in [*run.missing]:
                saved = self.store.read_shard(number, first) if self.store else None
                if saved is not None:
                    self._take(run, first, saved)
        self._report(0)

    def episodes(self, first: int) -> Episodes:
        part = slice(first, first + self.shard_size)
        return self.protocol.levels[part], self.protocol.seeds(part)

    def finish(self, number: int, first: int, endings: Endings) -> None:
        if self.store:
            self.store.write_shard(number, first, endings)
        self._take(self.runs[number], first, endings)
        self._report(0)

    def fail(self, number: int, error: PolicyError) -> None:
        if not self.keep_going:
            raise error
        run, total = self.runs[number], len(self.protocol.levels)
        self.done += sum(min(self.shard_size, total - first) for first in run.missing)
        run.failure, run.missing = error, []

    def play_here(self) -> None:
        together: dict[int, Agent] = {}
        for number, agent in self._loaded():
            if agent is not None and agent.native is not None:
                together[number] = agent
                if len(together) * len(self.protocol.levels) >= _EPISODES_TOGETHER:
                    self._play_together(together)
                continue
            try:
                for first in [*self.runs[number].missing]:
                    self.finish(
                        number, first, self.stage.play(agent, self.episodes(first), self._report)
                    )
            except PolicyError as error:
                self.fail(number, error)
        self._play_together(together)

    def _loaded(self) -> Iterator[tuple[int, Agent | None]]:
        """One at a time, so that a hundred checkpoints are never all in memory."""
        for number, run in enumerate(self.runs):
            if run.missing:
                try:
                    agent = self.stage.load(run.source)
                except PolicyError as error:
                    self.fail(number, error)
                else:
                    yield number, agent

    def _play_together(self, agents: dict[int, Agent]) -> None:
        for first in sorted({first for number in agents for first in self.runs[number].missing}):
            numbers = [number for number in agents if first in self.runs[number].missing]
            rows = self.stage.play_native(
                [agents[number] for number in numbers], self.episodes(first)
            )
            for number, endings in zip(numbers, rows, strict=True):
                self.finish(number, first, endings)
        agents.clear()

    def _take(self, run: Run, first: int, endings: Endings) -> None:
        fill(run.episodes, first, endings)
        run.missing.remove(first)
        self.done += len(endings)

    def _report(self, under_way: int) -> None:
        if self.progress:
            self.progress(self.done + under_way, len(self.runs) * len(self.protocol.levels))
