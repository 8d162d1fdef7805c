"""What every policy of an evaluation plays: one game, and a list of episodes fixed beforehand."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop import _checks, _core
from cloudhop.envs.definition import Definition
from cloudhop.envs.registry import definition_of, resolve_id
from cloudhop.evaluation.units import Units
from cloudhop.maps import Suite

DEFAULT_EPISODES = 1000
MOST_EPISODES = 100_000_000


@dataclass(frozen=True)
class Protocol:
    env_id: str
    definition: Definition
    level_set: str
    """``"test"``, ``"train"`` or ``"listed"``."""
    levels: NDArray[np.int64]
    seed: int

    @staticmethod
    def of(
        env_id: str | None, keywords: dict[str, Any], levels: Any, episodes: Any, seed: Any
    ) -> Protocol:
        for name in keywords.keys() & {"start_level", "num_levels"}:
            raise ValueError(f"{name} is for training: choose what to evaluate on with levels=")
        definition, seed = definition_of(env_id, keywords), _checks.integer("seed", seed)
        if definition.config.step_limit is None:
            raise ValueError("time_limit=None needs max_episode_steps: a good policy never dies")
        count = (
            None if episodes is None else _checks.integer("episodes", episodes, 1, MOST_EPISODES)
        )
        if isinstance(levels, str):
            _checks.choice("levels", levels, ["test", "train"])
            maps = definition.config.map_count
            # Enough for every map to be played equally often.
            default = DEFAULT_EPISODES + -DEFAULT_EPISODES % (maps or 1)
            ids = _named(levels, count or default, seed, maps)
        else:
            levels, ids = "listed", _listed(levels, count, definition.config.map_count)
        return Protocol(resolve_id(env_id, keywords), definition, levels, ids, seed)

    @property
    def maps(self) -> Suite | None:
        return self.definition.maps

    @cached_property
    def has_goal(self) -> bool:
        """Whether any of the maps has one. The goal then counts for more than the height."""
        return self.maps is not None and any("*" in text for text in self.maps.texts)

    @property
    def _may_repeat(self) -> bool:
        return self.level_set == "listed" or self.definition.maps is not None

    @cached_property
    def units(self) -> Units:
        return Units.of(self.levels) if self._may_repeat else Units("levels", len(self.levels))

    @cached_property
    def _repeats(self) -> NDArray[np.int64]:
        order = np.argsort(self.levels, kind="stable")
        ordered = self.levels[order]
        repeats = np.empty_like(self.levels)
        repeats[order] = np.arange(len(order)) - np.searchsorted(ordered, ordered)
        return repeats

    def repeats(self, part: slice | NDArray[np.intp]) -> NDArray[np.int64]:
        """For each of these episodes, how many before it have its level."""
        return self._repeats[part] if self._may_repeat else np.zeros_like(self.levels[part])

    def seeds(self, part: slice) -> NDArray[np.uint64]:
        """They depend on the seed, the level and its repeat alone, so no split changes them."""
        return _core.episode_seeds(self.seed, self.levels[part], self.repeats(part))

    def to_json(self) -> dict[str, Any]:
        definition = self.definition
        described = {
            "env_id": self.env_id,
            "env_keywords": definition.keywords,
            "maps": definition.maps and definition.maps.texts,
            "map_names": definition.maps and definition.maps.names,
            "auto_jump": definition.auto_jump,
            "levels": self.levels if self.level_set == "listed" else self.level_set,
            "episodes": len(self.levels),
            "seed": self.seed,
        }
        plain: dict[str, Any] = json.loads(
            json.dumps(described, default=lambda array: array.tolist())
        )
        return plain

    @staticmethod
    def from_json(saved: dict[str, Any]) -> Protocol:
        maps, levels, count = saved["maps"], saved["levels"], saved["episodes"]
        definition = Definition(
            saved["env_keywords"], maps and Suite.from_json(saved), saved["auto_jump"]
        )
        if isinstance(levels, str):
            ids = _named(levels, count, saved["seed"], definition.config.map_count)
        else:
            levels, ids = "listed", np.array(levels, np.int64)
        return Protocol(saved["env_id"], definition, levels, ids, saved["seed"])


def _named(level_set: str, count: int, seed: int, map_count: int | None) -> NDArray[np.int64]:
    ids = np.arange(count, dtype=np.int64)
    if map_count is not None:
        return ids % map_count
    total = _core.FIRST_TEST_LEVEL
    if level_set == "test":
        return ids + total
    # A stride that shares no factor with 10⁹ visits no level twice.
    stride = _core.hash(seed, 0) % total // 10 * 10 + 7
    ids *= stride
    ids += _core.hash(seed, 1) % total
    ids %= total
    return ids


def _listed(levels: Any, count: int | None, map_count: int | None) -> NDArray[np.int64]:
    if not hasattr(levels, "__len__") or getattr(levels, "ndim", 1) == 0:
        raise TypeError(f"levels must be 'test', 'train' or a sequence of ids, not {levels!r}")
    _checks.integer("the number of levels", len(levels), 1, MOST_EPISODES)
    if count not in (None, len(levels)):
        raise ValueError(
            f"episodes={count} does not match the {len(levels)} levels: give one or the other"
        )
    last = _core.MAX_LEVEL if map_count is None else map_count - 1
    return _checks.integers("levels", levels, last).view(np.int64)
