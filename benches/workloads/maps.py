"""Tile maps: stepping a suite, generating one and replacing one."""

from typing import Any

import gymnasium as gym

import cloudhop
from workloads import Run
from workloads.steps import vector


def suite(count: int, maps: int = 1000, **keywords: Any) -> Run:
    """Random play on generated maps."""
    return vector(count, env_id="CloudHopTiles-v1", map=cloudhop.generate_maps(maps), **keywords)


def generate(auto_jump: bool = True) -> Run:
    """Counts maps."""
    return lambda: len(cloudhop.generate_maps(200, auto_jump=auto_jump, num_threads=1))


def set_maps(count: int, maps: int) -> Run:
    """Counts maps."""
    texts = cloudhop.generate_maps(maps)
    envs = gym.make_vec("CloudHopTiles-v1", count, map=texts)
    envs.reset(seed=0)
    return lambda: envs.set_maps(texts) or maps
