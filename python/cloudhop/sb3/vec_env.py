"""SB3's ``VecEnv`` over one native batch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from cloudhop import _checks, _core
from cloudhop.envs import CloudHopVectorEnv
from cloudhop.sb3.monitors import Monitors

Indices = int | Iterable[int] | None


class CloudHopVecEnv(VecEnv):  # type: ignore[misc]
    """Equals ``DummyVecEnv`` over the single environment in a ``Monitor``."""

    def __init__(self, games: CloudHopVectorEnv, monitors: Monitors | None = None) -> None:
        self.games = games
        """The Gymnasium vector environment, for curricula and snapshots."""
        self._monitors = monitors or Monitors(games)
        self._assigned: dict[str, dict[int, Any]] = {}
        """What `set_attr` was given, by name and game."""
        self._actions: Any = None
        super().__init__(games.num_envs, games.single_observation_space, games.single_action_space)
        self.metadata["render_fps"] = games.metadata["render_fps"]

    def seed(self, seed: int | None = None) -> list[int]:
        """Hashes (seed, i), so that runs with neighbouring seeds share no levels.

        It applies at the next reset. Returns the seed of each game's single twin.
        """
        if seed is None:
            # SB3 draws it from NumPy's global generator, so that `set_random_seed` fixes it.
            seed = super().seed()[0]
        # As the vector environment spreads one seed.
        key = _checks.integer("seed", seed) ^ (2**64 - 1)
        self._seeds = [_core.hash(key, index) for index in range(self.num_envs)]
        return self._seeds

    def reset(self) -> NDArray[Any]:
        self._monitors.check_reset()
        options: list[dict[str, Any]] = self._options
        unknown = {key for given in options for key in given} - {"level"}
        if unknown:
            raise ValueError(f"unknown option {unknown.pop()!r}; options are level")
        levels = {game: given["level"] for game, given in enumerate(options) if "level" in given}
        if levels:
            self.games.set_levels([*levels.values()], indices=[*levels])
        observations, info = self.games.reset(seed=self._seeds)
        self.reset_infos = [{"level": level} for level in info["level"].tolist()]
        self._monitors.reset()
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self.games.step(self._actions)
        self._monitors.step(rewards)
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        if info:
            final, ended = info["final_info"], info["_final_info"].nonzero()[0]
            for game in ended.tolist():
                infos[game] = {
                    "level": final["level"].item(game),
                    "height": final["height"].item(game),
                    "outcome": final["outcome"].item(game),
                    "TimeLimit.truncated": truncated.item(game),
                    "terminal_observation": info["final_obs"][game],
                }
                self.reset_infos[game] = {"level": info["level"].item(game)}
            self._monitors.finish(ended, infos)
        return observations, rewards.astype(np.float32), terminated | truncated, infos

    def get_images(self) -> Sequence[NDArray[np.uint8] | None]:
        return self.env_method("render")

    def close(self) -> None:
        self.games.close()

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        games = self._games_at(indices)
        assigned = self._assigned.get(attr_name)
        if assigned is not None and all(game in assigned for game in games):
            return [assigned[game] for game in games]
        is_space = attr_name in ("observation_space", "action_space")
        value = getattr(self if is_space else self.games, attr_name)
        if attr_name == "chick":
            return [type(value)(*(field.item(game) for field in value)) for game in games]
        if isinstance(value, np.ndarray) and attr_name != "image_size":
            return _values_at(value, None if indices is None else games)
        return [value] * len(games)

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        """Keeps a value of the caller's own. The game's attributes cannot be assigned."""
        if attr_name in dir(self.games):
            raise AttributeError(
                f"{attr_name} cannot be assigned: call env_method with set_rules, set_levels or "
                "set_maps, or make a new environment"
            )
        values = dict.fromkeys(self._games_at(indices), value)
        self._assigned.setdefault(attr_name, {}).update(values)

    def env_method(
        self, method_name: str, *arguments: Any, indices: Indices = None, **keywords: Any
    ) -> list[Any]:
        """Calls the vector environment's method once, and gives a result for each game."""
        games = self._games_at(indices)
        chosen = None if indices is None else games
        match method_name:
            case "get_wrapper_attr":
                return self.get_attr(arguments[0], chosen)
            case "get_state":
                return self.games.get_state(chosen)
            case "render":
                return [*(self.games.render(chosen) or [None] * len(games))]
            case "expert_actions":
                return _values_at(self.games.expert_actions(), chosen)
            case "set_rules" | "set_levels":
                getattr(self.games, method_name)(*arguments, indices=chosen, **keywords)
            case "set_maps" if hasattr(self.games, "set_maps"):
                if len(set(games)) != self.num_envs:
                    raise ValueError("set_maps applies to all games at once, so takes no indices")
                self.games.set_maps(*arguments, **keywords)
            case _ if method_name.startswith("get_") and hasattr(Monitors, method_name):
                return [getattr(self._monitors, method_name)(game) for game in games]
            case _:
                raise AttributeError(
                    f"env_method cannot call {method_name!r}: use the attribute games"
                )
        return [None] * len(games)

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        # The infos carry Monitor's `episode`, which `evaluate_policy` then trusts over the rewards.
        return [issubclass(Monitor, wrapper_class)] * len(self._games_at(indices))

    def _games_at(self, indices: Indices) -> Sequence[int]:
        """Negative indices count from the end, as in ``DummyVecEnv``."""
        games = range(self.games.num_envs)
        if indices is None:
            return games
        return [games[index] for index in (indices if isinstance(indices, Iterable) else [indices])]


def _values_at(values: NDArray[Any], games: Sequence[int] | None) -> list[Any]:
    return [*(values if games is None else values[games]).tolist()]
