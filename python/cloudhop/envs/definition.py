"""From keywords to the game that they define."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from cloudhop import _checks, _core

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
