"""From an id in Gymnasium's registry to the game that it defines."""

from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

from cloudhop.envs.definition import Definition


def definition_of(env_id: str | None, keywords: dict[str, Any]) -> Definition:
    """The game of a registered id, with `keywords` over the id's own."""
    spec = gym.spec(resolve_id(env_id, keywords))
    entry = spec.entry_point
    define = getattr(load_env_creator(entry) if isinstance(entry, str) else entry, "define", None)
    if define is None:
        raise ValueError(f"env_id {env_id!r} is not a Cloud Hop environment")
    limit = {"max_episode_steps": spec.max_episode_steps} if spec.max_episode_steps else {}
    definition: Definition = define(**(limit | spec.kwargs | keywords))
    return definition


def resolve_id(env_id: str | None, keywords: dict[str, Any]) -> str:
    """Without an id, a `map` means the tile game and all else the endless one."""
    if env_id is None:
        return "CloudHopTiles-v0" if "map" in keywords else "CloudHop-v0"
    if not isinstance(env_id, str):
        raise TypeError(f"env_id must be an id such as 'CloudHop-v0', not {env_id!r}")
    return env_id.removeprefix("cloudhop:")
