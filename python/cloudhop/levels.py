"""Looking into a level without playing it: its rules, its clouds and its best climb."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cloudhop import _checks, _core
from cloudhop.envs.definition import SETTINGS, Definition
from cloudhop.envs.registry import definition_of


class Solution(NamedTuple):
    """Played from a reset, `actions` reach `height` metres, or on a map the goal."""

    height: float
    actions: NDArray[np.int64]
    reaches_goal: bool | None
    """Whether the goal can be reached within the time limit. None in the endless game."""


def level(id: int, up_to: float = 1000.0, **rules: Any) -> NDArray[np.void]:
    """The clouds up to `up_to` metres above the start, in rising order, the start cloud first.

    The fields are ``x`` and ``y`` in px, and ``kind``, a `Kind`.
    """
    for name in rules.keys() & SETTINGS.keys() - {"rule_sets"}:
        raise TypeError(f"got an unexpected keyword argument {name!r}: levels do not depend on it")
    x, y, kind = Definition.endless(**rules).config.clouds(id, up_to)
    clouds = np.empty(len(x), [("x", np.int64), ("y", np.int64), ("kind", np.int8)])
    clouds["x"], clouds["y"], clouds["kind"] = x, y, kind
    return clouds


def level_rules(id: int, env_id: str | None = None, **keywords: Any) -> dict[str, float]:
    """The rules that a level has in the game of `env_id` and `keywords`, as keywords themselves."""
    game = definition_of(env_id, keywords).config
    rules = game.rules_of(_checks.integer("level", id, high=_core.MAX_LEVEL))
    return {name: value if name.endswith("_chance") else int(value) for name, value in rules}


def solve(level: int | None = None, *, env_id: str | None = None, **keywords: Any) -> Solution:
    """The highest climb of a level within the time limit; or, given `map`, a way to its goal.

    The search is exact. A map whose goal cannot be reached gives its highest climb.
    """
    game = definition_of(env_id, keywords).config
    if game.repeat_action_probability:
        raise ValueError(
            "solve needs repeat_action_probability=0: no plan replays if actions stick"
        )
    if level is None and game.map_count != 1:
        raise TypeError("solve needs a level, or one map")
    index = 0 if level is None else _checks.integer("level", level, high=_core.MAX_LEVEL)
    ((height, actions, reaches_goal),) = game.solve([index], 1)
    return Solution(height, np.frombuffer(actions, np.uint8).astype(np.int64), reaches_goal)
