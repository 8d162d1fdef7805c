"""Our environments, through the calls that users make."""

from typing import Any

import gymnasium as gym
import numpy as np

import cloudhop
from workloads import Run, random_actions, stepping, stepping_one

EPISODE_STEPS = 900


def _expert_actions(seeds: list[int]) -> np.ndarray:
    """One whole episode for each seed, and the step that resets it."""
    envs, expert = gym.make_vec("CloudHop-v0", len(seeds)), cloudhop.policy("expert")
    actions = [expert(envs.reset(seed=seeds)[0])]
    for _ in range(EPISODE_STEPS):
        actions.append(expert(envs.step(actions[-1])[0]))
    return np.array(actions)


def vector(
    count: int,
    player: str = "random",
    env_id: str = "CloudHop-v0",
    form: str = "int64",
    mixed_rules: bool = False,
    **keywords: Any,
) -> Run:
    envs = gym.make_vec(env_id, count, **keywords)
    for group in range(16 * mixed_rules):
        envs.set_rules(range(group, count, 16), gravity=1200 + 20 * group, cloud_width=45 + group)
    if player == "random":
        envs.reset(seed=0)
        actions = [
            row.tolist() if form == "list" else row.astype(form)
            for row in random_actions(envs.single_action_space.n, count)
        ]
        if keywords.get("autoreset_mode") != "Disabled":
            return stepping(envs.step, actions, count)

        def step_and_reset(action: Any) -> Any:
            result = envs.step(action)
            if result[4]:
                return envs.reset(options={"reset_mask": result[4]["_outcome"]})
            return result

        return stepping(step_and_reset, actions, count)

    # The expert's choices are made beforehand, so each run replays them from the same seeds.
    seeds = [game % 4096 for game in range(count)]
    replay = stepping(
        envs.step, [*np.tile(_expert_actions(seeds[:4096]), -(-count // 4096))[:, :count]], count
    )
    return lambda: envs.reset(seed=seeds) and replay()


def single(
    player: str = "random", wrapped: bool = False, env_id: str = "CloudHop-v0", **keywords: Any
) -> Run:
    env = gym.make(env_id, **keywords)
    env = env if wrapped else env.unwrapped
    if player == "random":
        env.reset(seed=0)
        return stepping_one(env, np.random.default_rng(0).integers(3, size=10_007).tolist())
    actions = _expert_actions([0])[:EPISODE_STEPS, 0].tolist()
    replay = stepping_one(env, actions)
    return lambda: env.reset(seed=0) and replay()


def step_and_render() -> Run:
    envs = gym.make_vec("CloudHop-v0", 1, render_mode="rgb_array")
    envs.reset(seed=0)
    return stepping(lambda action: (envs.step(action), envs.render()), random_actions(3, 1), 1)


def sb3(count: int) -> Run:
    from cloudhop.sb3 import make_vec_env

    env = make_vec_env("CloudHop-v0", count, 0)
    env.reset()
    return stepping(env.step, random_actions(3, count), count)


def tower(count: int, rows: int) -> Run:
    """The default map, under empty rows up to the given height."""
    climb = cloudhop.maps.BUILT_IN["climb"].read_text()
    return vector(
        count, env_id="CloudHopTiles-v1", map=".........\n" * (rows - len(climb.split())) + climb
    )
