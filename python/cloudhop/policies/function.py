"""Any policy as a function from observations to actions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cloudhop import _checks
from cloudhop.envs.definition import Definition
from cloudhop.envs.registry import definition_of
from cloudhop.policies.agent import Agent, Options, blamed_on
from cloudhop.policies.source import Source


class PolicyFunction:
    """Takes one observation and gives an ``int``, or a batch and gives an array."""

    def __init__(
        self, source: Source, definition: Definition, options: Options, seed: int | None
    ) -> None:
        self.__name__ = source.name
        self._arguments = source, definition, options
        if source.built_in and definition.game.has_pixels:
            raise ValueError(f"policy {source.name!r} reads the cloud observation, not pixels")
        self._agent = Agent(source, definition.game, options)
        self._space = definition.observation_space()
        self._random = np.random.default_rng(seed)
        self._started = np.ones(0, np.bool_)

    def __call__(self, observations: ArrayLike, episode_start: ArrayLike | None = None) -> Any:
        """A policy with a memory, recurrent or stacking frames, needs `episode_start`."""
        batch, shape = np.asarray(observations, self._space.dtype), self._space.shape
        single = batch.shape == shape
        batch = batch[None] if single else batch
        with blamed_on(self.__name__):
            if batch.shape[1:] != shape:
                raise ValueError(
                    f"an observation has shape {shape}, not {batch.shape[1:] or batch.shape}"
                )
            starts = False if episode_start is None else episode_start
            self._started = np.full(len(batch), starts, np.bool_)
            if self._started.all():
                self._agent.forget()
            actions = self._agent.act(batch, self)
            if episode_start is None and self._agent.remembers:
                raise ValueError("it has a memory, so each call must give episode_start")
        return int(actions[0]) if single else actions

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
        return PolicyFunction, (*self._arguments, self._random)


def policy(
    policy: Any,
    env_id: str | None = None,
    *,
    seed: int | None = None,
    deterministic: bool = True,
    frame_stack: int = 1,
    transform: Callable[[NDArray[Any]], Any] | None = None,
    vec_normalize: Any = None,
    **keywords: Any,
) -> PolicyFunction:
    """Any policy that `evaluate` takes, as a function for the game of `env_id` and `keywords`.

    `seed` seeds ``random`` and sampling.
    """
    for name in ("render_mode", "start_level", "num_levels"):
        keywords.pop(name, None)
    options = Options.checked(deterministic, frame_stack, transform, vec_normalize)
    checked_seed = None if seed is None else _checks.integer("seed", seed)
    return PolicyFunction(Source.of(policy), definition_of(env_id, keywords), options, checked_seed)
