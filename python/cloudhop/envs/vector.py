"""Any number of games behind Gymnasium's ``VectorEnv``, one native call a step."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from cloudhop import _checks
from cloudhop.envs.base import Chick, Controls, fixed

# Larger spaces get read-only views of their bounds, which some libraries warn about.
_COPIED_BOUNDS = 1 << 20

Seeds = int | Sequence[int | None] | NDArray[np.integer] | None


class CloudHopVectorEnv(Controls, VectorEnv[NDArray[Any], Any, NDArray[Any]]):
    """The endless game. `keywords` are its rules and settings."""

    num_envs = fixed("num_envs", lambda env: env._batch_keywords["num_envs"])
    freeze_finished = fixed(
        "freeze_finished", lambda env: env._batch_keywords["autoreset"] == "freeze"
    )

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        num_threads: int | None = None,
        copy: bool = True,
        freeze_finished: bool = False,
        render_mode: str | None = None,
        start_level: int = 0,
        num_levels: int | None = None,
        **keywords: Any,
    ) -> None:
        if not isinstance(autoreset_mode, AutoresetMode):
            _checks.choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        mode = AutoresetMode(autoreset_mode)
        if _checks.flag("freeze_finished", freeze_finished) and mode != AutoresetMode.DISABLED:
            raise ValueError('freeze_finished=True needs autoreset_mode="Disabled"')
        definition = self.define(**keywords)
        self.metadata = {"autoreset_mode": mode} | self._set_up(
            definition,
            render_mode,
            num_envs=_checks.integer("num_envs", num_envs),
            num_threads=num_threads,
            start_level=start_level,
            num_levels=num_levels,
            autoreset="freeze" if freeze_finished else mode.name.lower(),
            copy=_checks.flag("copy", copy),
        )
        self.render_mode = render_mode
        self.single_observation_space = definition.observation_space()
        self.single_action_space = gym.spaces.Discrete(definition.config.action_count)
        self.observation_space = _repeated(self.single_observation_space, self.num_envs)
        self.action_space = gym.spaces.MultiDiscrete(
            np.full(self.num_envs, definition.config.action_count)
        )

    @property
    def autoreset_mode(self) -> AutoresetMode:
        mode: AutoresetMode = self.metadata["autoreset_mode"]
        return mode

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        """Starts the next episode of every game, or of those in ``options["reset_mask"]``.

        One `seed` gives each game a stream hashed from it and the game's index. A list makes each
        game the twin of a single environment with that seed.
        """
        given = self._check_options(options, "level", "reset_mask")
        mask, levels = self._mask(given.get("reset_mask")), given.get("level")
        if levels is not None:
            levels = self._levels_to_start(levels, mask)
        seeds = _listed(seed)
        if isinstance(seeds, list) and len(seeds) == seeds.count(None) == self.num_envs:
            seeds = None
        return self._reset_core(self._batch, seeds, levels, mask)

    def _mask(self, mask: ArrayLike | None) -> NDArray[np.bool_] | None:
        if mask is None:
            return None
        array = np.asarray(mask)
        if array.dtype != np.bool_:
            raise TypeError(f"reset_mask must hold booleans, not {array.dtype}")
        if array.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must have shape ({self.num_envs},), not {array.shape}")
        return np.asarray(array.view(np.uint8) != 0)

    def _levels_to_start(self, levels: Any, mask: NDArray[np.bool_] | None) -> NDArray[np.uint64]:
        if np.ndim(levels) == 0:
            return np.repeat(_checks.integers("level", [levels]), self.num_envs)
        if np.shape(levels) != (self.num_envs,):
            raise ValueError(f"level must have shape ({self.num_envs},), not {np.shape(levels)}")
        return _checks.integers("level", levels if mask is None else np.where(mask, levels, 0))

    def step(
        self, actions: Any
    ) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        """Takes integers of any type and layout. If one is refused, no game moves."""
        return self._batch.step(actions)

    def render(self, indices: ArrayLike | None = None) -> Any:
        """A tuple of the canvases of the given games, or of all, each (600, 360, 3) ``uint8``.

        It needs ``render_mode="rgb_array"``.
        """
        canvases = self._canvases(indices)
        return None if canvases is None else tuple(canvases)

    @property
    def chick(self) -> Chick:
        return Chick(*self._batch.chicks().T)

    def get_state(self, indices: ArrayLike | None = None) -> list[bytes]:
        """The states of the given games, or of all. Each fits any game, or a single environment."""
        return self._batch.get_states(self._indices(indices))

    def set_state(
        self,
        states: bytes | Sequence[bytes],
        indices: ArrayLike | None = None,
        *,
        seed: Seeds = None,
    ) -> NDArray[Any]:
        """Loads one state a game, or one into all, and returns every game's observation.

        `seed` redraws the sticky actions, differently in each game.
        """
        games = self._indices(indices)
        if not isinstance(states, list | tuple | np.ndarray):
            return self._batch.set_states([self._as_bytes(states)], games, _listed(seed))
        count = self.num_envs if games is None else len(games)
        if len(states) != count:
            raise ValueError(f"{len(states)} states for {count} games")
        return self._batch.set_states([*map(self._as_bytes, states)], games, _listed(seed))

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"observation_space": None}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        super().__setstate__(attributes)
        self.observation_space = _repeated(self.single_observation_space, self.num_envs)


def _listed(seed: Any) -> Any:
    if isinstance(seed, np.ndarray):
        return seed.tolist()
    return list(seed) if isinstance(seed, tuple | range) else seed


def _repeated(space: Any, count: int) -> Any:
    """Equals ``batch_space``, whose copies of the bounds take more memory than the games do."""
    if count * space.low.size <= _COPIED_BOUNDS:
        return batch_space(space, count)
    batched = copy.copy(space)
    batched._shape = (count, *space.shape)
    for bound in ("low", "high", "bounded_below", "bounded_above"):
        setattr(batched, bound, np.broadcast_to(getattr(space, bound), batched.shape))
    return batched
