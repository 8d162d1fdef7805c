"""`make_vec_env`, with the arguments of SB3's function."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable
from typing import Any

import gymnasium as gym
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import DummyVecEnv

from cloudhop import _checks
from cloudhop.envs import CloudHopVectorEnv
from cloudhop.sb3.monitors import Monitors
from cloudhop.sb3.vec_env import CloudHopVecEnv

_ONE_BY_ONE = (
    "needs separate environments, which a native batch does not have: call "
    "stable_baselines3.common.env_util.make_vec_env with the same arguments, and the game's "
    "keywords in env_kwargs"
)


def make_vec_env(
    env_id: str | Callable[..., Any] = "CloudHop-v0",
    n_envs: int = 1,
    seed: int | None = None,
    start_index: int = 0,
    monitor_dir: str | os.PathLike[str] | None = None,
    wrapper_class: Callable[..., Any] | None = None,
    env_kwargs: dict[str, Any] | None = None,
    vec_env_cls: type | None = None,
    vec_env_kwargs: dict[str, Any] | None = None,
    monitor_kwargs: dict[str, Any] | None = None,
    wrapper_kwargs: dict[str, Any] | None = None,
    **keywords: Any,
) -> CloudHopVecEnv:
    """Takes the place of SB3's function of this name. `keywords` are added to `env_kwargs`."""
    keywords = {"render_mode": "rgb_array"} | dict(**(env_kwargs or {}), **keywords)
    monitor_kwargs = dict(monitor_kwargs or {})
    if not isinstance(env_id, str):
        raise ValueError(f"an env_id that is not a registered id {_ONE_BY_ONE}")
    for what, is_asked_for in [
        ("wrapper_class", wrapper_class is not None),
        ("a vec_env_cls other than DummyVecEnv", vec_env_cls not in (None, DummyVecEnv)),
        ("vec_env_kwargs", vec_env_kwargs),
        ("reset_keywords", monitor_kwargs.pop("reset_keywords", ())),
        ('render_mode="human"', keywords["render_mode"] == "human"),
    ]:
        if is_asked_for:
            raise ValueError(f"{what} {_ONE_BY_ONE}")
    start_index = _checks.integer("start_index", start_index)
    seed = None if seed is None else _checks.integer("seed", seed)
    games = _games(env_id, n_envs, keywords)
    monitors = Monitors(games, monitor_dir, start_index, **monitor_kwargs)
    env = CloudHopVecEnv(games, monitors)
    if seed is not None:
        env.action_space.seed(seed + start_index)
    env.seed(seed)
    return env


def _games(env_id: str, count: int, keywords: dict[str, Any]) -> CloudHopVectorEnv:
    for name in keywords.keys() & {"autoreset_mode", "copy", "freeze_finished"}:
        raise TypeError(f"got an unexpected keyword argument {name!r}: SB3 fixes it")
    module, _, name = env_id.rpartition(":")
    if module:
        importlib.import_module(module)
    spec = gym.spec(name)
    if spec.additional_wrappers:
        raise ValueError(f"{env_id} has additional_wrappers, and so {_ONE_BY_ONE}")
    if spec.vector_entry_point is None:
        raise ValueError(f"{env_id} has no vector_entry_point, and so {_ONE_BY_ONE}")
    count = _checks.integer("n_envs", count, 1)
    games = gym.make_vec(env_id, count, autoreset_mode=AutoresetMode.SAME_STEP, **keywords)
    if not isinstance(games, CloudHopVectorEnv):
        raise ValueError(f"env_id {env_id!r} is not a Cloud Hop environment")
    return games
