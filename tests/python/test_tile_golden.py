"""CloudHopTiles-v0 on crowded maps and under extreme rules, as the first release played it."""

import random
import zlib

import gymnasium as gym
import numpy as np
import pytest

import cloudhop  # noqa: F401


def checksum(**keywords):
    """Of all that a batch returns. Falls and storms leave chicks where no living one is."""
    chance, maps = random.Random(0), []
    for _ in range(30):
        weights = [chance.choice([15, 40, 100]), 4, 6, 4, 2, 0.1]
        rows = ["".join(chance.choices(".#=~!*", weights, k=9)) for _ in range(50)]
        rows[38] = rows[38][:4] + "@" + rows[38][5:]
        maps.append("\n".join(rows))
    envs = gym.make_vec("CloudHopTiles-v0", 203, map=maps, time_limit=10, **keywords)
    envs.reset(seed=0)
    total, choices = 0, range(envs.single_action_space.n)
    for _ in range(100):
        actions = np.array(chance.choices(choices, k=203))
        for _ in range(3):
            for array in envs.step(actions)[:4]:
                total = zlib.crc32(array, total)
    return total


@pytest.mark.filterwarnings("ignore:.*out of date")
@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({}, 911976602),
        ({"auto_jump": False, "gravity": 6000, "jump_speed": 1897}, 3734182068),
        ({"gravity": 6000, "jump_speed": 1095, "steer_speed": 1320, "frame_skip": 3}, 1871299194),
    ],
)
def test_trajectories_are_unchanged(keywords, expected):
    assert checksum(**keywords) == expected
