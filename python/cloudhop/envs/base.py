"""What the single and the vector environment share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from cloudhop import _checks, _core
from cloudhop.envs.definition import SETTINGS, Definition
from cloudhop.envs.seeding import Seeded

TICKS_PER_SECOND = 60


class Chick(NamedTuple):
    """In px and px/s, up from the start. In a vector environment each field is an array."""

    x: Any
    y: Any
    vy: Any
    best: Any


class Controls(Seeded):
    """A batch of games in the native core, with the controls that Gymnasium's API lacks.

    What is an array with one value a game in a vector environment is a number in a single one.
    """

    define = staticmethod(Definition.endless)

    def _set_up(
        self, definition: Definition, render_mode: str | None, **batch_keywords: Any
    ) -> dict[str, Any]:
        """Returns the environment's metadata."""
        _checks.choice("render_mode", render_mode, [None, "rgb_array"])
        self._definition = definition
        self._batch_keywords = batch_keywords
        self._batch = self._new_batch()
        self._levels: tuple[NDArray[np.uint64], NDArray[np.float64] | None] | None = None
        fps = TICKS_PER_SECOND // definition.config.frame_skip
        return {"render_modes": ["rgb_array"], "render_fps": fps}

    @property
    def definition(self) -> Definition:
        """The game that the environment was made for, without what a curriculum has changed."""
        return self._definition

    @property
    def level(self) -> Any:
        """The level of each game's episode."""
        return self._per_game(self._batch.levels())

    def expert_actions(self) -> Any:
        """What the expert would do in each game. It reads the game's rules and true state."""
        return self._per_game(self._batch.expert_actions())

    def set_rules(self, indices: ArrayLike | None = None, **rules: ArrayLike) -> None:
        """Changes rules in the given games, or in all, from each one's next reset.

        A rule takes one value for all of those games, or one for each.
        """
        games = self._indices(indices)
        count = (self._batch_keywords["num_envs"] or 1) if games is None else len(games)
        columns = {name: _rule_values(name, values, count) for name, values in rules.items()}
        self._batch.set_rules(games, columns)

    def set_levels(
        self, ids: ArrayLike, weights: ArrayLike | None = None, *, indices: ArrayLike | None = None
    ) -> None:
        """Draws later episodes from these levels, evenly or in proportion to `weights`.

        With `indices`, game ``indices[i]`` instead plays ``ids[i]`` next, and then draws as before.
        """
        if indices is not None:
            if weights is not None:
                raise ValueError("give weights or indices, not both: with indices nothing is drawn")
            given = _checks.integers("ids", ids if np.ndim(ids) else [ids])
            return self._batch.queue_levels(given, self._indices(indices))
        shares = None if weights is None else np.array(weights)
        if shares is not None and (shares.ndim != 1 or shares.dtype.kind not in "biuf"):
            raise ValueError(f"weights must be a flat sequence of numbers, not {weights!r}")
        levels = _checks.integers("ids", ids), None if shares is None else shares.astype(np.float64)
        self._batch.set_levels(*levels)
        self._levels = levels
        return None

    def _per_game(self, values: NDArray[Any]) -> Any:
        return values.item() if self._batch_keywords["num_envs"] is None else values

    def _canvases(self, indices: ArrayLike | None) -> NDArray[np.uint8] | None:
        if getattr(self, "render_mode", None) is None:
            gym.logger.warn('render() draws nothing without render_mode="rgb_array"')
            return None
        return self._batch.render(self._indices(indices))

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
        batch = self._batch
        return self.__dict__ | {"_batch": batch.get_states(None) if batch.begun else batch.orders}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        self.__dict__.update(attributes)
        self._batch = self._new_batch()
        if self._levels is not None:
            self._batch.set_levels(*self._levels)
        if isinstance(attributes["_batch"], bytes):
            self._batch.orders = attributes["_batch"]
        else:
            self._batch.set_states(attributes["_batch"], None, None)

    def _new_batch(self) -> _core.Batch:
        return _core.Batch(self._definition.config, **self._batch_keywords)


def _rule_values(name: str, given: ArrayLike, games: int) -> NDArray[np.float64]:
    values = np.asarray(given)
    if values.dtype.kind not in "iuf":
        raise TypeError(f"{name} must be a number, or one for each game, not {given!r:.99}")
    if values.shape not in ((), (games,)):
        raise ValueError(f"{name} has shape {values.shape}, but there are {games} games to change")
    return values.astype(np.float64).ravel()


def fixed(name: str, read: Callable[[Any], Any], advice: str = "make a new environment") -> Any:
    """A keyword as an attribute: assigning to it would otherwise do nothing, silently."""

    def refuse(env: Controls, value: object) -> None:
        raise AttributeError(f"{name} cannot be assigned: {advice}")

    return property(read, refuse)


def _rule(env: Controls, name: str) -> Any:
    names = [rule for rule, _ in env.definition.config.rules]
    if name not in names:
        raise AttributeError(f"this game has no rule {name}")
    if env.definition.setting("rule_sets") is not None:
        env._batch.levels()  # Raises before the first reset, when no game has rules yet.
    values = env._batch.rule_values(names.index(name))
    return env._per_game(values if name.endswith("_chance") else values.astype(np.int64))


def _setting(env: Controls, name: str) -> Any:
    return env.definition.setting(name)


def _batch_keyword(env: Controls, name: str) -> Any:
    return env._batch_keywords[name]


for _name, _ in Definition.endless().config.rules:
    _advice = f"call set_rules({_name}=...)"
    setattr(Controls, _name, fixed(_name, partial(_rule, name=_name), _advice))
for _name in SETTINGS:
    setattr(Controls, _name, fixed(_name, partial(_setting, name=_name)))
for _name in ("start_level", "num_levels"):
    setattr(
        Controls, _name, fixed(_name, partial(_batch_keyword, name=_name), "call set_levels(ids)")
    )
for _name in ("num_threads", "copy"):
    setattr(Controls, _name, fixed(_name, partial(_batch_keyword, name=_name)))
