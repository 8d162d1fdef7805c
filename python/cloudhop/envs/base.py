"""What the single and the vector environment share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cloudhop import _checks, _core
from cloudhop.envs.definition import SETTINGS, Definition

TICKS_PER_SECOND = 60


class Chick(NamedTuple):
    """In px and px/s, up from the start. In a vector environment each field is an array."""

    x: Any
    y: Any
    vy: Any
    best: Any


class Games:
    """A batch of games in the native core, with the controls that Gymnasium's API lacks."""

    define = staticmethod(Definition.endless)

    def _set_up(
        self, definition: Definition, render_mode: str | None, **batch_keywords: Any
    ) -> dict[str, Any]:
        """Returns the environment's metadata."""
        _checks.choice("render_mode", render_mode, [None, "rgb_array"])
        self._definition = definition
        self._batch_keywords = batch_keywords
        self._batch = _core.Batch(definition.game, **batch_keywords)
        self._levels: tuple[NDArray[np.uint64], NDArray[np.float64] | None] | None = None
        # Snapshots carry later changes, but there are none before the first reset.
        self._early_rules: list[tuple[NDArray[np.uint64] | None, dict[str, Any]]] = []
        fps = TICKS_PER_SECOND // definition.game.frame_skip
        return {"render_modes": ["rgb_array"], "render_fps": fps}

    def set_rules(self, indices: ArrayLike | None = None, **rules: float) -> None:
        """Changes rules in the given games, or in all, from each one's next reset."""
        games = self._indices(indices)
        self._batch.set_rules(games, rules)
        if not self._batch.begun:
            self._early_rules.append((games, rules))

    def set_levels(self, ids: ArrayLike, weights: ArrayLike | None = None) -> None:
        """Draws later episodes from these levels, evenly or in proportion to `weights`."""
        shares = None if weights is None else np.array(weights)
        if shares is not None and (shares.ndim != 1 or shares.dtype.kind not in "biuf"):
            raise ValueError(f"weights must be a flat sequence of numbers, not {weights!r}")
        levels = _checks.integers("ids", ids), None if shares is None else shares.astype(np.float64)
        self._batch.set_levels(*levels)
        self._levels = levels

    @staticmethod
    def _indices(indices: ArrayLike | None) -> NDArray[np.uint64] | None:
        if indices is None:
            return None
        return _checks.integers("indices", indices if np.ndim(indices) else [indices])

    @staticmethod
    def _check_options(options: Mapping[str, Any] | None, *known: str) -> Mapping[str, Any]:
        if options is None:
            return {}
        if not isinstance(options, Mapping):
            raise TypeError(f"options must be a dict, not {options!r}")
        for key in options:
            if key not in known and key != "minari_autoseed":
                raise ValueError(f"unknown option {key!r}; options are {', '.join(known)}")
        return options

    @staticmethod
    def _as_bytes(state: object) -> bytes:
        if not isinstance(state, bytes | bytearray | memoryview):
            raise TypeError(f"a state must be bytes from get_state(), not {type(state).__name__}")
        return bytes(state)

    def __getstate__(self) -> dict[str, Any]:
        states = self._batch.get_states(None) if self._batch.begun else None
        return self.__dict__ | {"_batch": states}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        self.__dict__.update(attributes)
        self._batch = _core.Batch(self._definition.game, **self._batch_keywords)
        if self._levels is not None:
            self._batch.set_levels(*self._levels)
        if attributes["_batch"] is not None:
            self._batch.set_states(attributes["_batch"], None, None)
            self._early_rules = []
        for games, rules in self._early_rules:
            self._batch.set_rules(games, rules)


def _fixed(name: str, advice: str) -> property:
    """A keyword as an attribute: assigning to it would otherwise do nothing, silently."""

    def read(env: Games) -> Any:
        if name in SETTINGS:
            return env._definition.setting(name)
        names = [rule for rule, _ in env._definition.game.rules]
        if name not in names:
            raise AttributeError(f"this game has no rule {name}")
        values = env._batch.rule_values(names.index(name))
        array = np.array(values, np.float64 if name.endswith("_chance") else np.int64)
        return array.item() if env._batch_keywords["num_envs"] is None else array

    def refuse(env: Games, value: object) -> None:
        raise AttributeError(f"{name} cannot be assigned: {advice}")

    return property(read, refuse)


for _name, _ in Definition.endless().game.rules:
    setattr(Games, _name, _fixed(_name, f"call set_rules({_name}=...)"))
for _name in SETTINGS:
    setattr(Games, _name, _fixed(_name, "make a new environment"))
