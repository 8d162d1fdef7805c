"""Any policy as a function from observations to actions."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cloudhop import _checks
from cloudhop.envs.registry import definition_of, stacking_of
from cloudhop.policies import generators
from cloudhop.policies.adapters.native import NativePlayer
from cloudhop.policies.agent import Agent, bind
from cloudhop.policies.description import Options, Policy
from cloudhop.policies.errors import PolicyError, blamed_on
from cloudhop.policies.source import HasSource, Source


class PolicyFunction(HasSource):
    """Takes one observation and gives an ``int``, or a batch and gives an array."""

    def __init__(self, source: Source, random: np.random.Generator | None = None) -> None:
        self.source, self.__name__ = source, source.name
        self._random = random or np.random.default_rng(source.stated.seed)
        self._started = np.ones(0, np.bool_)
        with blamed_on(source.name), generators.seeded(0):
            described = source.describe(_checks.thread_count(None))
        self._agent: Agent | PolicyError
        try:
            self._agent = self._bound(described)
        except PolicyError as error:
            if isinstance(described.network, str):
                raise
            # An evaluation may yet give what is missing, such as the game.
            self._agent = error

    def _bound(self, described: Policy) -> Agent:
        (definition, *_) = described.stated.over(described.shown).games or [definition_of(None, {})]
        agent = bind(self.__name__, described, definition, Options(), frozenset({"env_id"}))
        self._space = definition.observation_space()
        with blamed_on(self.__name__):
            if agent.is_solver:
                raise ValueError(
                    "it plans a whole level and cannot act on observations: call solve()"
                )
            if agent.built_in and definition.config.has_pixels:
                raise ValueError("it reads the cloud observation, not pixels")
            if isinstance(agent.network, NativePlayer):
                agent.network.player.check_standalone()
        return agent

    def __call__(self, observations: ArrayLike, episode_start: ArrayLike | None = None) -> Any:
        """A policy with a memory, recurrent or stacking frames, needs `episode_start`."""
        agent = self._agent
        if isinstance(agent, PolicyError):
            raise agent
        batch, shape = np.asarray(observations, self._space.dtype), self._space.shape
        single = batch.shape == shape
        batch = batch[None] if single else batch
        draws = agent.seed is not None and agent.network.is_users_code
        chance = generators.seeded(int(self._random.integers(2**63))) if draws else nullcontext()
        with chance, agent.ready():
            if batch.shape[1:] != shape:
                raise ValueError(
                    f"an observation has shape {shape}, not {batch.shape[1:] or batch.shape}"
                )
            starts = False if episode_start is None else episode_start
            self._started = np.full(len(batch), starts, np.bool_)
            if self._started.all():
                agent.forget()
            actions = agent.act(batch, self)
            if episode_start is None and agent.has_memory:
                raise ValueError("it has a memory, so each call must give episode_start")
        return actions.item() if single else actions

    def predict(
        self,
        observation: ArrayLike,
        state: None = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool = True,
    ) -> tuple[Any, None]:
        """SB3's form. The function keeps its own state, and samples as it was made to."""
        return self(observation, episode_start), None

    def started(self) -> NDArray[np.bool_]:
        return self._started

    def noise(self) -> NDArray[np.uint64]:
        return self._random.bit_generator.random_raw(len(self._started))

    def __reduce__(self) -> tuple[Any, ...]:
        return PolicyFunction, (self.source, self._random)


def policy(
    policy: Any,
    env_id: str | None = None,
    *,
    seed: int | None = None,
    deterministic: bool | None = None,
    transform: Callable[[NDArray[Any]], Any] | None = None,
    frame_stack: int | None = None,
    channels_first: bool | None = None,
    vec_normalize: Any = None,
    returns: str | None = None,
    memory: Any = None,
    **keywords: Any,
) -> PolicyFunction:
    """Any policy that `evaluate` takes, with options of its own, as a function of observations.

    In an evaluation it follows the call in all that is not given here. The options that are not
    listed below are those of `compare`.

    Args:
        env_id: With `keywords`, the game that it is for.
        seed: Seeds ``random`` and sampling.
        returns: ``"logits"`` or ``"probabilities"``, if running it should not decide.
        memory: One game's first memory, for a function from observations and memories to its
            output and new memories.
    """
    for name in ("render_mode", "start_level", "num_levels"):
        keywords.pop(name, None)
    has_game = env_id is not None or bool(keywords)
    options = Options.checked(
        deterministic=deterministic,
        seed=seed,
        transform=transform,
        vec_normalize=vec_normalize,
        returns=returns,
        memory=memory,
        games=(definition_of(env_id, keywords, ignore_wrappers=True),) if has_game else None,
        **stacking_of(env_id, frame_stack=frame_stack, channels_first=channels_first),
    )
    source = Source.of(policy)
    return PolicyFunction(replace(source, stated=options.over(source.stated)))
