"""From an id and keywords to the game that they define."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import load_env_creator

from cloudhop import _checks, _core
from cloudhop.maps import DEFAULT_MAP, read_map

SETTINGS: dict[str, Any] = {
    "frame_skip": 4,
    "time_limit": 60.0,
    "repeat_action_probability": 0.0,
    "max_episode_steps": None,
    "obs_type": "clouds",
    "image_size": (84, 84),
}


@dataclass(frozen=True)
class Definition:
    """All that decides how a game plays and looks. It refers to no file, so it can be sent away."""

    keywords: dict[str, Any]
    """The settings and the rules, where they are not the defaults."""
    maps: tuple[str, ...] | None = None
    auto_jump: bool = True

    def __post_init__(self) -> None:
        self.game  # noqa: B018  (refuses bad keywords at once)

    def __reduce__(self) -> tuple[Any, ...]:
        return Definition, (self.keywords, self.maps, self.auto_jump)

    @staticmethod
    def endless(**keywords: Any) -> Definition:
        return Definition(keywords)

    @staticmethod
    def tiles(map: Any = DEFAULT_MAP, auto_jump: bool = True, **keywords: Any) -> Definition:
        sources = map if isinstance(map, list | tuple) else [map]
        texts = tuple(read_map(source) for source in sources)
        return Definition(keywords, texts, _checks.flag("auto_jump", auto_jump))

    @staticmethod
    def of(env_id: str | None, keywords: dict[str, Any]) -> Definition:
        """The game of a registered id, with `keywords` over the id's own."""
        spec = gym.spec(resolve_id(env_id, keywords))
        entry = spec.entry_point
        define = getattr(
            load_env_creator(entry) if isinstance(entry, str) else entry, "define", None
        )
        if define is None:
            raise ValueError(f"env_id {env_id!r} is not a Cloud Hop environment")
        limit = {"max_episode_steps": spec.max_episode_steps} if spec.max_episode_steps else {}
        definition: Definition = define(**(limit | spec.kwargs | keywords))
        return definition

    def changed(self, **keywords: Any) -> Definition:
        return Definition(self.keywords | keywords, self.maps, self.auto_jump)

    def setting(self, name: str) -> Any:
        return self.keywords.get(name, SETTINGS[name])

    @cached_property
    def game(self) -> _core.Game:
        tiles = None if self.maps is None else ([*map(_core.Map, self.maps)], self.auto_jump)
        return _core.Game(
            rules={name: value for name, value in self.keywords.items() if name not in SETTINGS},
            frame_skip=self.setting("frame_skip"),
            time_limit=self.setting("time_limit"),
            repeat_action_probability=self.setting("repeat_action_probability"),
            max_episode_steps=self.setting("max_episode_steps"),
            tiles=tiles,
            image=self._image(),
        )

    def _image(self) -> tuple[int, int, bool] | None:
        obs_type, size = self.setting("obs_type"), self.setting("image_size")
        _checks.choice("obs_type", obs_type, ["clouds", "rgb", "grayscale"])
        if np.shape(size) != (2,):
            raise ValueError(f"image_size must be a pair (height, width), not {size!r}")
        height = _checks.integer("the height in image_size", size[0], 1, 600)
        width = _checks.integer("the width in image_size", size[1], 1, 360)
        return None if obs_type == "clouds" else (height, width, obs_type == "grayscale")

    def observation_space(self) -> gym.spaces.Box:
        shape = tuple(self.game.observation_shape)
        if self.game.has_pixels:
            return gym.spaces.Box(0, 255, shape, np.uint8)
        return gym.spaces.Box(-1.0, 1.0, shape, np.float32)


def resolve_id(env_id: str | None, keywords: dict[str, Any]) -> str:
    """Without an id, a `map` means the tile game and all else the endless one."""
    if env_id is None:
        return "CloudHopTiles-v0" if "map" in keywords else "CloudHop-v0"
    if not isinstance(env_id, str):
        raise TypeError(f"env_id must be an id such as 'CloudHop-v0', not {env_id!r}")
    return env_id.removeprefix("cloudhop:")
