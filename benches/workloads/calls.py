"""Public calls other than `step`, counted in the items that each handles."""

import copy
import pickle
import subprocess
import sys
from typing import Any

import gymnasium as gym
import numpy as np

import cloudhop
from workloads import Run


def on_envs(call: str, count: int) -> Run:
    envs, mask = (
        gym.make_vec("CloudHop-v0", count, render_mode="rgb_array"),
        np.arange(count) % 16 == 0,
    )
    envs.reset(seed=0)
    states, games = envs.get_state(), np.arange(count)
    work = {
        "make_vec": lambda: gym.make_vec("CloudHop-v0", count),
        "reset": envs.reset,
        "seeded reset": lambda: envs.reset(seed=1),
        "masked reset": lambda: envs.reset(options={"reset_mask": mask}),
        "get_state": envs.get_state,
        "set_state": lambda: envs.set_state(states),
        "set_rules": lambda: envs.set_rules(gravity=1400),
        "set_rules, one value a game": lambda: envs.set_rules(gravity=1200 + games % 500),
        "set_levels(indices=)": lambda: envs.set_levels(games, indices=games),
        "level": lambda: envs.level,
        "expert_actions": envs.expert_actions,
        "chick": lambda: envs.chick,
        "pickle": lambda: pickle.loads(pickle.dumps(envs)),
        "deepcopy": lambda: copy.deepcopy(envs),
    }[call]
    return lambda: (work(), count)[1]


def render_one(count: int) -> Run:
    envs = gym.make_vec("CloudHop-v0", count, render_mode="rgb_array")
    envs.reset(seed=0)
    return lambda: len(envs.render(indices=[count - 1]))


def level_rules() -> Run:
    return lambda: cloudhop.level_rules(7, "CloudHopVaried-v0") and 1


def level(up_to: float) -> Run:
    return lambda: len(cloudhop.level(7, up_to))


def tabled(policies: Any, episodes: int, **keywords: Any) -> Run:
    """With all statistics, as the printed table has them."""
    return lambda: len(repr(cloudhop.compare(policies, episodes, **keywords))) and episodes


def check(name: str) -> Run:
    return lambda: cloudhop.solve(map=name) and 1


def python(words: list[str]) -> Run:
    return lambda: subprocess.run([sys.executable, *words], check=True, capture_output=True) and 1
