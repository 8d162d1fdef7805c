"""The native vector environment as a Stable-Baselines3 ``VecEnv``."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from cloudhop import _checks, _core
from cloudhop._optional import require
from cloudhop.envs import CloudHopVectorEnv

require("stable_baselines3", "cloudhop.sb3", "stable-baselines3")

from stable_baselines3.common.monitor import Monitor  # noqa: E402
from stable_baselines3.common.vec_env import VecEnv  # noqa: E402

__all__ = ["CloudHopVecEnv", "make_vec_env"]

Indices = int | Sequence[int] | None


def make_vec_env(
    env_id: str = "CloudHop-v0", n_envs: int = 1, seed: int | None = None, **keywords: Any
) -> CloudHopVecEnv:
    """Takes the place of SB3's function of this name. `keywords` are the environment's."""
    for name in keywords.keys() & {"autoreset_mode", "copy", "freeze_finished"}:
        raise TypeError(f"got an unexpected keyword argument {name!r}: SB3 fixes it")
    games = gym.make_vec(env_id, n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **keywords)
    if not isinstance(games, CloudHopVectorEnv):
        raise ValueError(f"env_id {env_id!r} is not a Cloud Hop environment")
    env = CloudHopVecEnv(games)
    if seed is not None:
        env.seed(seed)
    return env


class CloudHopVecEnv(VecEnv):  # type: ignore[misc]
    """Equals ``DummyVecEnv`` over the single environment in a ``Monitor``."""

    def __init__(self, games: CloudHopVectorEnv) -> None:
        self.games = games
        """The Gymnasium vector environment, for curricula and snapshots."""
        super().__init__(games.num_envs, games.single_observation_space, games.single_action_space)
        self.metadata["render_fps"] = games.metadata["render_fps"]
        self._born, self._steps = time.time(), 0
        self._first_steps = np.zeros(self.num_envs, np.int64)
        self._actions: Any = None

    def seed(self, seed: int | None = None) -> list[int]:
        """Hashes (seed, i), so that runs with neighbouring seeds share no levels.

        It applies at the next reset. Returns the seed of each game's single twin.
        """
        if seed is None:
            seed = int(np.random.default_rng().integers(2**63))
        # As the vector environment spreads one seed.
        key = _checks.integer("seed", seed) ^ (2**64 - 1)
        self._seeds = [_core.hash(key, index) for index in range(self.num_envs)]
        return self._seeds

    def reset(self) -> NDArray[Any]:
        options: list[dict[str, Any]] = self._options
        unknown = {key for given in options for key in given} - {"level"}
        if unknown:
            raise ValueError(f"unknown option {unknown.pop()!r}; options are level")
        chosen = np.array(["level" in given for given in options])
        if chosen.any() and not chosen.all():
            raise ValueError("the option level must be given for every environment or for none")
        levels = {"level": [given["level"] for given in options]} if chosen.all() else None
        observations, info = self.games.reset(seed=self._seeds, options=levels)
        self.reset_infos = [{"level": level} for level in info["level"].tolist()]
        self._first_steps[:] = self._steps
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self.games.step(self._actions)
        self._steps += 1
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        if info:
            final, elapsed = info["final_info"], round(time.time() - self._born, 6)
            for index in info["_final_info"].nonzero()[0].tolist():
                height, steps = (
                    final["height"].item(index),
                    self._steps - self._first_steps.item(index),
                )
                infos[index] = {
                    "level": final["level"].item(index),
                    "height": height,
                    "outcome": final["outcome"].item(index),
                    "episode": {"r": round(height, 6), "l": steps, "t": elapsed},
                    "TimeLimit.truncated": truncated.item(index),
                    "terminal_observation": info["final_obs"][index],
                }
                self.reset_infos[index] = {"level": info["level"].item(index)}
                self._first_steps[index] = self._steps
        return observations, rewards.astype(np.float32), terminated | truncated, infos

    def get_images(self) -> Sequence[NDArray[np.uint8] | None]:
        return [*(self.games.render() or [None] * self.num_envs)]

    def close(self) -> None:
        self.games.close()

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        single = attr_name in ("observation_space", "action_space")
        value = getattr(self if single else self.games, attr_name)
        games = self._get_indices(indices)
        if attr_name == "chick":
            return [type(value)(*(field.item(index) for field in value)) for index in games]
        return [value.item(index) if isinstance(value, np.ndarray) else value for index in games]

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        self._require_all(f"setting {attr_name}", indices)
        setattr(self.games, attr_name, value)

    def env_method(
        self, method_name: str, *method_args: Any, indices: Indices = None, **method_kwargs: Any
    ) -> list[Any]:
        """Takes ``set_rules``, ``set_levels``, ``get_state`` and ``render``."""
        games = [*self._get_indices(indices)]
        if method_name == "get_state":
            return [*self.games.get_state(games)]
        if method_name == "render":
            images = self.get_images()
            return [images[index] for index in games]
        if method_name == "set_rules":
            self.games.set_rules(games, *method_args, **method_kwargs)
        elif method_name == "set_levels":
            self._require_all(method_name, indices)
            self.games.set_levels(*method_args, **method_kwargs)
        else:
            raise AttributeError(f"env_method cannot call {method_name!r}: use the attribute games")
        return [None] * len(games)

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        # The infos carry Monitor's `episode`, which `evaluate_policy` then trusts over the rewards.
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def _require_all(self, what: str, indices: Indices) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise ValueError(f"{what} applies to all environments at once, so takes no indices")
