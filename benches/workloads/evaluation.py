"""Our evaluation, counted in the steps of finished episodes."""

import itertools
from typing import Any

import numpy as np

import cloudhop
from workloads import Run

SIZES = (48, 64, 64, 3)


def _random_mlp(seed: int, activation: str) -> cloudhop.Mlp:
    return cloudhop.Mlp.from_flat(
        np.random.default_rng(seed).normal(0, 0.2, 7491), SIZES, activation
    )


def _evaluating(policy: Any, episodes: int, **options: Any) -> Run:
    return lambda: int(cloudhop.evaluate(policy, episodes, **options).episodes["steps"].sum())


def built_in(name: str, episodes: int) -> Run:
    return _evaluating(name, episodes)


def mlp(activation: str) -> Run:
    return _evaluating(_random_mlp(0, activation), 10_000)


def population() -> Run:
    return _evaluating([_random_mlp(seed, "tanh") for seed in range(1000)], 16, levels="train")


def function(episodes: int = 10_000, **options: Any) -> Run:
    """The function only hands back actions that were drawn before, so nearly all time is ours."""
    rows = itertools.cycle(np.random.default_rng(0).integers(3, size=(61, 1024)))
    return _evaluating(lambda observations: next(rows)[: len(observations)], episodes, **options)


def sb3_model() -> Any:
    from stable_baselines3 import PPO

    return PPO("MlpPolicy", "CloudHop-v0", seed=0, device="cpu")


def sb3() -> Run:
    return _evaluating(sb3_model(), 10_000)


def solve() -> Run:
    levels = itertools.count(10**9)
    return lambda: cloudhop.solve(next(levels)) and 1
