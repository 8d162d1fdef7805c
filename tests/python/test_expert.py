"""The expert never dies, under any rules, and plays alike from a state and from an observation."""

import random
import zlib

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
import model
from cloudhop import Outcome

# Close clouds and slow steering, on top of Hard: the observation can hide every cloud in reach.
CROWDED = [
    model.HARD | {"steer_speed": 180, "max_gap": 60},
    model.HARD
    | {"gravity": 4421, "jump_speed": 1348, "steer_speed": 360}
    | {"cloud_width": 2, "min_gap": 48, "max_gap": 48},
]


def checksum(result):
    return zlib.crc32(
        result.episodes["steps"].tobytes(), zlib.crc32(result.episodes["height"].tobytes())
    )


@pytest.fixture(scope="module")
def random_sets():
    draws = random.Random(0)
    return [model.random_rules(draws) for _ in range(100)]


@pytest.mark.parametrize(
    ("env_id", "least_mean"),
    [("CloudHop-v0", 1350), ("CloudHopHard-v0", 1350), ("CloudHopVaried-v0", 1300)],
)
def test_it_never_dies_in_100_000_episodes(env_id, least_mean):
    result = cloudhop.evaluate("expert", 100_000, env_id=env_id)
    assert result.outcomes[Outcome.TIME] == 1
    assert result.mean >= least_mean


@pytest.mark.parametrize(
    ("env_id", "expected"),
    [
        ("CloudHop-v0", 1893113699),
        ("CloudHopHard-v0", 1500146275),
        ("CloudHopNight-v0", 1893113699),
        ("CloudHopThemes-v0", 1893113699),
    ],
)
def test_it_plays_as_in_the_first_release_whatever_is_shown(env_id, expected):
    assert checksum(cloudhop.evaluate("expert", 1000, env_id=env_id)) == expected


@pytest.mark.parametrize("frame_skip", [1, 2, 3])
def test_it_plays_any_frame_skip(frame_skip):
    result = cloudhop.evaluate("expert", 200, env_id="CloudHopHard-v0", frame_skip=frame_skip)
    assert result.outcomes[Outcome.TIME] == 1
    assert result.mean >= 1350


@pytest.mark.parametrize("frame_skip", [1, 2, 3, 4])
def test_it_survives_random_rules(random_sets, frame_skip):
    sets = random_sets + CROWDED * 10
    result = cloudhop.evaluate("expert", 500, rule_sets=sets, frame_skip=frame_skip, time_limit=30)
    assert result.outcomes[Outcome.TIME] == 1


def test_it_climbs_nearly_as_high_as_the_solver_under_random_rules(random_sets):
    for rules in random_sets[:20] + CROWDED:
        table = cloudhop.compare(["expert", "solver"], 10, time_limit=20, **rules)
        assert 0.8 * table["solver"].mean < table["expert"].mean <= table["solver"].mean, rules


def test_an_observation_and_the_state_give_the_same_action(random_sets):
    draws, compared = np.random.default_rng(0), 0
    for rules in [model.DEFAULT, model.HARD, *random_sets[:20]]:
        try:
            expert = cloudhop.policy("expert", **rules)
            expert(np.zeros((1, 48)))
        except ValueError:
            continue
        envs = gym.make_vec("CloudHop-v0", 64, autoreset_mode="SameStep", **rules)
        observations, _ = envs.reset(seed=0)
        for _ in range(200):
            actions = envs.expert_actions()
            # After a miss from a low jump, the chick can fall faster than an observation can say.
            is_exact = observations[:, 0] > -1
            assert (expert(observations) == actions)[is_exact].all(), rules
            slips = draws.random(64) < 0.3
            observations = envs.step(np.where(slips, draws.integers(3, size=64), actions))[0]
        compared += 1
    assert compared >= 15


@pytest.mark.parametrize(
    "keywords", [*CROWDED, {"env_id": "CloudHopNight-v0"}, {"env_id": "CloudHopVaried-v0"}]
)
def test_it_is_refused_where_observations_cannot_tell_it_enough(keywords):
    with pytest.raises(ValueError, match="expert_actions"):
        cloudhop.policy("expert", **keywords)(np.zeros((1, 48)))


class LastFlash:
    """Plays Night from its observations alone: it remembers the last flash, moves those clouds by
    its own motion since, and asks the expert what to do about them."""

    def __init__(self):
        self.expert, self.flash = cloudhop.policy("expert"), None

    def __call__(self, observations):
        now = observations.astype(float)
        is_lit = now[:, 5:].any(axis=1, keepdims=True)
        self.flash = np.where(is_lit, now, now if self.flash is None else self.flash)
        speed_then, speed = np.round(self.flash[:, 0] * 1200), np.round(now[:, 0] * 1200)
        risen = ((speed_then**2 - speed**2) / (2 * 1500))[:, None]
        moved = np.round((now[:, 4] - self.flash[:, 4]) * 180)[:, None]

        seen = np.hstack([now[:, :5], self.flash[:, 5:]])
        dx, dy, is_storm = [6, *range(8, 16)], slice(16, 24), slice(40, 48)
        # A storm that has a column needs no second mention, which would be out of order by now.
        seen[:, 5] *= ~((seen[:, is_storm] > 0) & (seen[:, dy] > 0)).any(axis=1)
        seen[:, dx] = model.short_way(np.round(seen[:, dx] * 180) - moved) / 180
        seen[:, dy] -= risen / 300
        seen[:, 7:8] -= risen / 600
        return self.expert(seen)


def test_night_is_fair_to_a_player_that_remembers_the_last_flash():
    envs, player = gym.make_vec("CloudHopNight-v0", 500), LastFlash()
    observations, _ = envs.reset(seed=0)
    heights, dark = np.zeros(500), []
    for _ in range(900):
        observations, rewards, terminated, truncated, _ = envs.step(player(observations))
        assert not terminated.any()
        heights += rewards
        dark.append(np.mean(~observations[:, 5:].any(axis=1)))
    assert truncated.all()
    assert np.mean(dark) > 0.85
    assert heights.mean() > 1340
