"""From an id in Gymnasium's registry to the game that it defines."""

import importlib
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from cloudhop.envs import wrappers
from cloudhop.envs.definition import Definition

# Keywords of `gym.make` that say which levels are trained on, or how observations are handed over.
_NOT_OF_THE_GAME = ("render_mode", "start_level", "num_levels", "frame_stack", "channels_first")


def definition_of(
    env_id: str | None, keywords: dict[str, Any], *, ignore_wrappers: bool = False
) -> Definition:
    """The game of a registered id, with `keywords` over the id's own.

    An id is refused if `gym.make` would play something that a `Definition` cannot hold.
    """
    spec = _spec(resolve_id(env_id, keywords))
    entry = spec.entry_point
    env_class: Any = load_env_creator(entry) if isinstance(entry, str) else entry
    if not (isinstance(env_class, type) and hasattr(env_class, "define")):
        raise ValueError(f"env_id {env_id!r} is not a Cloud Hop environment")
    if overridden := wrappers.overrides(env_class):
        raise ValueError(
            f"env_id {env_id!r} overrides {', '.join(sorted(overridden))}, which only gym.make can "
            "play: name the id that it is built on, and give its changes as keywords"
        )
    for wrapper in () if ignore_wrappers else spec.additional_wrappers:
        kind: Any = load_env_creator(wrapper.entry_point)
        if kind is gym.wrappers.TimeLimit or not wrappers.passes_through(kind):
            raise ValueError(
                f"env_id {env_id!r} has the wrapper {wrapper.name}, which only gym.make can play: "
                "name the id that it wraps, and give repeat_action_probability, "
                "max_episode_steps, frame_stack or transform in its place"
            )
    own = {name: value for name, value in spec.kwargs.items() if name not in _NOT_OF_THE_GAME}
    given = dict(keywords)
    limit = given.pop("max_episode_steps", None)
    # As in `gym.make`, the given limit takes the place of the id's, and -1 removes it.
    given_limits = [
        own.get("max_episode_steps"),
        spec.max_episode_steps if limit is None else limit,
    ]
    limits = [steps for steps in given_limits if steps is not None and steps != -1]
    bound = {"max_episode_steps": min(limits)} if limits else {}
    definition: Definition = env_class.define(**(own | given | bound))
    return definition


def stacking_of(env_id: str | None, **given: Any) -> dict[str, Any]:
    """`frame_stack` and `channels_first` as they are given, or else as the id registers them."""
    registered = _spec(resolve_id(env_id, {})).kwargs
    return {name: registered.get(name) if value is None else value for name, value in given.items()}


def resolve_id(env_id: str | None, keywords: dict[str, Any]) -> str:
    """Without an id, a `map` means the tile game and all else the endless one."""
    if env_id is None:
        return "CloudHopTiles-v1" if "map" in keywords else "CloudHop-v0"
    if not isinstance(env_id, str):
        raise TypeError(f"env_id must be an id such as 'CloudHop-v0', not {env_id!r}")
    return env_id.removeprefix("cloudhop:")


def _spec(env_id: str) -> EnvSpec:
    """As in `gym.make`, ``module:id`` first imports the module that registers the id."""
    module, _, name = env_id.rpartition(":")
    if module:
        importlib.import_module(module)
    return gym.spec(name)
