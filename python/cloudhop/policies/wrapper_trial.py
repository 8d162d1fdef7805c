"""Finds out what a wrapper changes, by playing a copy of it beside the plain game.

Each function returns ``"actions"``, ``"observations"``, or None for a wrapper that changes neither,
such as one that shapes rewards. One that cannot be tried counts as changing observations.
"""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from cloudhop.envs import CloudHopEnv, TilesEnv
from cloudhop.envs.definition import Definition

_STEPS = 1000


def _plain(definition: Definition) -> Any:
    if definition.maps is None:
        return CloudHopEnv(**definition.keywords)
    return TilesEnv(map=definition.maps, auto_jump=definition.auto_jump, **definition.keywords)


def of_wrapper(wrapper: Any, definition: Definition) -> str | None:
    if isinstance(wrapper, gym.ActionWrapper):
        return "actions"
    if isinstance(wrapper, gym.ObservationWrapper):
        return "observations"
    game = _plain(definition)
    return _trial(lambda: _alone(_copy_around(wrapper, wrapper.env, game)), [game])


def of_subclass(env: Any) -> str | None:
    game = copy.deepcopy(env)
    return _trial(lambda: _alone(game), [game])


def of_vector_wrapper(wrapper: Any, definition: Definition) -> str | None:
    games = [_plain(definition) for _ in range(wrapper.num_envs)]
    inner = _together(games)
    return _trial(lambda: _copy_around(wrapper, wrapper.venv, inner), games)


def _copy_around(wrapper: Any, inner: Any, replacement: Any) -> Any:
    """By its attributes, since SB3's wrappers answer `deepcopy` with an endless recursion."""
    clone = object.__new__(type(wrapper))
    members = vars(wrapper).get("class_attributes")
    kept = {id(inner): replacement, id(wrapper): clone, id(members): members}
    vars(clone).update(copy.deepcopy(vars(wrapper), kept))
    return clone


def _together(envs: list[Any]) -> Any:
    makers = [lambda env=env: env for env in envs]
    return sys.modules["stable_baselines3"].common.vec_env.DummyVecEnv(makers)


def _alone(env: Any) -> Any:
    return _together([env])


def _trial(make: Callable[[], Any], games: list[Any]) -> str | None:
    """`make` gives a ``VecEnv`` that plays `games`."""
    twin, random, changes = _plain(games[0].definition), np.random.default_rng(0), None
    try:
        wrapped = make()
        wrapped.seed(0)
        seen = wrapped.reset()
        for _ in range(max(_STEPS // len(games), 16)):
            states = [game.get_state() for game in games]
            if not np.array_equal(seen, [twin.set_state(state) for state in states]):
                changes = "observations"
            actions = random.integers(twin.action_space.n, size=len(games))
            seen, _, ended, _ = wrapped.step(actions.copy())
            for game, state, action, has_ended in zip(games, states, actions, ended, strict=True):
                twin.set_state(state)
                twin.step(action)
                if not has_ended and twin.chick != game.chick:
                    return "actions"
    except Exception:
        return "observations"
    return changes
