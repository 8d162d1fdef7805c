"""The ids keep their levels and trajectories bit for bit. These hashes never change."""

import hashlib

import gymnasium as gym
import numpy as np
import pytest

import cloudhop

GOLDEN = {
    "levels": "45e97e6b6506a98d",
    "hard levels": "73c1be54ca866ed0",
    "scripted": "561ffd39912bdb8e",
    "sticky": "042f48e97a40027b",
    "expert": "5957c78566c7e6f4",
    "hard expert": "109cb61d30bd09d9",
    "tiles": "bfc1cb5a76ab2199",
    "walking": "6a1e9846e0356c35",
    "rgb": "9b2692c5da5035a3",
    "grayscale": "e975a46254a6171a",
    "random evaluation": "c8f1454f9136f31c",
    "sampled network": "1d42a11cab7ad94a",
    "night": "19cec54748a8db46",
    "varied": "ef8e98ac4a6c3119",
    "varied expert": "ff687b70caeb6d35",
    "themes": "565807edd5b50ced",
    "gray themes": "44807b704abcd981",
    "night pixels": "822e368efd189de4",
    "goal tiles": "7fdb68272b849711",
}


def digest(arrays):
    return hashlib.sha256(b"".join(np.asarray(array).tobytes() for array in arrays)).hexdigest()[
        :16
    ]


def levels(**rules):
    for id in (0, 1, 42, 10**9, 2**63 - 1):
        clouds = cloudhop.level(id, 5000, **rules)
        yield from (clouds[name].astype("<i8") for name in ("x", "y", "kind"))


def trajectory(env_id, player=None, steps=1000, **keywords):
    envs = gym.make_vec(env_id, 19, **keywords)
    observations, info = envs.reset(seed=2027)
    act = player and cloudhop.policy(player, env_id, **keywords)
    for step in range(steps):
        scripted = (np.arange(19) * 7 + step // 3) ** 2 // 5 % envs.single_action_space.n
        observations, *marks, info = envs.step(act(observations) if act else scripted)
        yield from (observations, *marks, *(info[key] for key in sorted(info)))


def evaluation(policy, **options):
    episodes = cloudhop.evaluate(policy, 40, **options).episodes
    return [episodes[name].copy() for name in ("level", "height", "steps", "outcome")]


CASES = {
    "levels": levels,
    "hard levels": lambda: levels(**gym.spec("CloudHopHard-v0").kwargs),
    "scripted": lambda: trajectory("CloudHop-v0"),
    "sticky": lambda: trajectory("CloudHop-v0", frame_skip=3, repeat_action_probability=0.25),
    "expert": lambda: trajectory("CloudHop-v0", "expert"),
    "hard expert": lambda: trajectory("CloudHopHard-v0", "expert"),
    "tiles": lambda: trajectory("CloudHopTiles-v0", map=[*cloudhop.maps.BUILT_IN]),
    "walking": lambda: trajectory("CloudHopTiles-v0", auto_jump=False),
    "rgb": lambda: trajectory("CloudHop-v0", steps=150, obs_type="rgb", image_size=(64, 64)),
    "grayscale": lambda: trajectory("CloudHopHard-v0", steps=150, obs_type="grayscale"),
    "random evaluation": lambda: evaluation("random", levels="train", seed=5),
    "night": lambda: trajectory("CloudHopNight-v0"),
    "varied": lambda: trajectory("CloudHopVaried-v0"),
    "varied expert": lambda: evaluation("expert", env_id="CloudHopVaried-v0"),
    "themes": lambda: trajectory("CloudHopThemes-v0", steps=150),
    "gray themes": lambda: trajectory("CloudHopThemes-v0", steps=150, obs_type="grayscale"),
    "night pixels": lambda: trajectory("CloudHopNight-v0", steps=150, obs_type="rgb"),
    "goal tiles": lambda: trajectory("CloudHopTiles-v1", map=[*cloudhop.maps.BUILT_IN]),
    "sampled network": lambda: evaluation("ppo", deterministic=False),
}


@pytest.mark.parametrize("case", CASES)
def test_hash(case):
    assert digest(CASES[case]()) == GOLDEN[case]
