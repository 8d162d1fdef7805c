"""One game behind Gymnasium's ``Env``."""

from __future__ import annotations

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from cloudhop.envs.base import Chick, Controls


class CloudHopEnv(Controls, gym.Env[NDArray[Any], Any]):
    """The endless game. `keywords` are its rules and settings."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 15}  # noqa: RUF012

    def __init__(
        self,
        *,
        render_mode: str | None = None,
        start_level: int = 0,
        num_levels: int | None = None,
        **keywords: Any,
    ) -> None:
        definition = self.define(**keywords)
        self.metadata = self._set_up(
            definition,
            render_mode,
            num_envs=None,
            num_threads=1,
            start_level=start_level,
            num_levels=num_levels,
            autoreset="disabled",
            copy=True,
        )
        self.render_mode = render_mode
        self.observation_space = definition.observation_space()
        self.action_space = gym.spaces.Discrete(definition.config.action_count)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        """Starts the next episode, on ``options["level"]`` if that is given."""
        level = self._check_options(options, "level").get("level")
        return self._reset_core(self._batch, seed, level, None)

    def step(self, action: Any) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]:
        """Raises ``ResetNeeded`` before the first reset and after an episode's end."""
        return self._batch.step_one(action)

    def render(self) -> Any:
        """The canvas, (600, 360, 3) ``uint8``, if `render_mode` is ``"rgb_array"``."""
        canvases = self._canvases(None)
        return None if canvases is None else canvases[0]

    @property
    def chick(self) -> Chick:
        return Chick(*self._batch.chicks()[0].tolist())

    def get_state(self) -> bytes:
        """The game, its rules and its random streams, as versioned bytes."""
        return self._batch.get_states(None)[0]

    def set_state(self, state: bytes, *, seed: int | None = None) -> NDArray[np.generic]:
        """Continues from a state and returns its observation. `seed` redraws the sticky actions."""
        return self._batch.set_states([self._as_bytes(state)], None, seed)
