"""From keywords to the game that they define."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from cloudhop import _checks, _core
from cloudhop.maps import Suite

SETTINGS: dict[str, Any] = {
    "frame_skip": 4,
    "time_limit": 60.0,
    "repeat_action_probability": 0.0,
    "max_episode_steps": None,
    "obs_type": "clouds",
    "image_size": (84, 84),
    "frame_stack": 1,
    "channels_first": False,
    "flash_ticks": None,
    "rule_sets": None,
    "theme": "day",
    "objective": "height",
}
"""The keywords that are not rules, with their defaults."""

_ENDLESS_ONLY = "flash_ticks", "rule_sets", "theme"
_MOST_RULE_SETS = 1_000_000


@dataclass(frozen=True)
class Definition:
    """All that decides how a game plays and looks. It refers to no file, so it can be sent away."""

    keywords: dict[str, Any]
    """The settings and the rules, where they are not the defaults."""
    maps: Suite | None = None
    auto_jump: bool = True

    def __post_init__(self) -> None:
        if "rule_sets" in self.keywords:
            sets = _rule_sets(self.keywords["rule_sets"])
            object.__setattr__(self, "keywords", self.keywords | {"rule_sets": sets})
        self.config  # noqa: B018  (refuses bad keywords at once)

    def __reduce__(self) -> tuple[Any, ...]:
        return Definition, (self.keywords, self.maps, self.auto_jump)

    @staticmethod
    def endless(**keywords: Any) -> Definition:
        return Definition(keywords)

    def changed(self, **keywords: Any) -> Definition:
        """A change to the cloud observation also drops `channels_first`, which is for pictures."""
        flat = {"channels_first"} if keywords.get("obs_type") == "clouds" else set()
        kept = {name: value for name, value in self.keywords.items() if name not in flat}
        return Definition(kept | keywords, self.maps, self.auto_jump)

    def setting(self, name: str) -> Any:
        return self.keywords.get(name, SETTINGS[name])

    @cached_property
    def config(self) -> _core.Config:
        rules = {name: value for name, value in self.keywords.items() if name not in SETTINGS}
        tiles = None if self.maps is None else ([*self.maps.parsed], self.auto_jump)
        return _core.Config(rules, self._checked_settings(), tiles)

    def _checked_settings(self) -> dict[str, Any]:
        settings = {name: self.setting(name) for name in SETTINGS}
        _checks.choice("obs_type", settings["obs_type"], ["clouds", "rgb", "grayscale"])
        _checks.choice("theme", settings["theme"], ["day", "level"])
        _checks.choice("objective", settings["objective"], ["height", "goal"])
        if self.maps is None and settings["objective"] != "height":
            raise ValueError('objective="goal" is for maps: the endless game has no goal')
        for name in _ENDLESS_ONLY:
            if self.maps is not None and settings[name] != SETTINGS[name]:
                raise ValueError(f"{name} is for the endless game, and does not apply on a map")
        size = settings["image_size"]
        if np.shape(size) != (2,):
            raise ValueError(f"image_size must be a pair (height, width), not {size!r}")
        return settings | {
            "image_size": (
                _checks.integer("the height in image_size", size[0], 1, 600),
                _checks.integer("the width in image_size", size[1], 1, 360),
            ),
            "frame_stack": _checks.integer("frame_stack", settings["frame_stack"], 1, 1024),
            "channels_first": _checks.flag("channels_first", settings["channels_first"]),
        }

    def observation_space(self) -> gym.spaces.Box:
        shape = tuple(self.config.observation_shape)
        if self.config.has_pixels:
            return gym.spaces.Box(0, 255, shape, np.uint8)
        return gym.spaces.Box(-1.0, 1.0, shape, np.float32)


def _rule_sets(given: object) -> list[dict[str, Any]] | str | None:
    """A list is copied, so that a later change to it cannot reach the game."""
    if given is None or (isinstance(given, str) and given == "varied"):
        return given
    if not isinstance(given, list | tuple) or not all(isinstance(one, Mapping) for one in given):
        raise TypeError(
            f'rule_sets must be "varied" or a list of dicts of rules, not {given!r:.99}'
        )
    _checks.integer("the number of rule_sets", len(given), 1, _MOST_RULE_SETS)
    return [dict(rules) for rules in given]
