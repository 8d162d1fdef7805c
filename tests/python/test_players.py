"""The built-in policies and the solver, against their documented figures."""

import random

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
import model
from cloudhop import Outcome
from helpers import IDS, ROOT


@pytest.mark.parametrize("env_id", IDS[:2])
def test_the_expert_never_dies_in_100_000_episodes(env_id):
    result = cloudhop.evaluate("expert", 100_000, env_id=env_id)
    assert result.outcomes[Outcome.TIME] == 1
    assert result.mean >= 1350


@pytest.mark.parametrize("frame_skip", [1, 2, 3])
def test_the_expert_plays_any_frame_skip(frame_skip):
    result = cloudhop.evaluate("expert", 200, env_id="CloudHopHard-v0", frame_skip=frame_skip)
    assert result.outcomes[Outcome.TIME] == 1
    assert result.mean >= 1350


def test_the_expert_plays_other_rules():
    for seed in range(20):
        rules = model.random_rules(random.Random(seed))
        table = cloudhop.compare(["expert", "solver"], 10, time_limit=20, **rules)
        assert table["expert"].outcomes[Outcome.TIME] == 1, rules
        assert 0.8 * table["solver"].mean < table["expert"].mean <= table["solver"].mean, rules


def test_random_and_greedy_are_near_their_figures():
    chance, greedy = cloudhop.evaluate("random", 20_000), cloudhop.evaluate("greedy", 5000)
    assert chance.mean == pytest.approx(46, abs=1.5)
    assert chance.episodes["steps"].mean() == pytest.approx(63, abs=2)
    assert chance.outcomes[Outcome.FELL] == pytest.approx(0.94, abs=0.01)
    assert greedy.mean == pytest.approx(950, abs=25)
    assert greedy.outcomes[Outcome.STORM] == pytest.approx(0.5, abs=0.05)


def test_the_shipped_network_is_small_and_climbs_1200_m():
    assert (ROOT / "python/cloudhop/policies/ppo.safetensors").stat().st_size < 200_000
    assert cloudhop.evaluate("ppo", 5000).interval().low >= 1200


def test_no_policy_beats_the_solver_on_1000_levels():
    table = cloudhop.compare(["expert", "ppo", "greedy", "random"], 1000, regret=True)
    assert all(result.episodes["regret"].min() >= 0 for result in table.values())
    first = table["ppo"].episodes[0]
    assert first["regret"] == cloudhop.solve(first["level"]).height - first["height"]


def test_a_solution_replays_to_exactly_its_height():
    best, env = cloudhop.solve(level=42, env_id="CloudHopHard-v0"), gym.make("CloudHopHard-v0")
    env.reset(options={"level": 42})
    for action in best.actions:
        env.step(action)
    assert env.unwrapped.chick.best / 10 == pytest.approx(best.height, abs=1e-9)
    assert best.height > 1200


@pytest.mark.parametrize("name", ["greedy", "expert"])
def test_a_built_in_survives_any_floats(name):
    junk = np.random.default_rng(0).choice([np.nan, np.inf, -1e30, -1, 0, 0.3, 1], (3000, 48))
    assert set(cloudhop.policy(name)(junk)) <= {0, 1, 2}


def test_random_follows_its_seed():
    draws = [cloudhop.policy("random", seed=seed)(np.zeros((3000, 48))) for seed in (1, 1, 2)]
    assert (draws[0] == draws[1]).all()
    assert np.mean(draws[0] == draws[2]) == pytest.approx(1 / 3, abs=0.04)
