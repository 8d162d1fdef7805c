"""What an SB3 model shows of its training, and whether it may have lost statistics."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from cloudhop.policies.description import Network, Options, Policy
from cloudhop.policies.sb3_environment import Environment

_LOST = "it may have been trained under VecNormalize, whose statistics are not saved with it: give"
_UNBOUNDED = (
    "its observations are unbounded, as under NormalizeObservation, whose statistics are not saved "
    "with it: give"
)
_FRESH = "it was loaded with a normalising wrapper that has seen no observation yet: give"


def of_model(model: Any) -> Policy:
    """All of its description but the network."""
    last, original = model._last_obs, model._last_original_obs
    traced = of_traces(last, original, model.observation_space, model.num_timesteps)
    if model.get_env() is None:
        return traced
    environment = Environment(model.get_env())
    found = environment.described()
    # `load(path, env)` clears the last observation, so this model has learnt on this very env.
    has_learnt_here = hasattr(model, "_logger") and last is not None
    lost = None
    if _is_unbounded(model.observation_space):
        lost = None if found.normalizes_each_env or found.unknown_wrapper else _UNBOUNDED
    elif original is not None and model.get_vec_normalize_env() is None:
        is_off_policy = hasattr(model, "replay_buffer")
        lost = None if is_off_policy and has_learnt_here else traced.lost_statistics
    if environment.has_fresh_statistics and model.num_timesteps and not has_learnt_here:
        lost = _FRESH
    if lost:
        return replace(found, shown=replace(found.shown, statistics=None), lost_statistics=lost)
    return found


def _is_unbounded(space: Any) -> bool:
    return isinstance(space, gym.spaces.Box) and not space.is_bounded()


def of_traces(last: Any, original: Any, space: Any, steps: int) -> Policy:
    """From the two observations that a model keeps: its last, and one before normalising.

    A model that learnt on-policy has the second only under ``VecNormalize``. Any other always has.
    """
    if _is_unbounded(space):
        return Policy(Network(), lost_statistics=_UNBOUNDED)
    if not isinstance(space, gym.spaces.Box) or (original is None and not steps):
        return Policy(Network())
    if original is None or _is_unscaled(last, original, space):
        return Policy(Network(), shown=Options(statistics=()))
    return Policy(Network(), lost_statistics=_LOST)


def _is_unscaled(last: Any, original: Any, space: gym.spaces.Box) -> bool:
    """Normalising turns bytes into floats, and the game's flags into other values than 0 and 1."""
    if last is None or last.dtype == np.uint8:
        return last is not None
    if last.shape != original.shape or np.abs(last).max() > np.abs(space.high).max():
        return False
    flags = last[original == 1]
    return bool((flags == 1).any() and np.isin(flags, (0, 1)).mean() > 0.5)
