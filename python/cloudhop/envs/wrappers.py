"""What is known of the wrappers and subclasses that users put around a game."""

from typing import Any

import gymnasium as gym

PASSING_THROUGH = frozenset(
    {
        *("Wrapper", "OrderEnforcing", "PassiveEnvChecker", "TimeLimit"),
        *("RewardWrapper", "ClipReward", "NormalizeReward", "TransformReward"),
        *("HumanRendering", "RecordEpisodeStatistics", "RecordVideo", "RenderCollection"),
        *("Monitor", "VecCheckNan", "VecMonitor", "VecVideoRecorder"),
    }
)
"""Gymnasium's and SB3's wrappers that change neither observations nor actions."""

_HARMLESS_OVERRIDES = {"define", "metadata", "render", "close", "__repr__", "__str__"}


def passes_through(wrapper: type) -> bool:
    """Whether all its stepping and resetting is the code of those wrappers."""
    return all(
        method.__module__.startswith(("gymnasium.", "stable_baselines3."))
        and method.__qualname__.partition(".")[0] in PASSING_THROUGH
        for name in ("reset", "step_wait" if hasattr(wrapper, "step_wait") else "step")
        for method in [getattr(wrapper, name, wrapper)]
    )


def around(env: Any) -> list[Any]:
    """The wrappers of an environment, from the innermost."""
    return [*around(env.env), env] if isinstance(env, gym.Wrapper) else []


def overrides(env_class: type) -> set[str]:
    """What a subclass of one of our environments replaces, of all that could change the game."""
    classes = env_class.__mro__
    ours = next(base for base in classes if base.__module__.startswith("cloudhop."))
    return {
        name
        for base in classes[: classes.index(ours)]
        for name, value in vars(base).items()
        if hasattr(ours, name) and (callable(value) or not name.startswith("_"))
    } - _HARMLESS_OVERRIDES
