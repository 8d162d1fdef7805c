"""The product against the plain model, on every observation, reward and ending."""

import itertools
import random

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
import model

RANDOM_RULES = [model.random_rules(random.Random(seed)) for seed in range(16)]


def assert_agrees(level, slip, frame_skip, time_limit, rules):
    keywords = {"frame_skip": frame_skip, "time_limit": time_limit, **rules}
    env, plain = gym.make("CloudHop-v0", **keywords), model.Model(level, **keywords)
    expert, chance = env.unwrapped.expert_actions, random.Random(level)
    observation, outcome = env.reset(options={"level": level})[0], None
    while True:
        assert np.abs(observation - np.array(plain.observe())).max() < 2e-7
        assert env.observation_space.contains(observation)
        assert env.unwrapped.chick == (plain.x, float(plain.y), float(plain.v), float(plain.best))
        if outcome:
            return outcome
        action = chance.randrange(3) if chance.random() < slip else expert()
        observation, reward, terminated, truncated, info = env.step(action)
        expected, outcome = plain.step(action)
        assert reward == float(expected)
        assert (terminated, truncated) == (outcome in (1, 2), outcome == 3)
        ending = {"level": level, "height": float(plain.best / 10), "outcome": outcome}
        assert info == (ending if outcome else {})


@pytest.mark.parametrize("frame_skip", [1, 2, 3, 4])
@pytest.mark.parametrize("rules", [model.DEFAULT, model.HARD], ids=["default", "hard"])
def test_random_and_expert_play(rules, frame_skip):
    endings = {assert_agrees(level, 1, frame_skip, 20, rules) for level in range(30)}
    endings |= {assert_agrees(level, 0.4, frame_skip, 20, rules) for level in range(4)}
    endings.add(assert_agrees(2**63 - 1, 0, frame_skip, 60, rules))
    assert endings == {model.FELL, model.STRUCK, model.TIME}


@pytest.mark.parametrize("number", range(len(RANDOM_RULES)))
def test_random_rules(number):
    for level, slip in enumerate([0, 0.2, 0.5, 1, 1, 1]):
        assert_agrees(level, slip, 4 - (number + level) % 4, 10, RANDOM_RULES[number])


@pytest.mark.parametrize("rules", [model.DEFAULT, model.HARD, *RANDOM_RULES])
def test_level_lists_the_models_clouds(rules):
    for level in (0, 10**9):
        clouds = itertools.takewhile(
            lambda c: c.top <= 50_000, model.clouds_of(level, model.Rules(**rules))
        )
        assert cloudhop.level(level, 5000, **rules).tolist() == [
            (c.x, c.top, c.kind) for c in clouds
        ]


def test_the_hard_id_has_the_hard_rules():
    env = gym.make("CloudHopHard-v0").unwrapped
    assert {name: getattr(env, name) for name in model.HARD} == model.HARD


def test_rules_are_refused_exactly_when_they_break_a_condition():
    chance, accepted = random.Random(0), 0
    for _ in range(1500):
        values = model.random_values(chance)
        if model.Rules(**values).are_valid():
            accepted += len(cloudhop.level(0, 0, **values))
        else:
            with pytest.raises(ValueError, match=r"\d px"):
                cloudhop.level(0, 0, **values)
    assert accepted > 50


def test_a_level_holds_the_expected_numbers_of_clouds():
    counts = np.mean([np.bincount(cloudhop.level(id, 1600)["kind"]) for id in range(300)], axis=0)
    assert counts == pytest.approx([173, 54, 34], abs=1.5)
