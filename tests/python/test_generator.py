"""Generated maps."""

import hashlib

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
from cloudhop import Outcome, generate_maps
from helpers import play_alone


def random_goal_rate(maps):
    result = cloudhop.evaluate("random", 10 * len(maps), map=maps)
    return np.mean(result.episodes["outcome"] == Outcome.GOAL)


@pytest.mark.parametrize(
    ("auto_jump", "digest"), [(True, "fedc614c69bb862c"), (False, "aade7b275bfa8219")]
)
def test_a_seed_gives_the_same_maps_everywhere(auto_jump, digest):
    maps = generate_maps(100, seed=0, auto_jump=auto_jump)
    assert hashlib.sha256("\n\n".join(maps).encode()).hexdigest()[:16] == digest


def test_a_map_depends_on_its_seed_and_place_alone():
    maps = generate_maps(60, seed=1, num_threads=3)
    assert generate_maps(20, seed=1, num_threads=1) == maps[:20]
    assert len({*maps, *generate_maps(60, seed=2)}) == 120
    assert generate_maps(0) == []


@pytest.mark.parametrize("auto_jump", [True, False])
def test_every_map_can_be_played_to_its_goal(auto_jump):
    for text in generate_maps(60, seed=3, auto_jump=auto_jump, difficulty=(0.5, 1)):
        actions = iter(cloudhop.solve(map=text, auto_jump=auto_jump).actions)
        env = gym.make("CloudHopTiles-v1", map=text, auto_jump=auto_jump)
        assert play_alone(env, 0, lambda _, actions=actions: next(actions))[3] == Outcome.GOAL


def test_most_maps_have_every_kind_of_tile_and_few_yield_to_chance():
    maps = generate_maps(100, seed=4)
    assert sum(set(text) >= set("#=~!*@") for text in maps) > 50
    assert 0 < random_goal_rate(maps) < 0.2


def test_difficulty_makes_maps_harder():
    easy, hard = (generate_maps(60, difficulty=end) for end in (0, 1))
    assert random_goal_rate(easy) > 0.03 > 3 * random_goal_rate(hard)
    assert "".join(hard).count("!") > 10 * "".join(easy).count("!")


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("count", -1, ValueError),
        ("count", 10**9, ValueError),
        ("seed", 0.5, TypeError),
        ("auto_jump", "no", TypeError),
        ("difficulty", 2, ValueError),
        ("difficulty", (0.8, 0.2), ValueError),
        ("difficulty", float("nan"), ValueError),
        ("difficulty", "hard", TypeError),
        ("difficulty", (0, 0.5, 1), TypeError),
    ],
)
def test_a_bad_argument_is_named(name, value, error):
    with pytest.raises(error, match=name):
        generate_maps(**{"count": 1, name: value})
