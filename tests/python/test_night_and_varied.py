"""`flash_ticks` and `rule_sets`, each against its twin without them."""

import pickle

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
from helpers import assert_same


@pytest.mark.parametrize(("flash_ticks", "frame_skip"), [(4, 4), (3, 2), (9, 1), (10**12, 4)])
@pytest.mark.parametrize("env_id", ["CloudHop-v0", "CloudHopHard-v0", "CloudHopVaried-v0"])
def test_night_is_day_with_the_clouds_hidden_after_a_flash(env_id, flash_ticks, frame_skip):
    night = gym.make_vec(env_id, 19, flash_ticks=flash_ticks, frame_skip=frame_skip)
    day = gym.make_vec(env_id, 19, frame_skip=frame_skip)
    assert_same(night.reset(seed=0), day.reset(seed=0))
    lit_steps = 0
    for _ in range(400):
        actions = day.expert_actions()
        assert_same(night.expert_actions(), actions)
        (seen, *rest), (expected, *expected_rest) = night.step(actions), day.step(actions)
        ticks_since_launch = np.round((day.jump_speed - day.chick.vy) * 60 / day.gravity)
        lit = ticks_since_launch < flash_ticks
        expected[~lit, 5:] = 0
        assert_same((seen, rest), (expected, expected_rest))
        lit_steps += lit.sum()
    assert 0 < lit_steps < 19 * 200 or lit_steps == 19 * 400


def test_night_pictures_are_days_in_a_flash_and_else_do_not_depend_on_the_level():
    night, day = (gym.make_vec(id, 2, obs_type="rgb") for id in ("CloudHopNight-v0", "CloudHop-v0"))
    first = night.reset(seed=0)[0]
    assert_same(first, day.reset(seed=0)[0])
    dark = night.step([1, 1])[0]
    assert np.array_equal(*dark)
    assert not np.array_equal(*first)
    assert dark.mean() < first.mean() / 2


@pytest.mark.parametrize("overrides", [{}, {"cloud_width": 40}, gym.spec("CloudHopHard-v0").kwargs])
def test_a_varied_level_is_the_plain_level_under_its_rules(overrides):
    envs = gym.make_vec("CloudHopVaried-v0", 8, time_limit=10, **overrides)
    envs.reset(seed=0)
    envs.reset()
    levels, steps = envs.level, []
    for _ in range(150):
        actions = envs.expert_actions()
        steps.append((actions, envs.step(actions)[0]))
    for game, level in enumerate(levels):
        rules = cloudhop.level_rules(level, "CloudHopVaried-v0", **overrides)
        assert rules.items() >= overrides.items()
        assert envs.gravity[game] == rules["gravity"]
        assert_same(
            cloudhop.level(level, rule_sets="varied", **overrides), cloudhop.level(level, **rules)
        )
        env = gym.make("CloudHop-v0", time_limit=10, **rules)
        env.reset(options={"level": level})
        assert all(np.array_equal(env.step(a[game])[0], seen[game]) for a, seen in steps)
    assert len(set(envs.gravity)) > 4


def test_levels_take_listed_sets_evenly():
    envs = gym.make_vec("CloudHop-v0", 3000, rule_sets=[{"gravity": 1200}, {}, {"gravity": 1800}])
    envs.reset(options={"level": np.arange(3000)})
    values, counts = np.unique(envs.gravity, return_counts=True)
    assert values.tolist() == [1200, 1500, 1800]
    assert counts.min() > 900


def test_set_rules_goes_over_each_levels_set_and_survives_states():
    envs, twin = (gym.make_vec("CloudHopVaried-v0", 4, time_limit=0.2) for _ in range(2))
    envs.reset(seed=0)
    envs.set_rules([1, 2], cloud_width=[40, 50])
    twin.set_state(envs.get_state())
    copy = pickle.loads(pickle.dumps(envs))
    for _ in range(9):
        step = envs.step([2] * 4)
        assert_same((twin.step([2] * 4), copy.step([2] * 4)), (step, step))
    own = [cloudhop.level_rules(level, "CloudHopVaried-v0") for level in twin.level]
    assert twin.cloud_width.tolist() == [own[0]["cloud_width"], 40, 50, own[3]["cloud_width"]]
    assert twin.gravity.tolist() == [rules["gravity"] for rules in own]


def test_a_change_must_suit_every_set():
    envs = gym.make_vec("CloudHop-v0", 2, rule_sets=[{}, {"gravity": 2000}])
    with pytest.raises(ValueError, match=r"rule set 1.*max_gap"):
        envs.set_rules(max_gap=200)


def test_states_do_not_cross_between_rule_sets():
    plain, varied = (gym.make(id).unwrapped for id in ("CloudHop-v0", "CloudHopVaried-v0"))
    plain.reset()
    varied.reset()
    for source, target in [(plain, varied), (varied, plain)]:
        with pytest.raises(ValueError, match="other rule_sets"):
            target.set_state(source.get_state())


@pytest.mark.parametrize(
    ("env_id", "keywords", "cause"),
    [
        ("CloudHop-v0", {"flash_ticks": 3}, "at least frame_skip"),
        ("CloudHop-v0", {"rule_sets": [{"gravty": 1}]}, "gravty"),
        ("CloudHop-v0", {"rule_sets": [{}, {"max_gap": 290}]}, "max_gap"),
        ("CloudHop-v0", {"rule_sets": [{"frame_skip": 2}]}, "frame_skip"),
        ("CloudHop-v0", {"objective": "goal"}, "for maps"),
        ("CloudHop-v0", {"channels_first": True}, "for pictures"),
        ("CloudHopTiles-v1", {"flash_ticks": 4}, "flash_ticks is for the endless"),
        ("CloudHopTiles-v1", {"rule_sets": "varied"}, "rule_sets is for the endless"),
        ("CloudHopTiles-v1", {"theme": "level"}, "theme is for the endless"),
    ],
)
def test_what_makes_no_sense_is_refused(env_id, keywords, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        gym.make_vec(env_id, **keywords)
