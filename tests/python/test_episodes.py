"""Seeds, levels, time, sticky actions and curricula."""

import copy

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
from helpers import MODES, assert_same


def levels_of(env, count, **first):
    return [env.reset(**(first if episode == 0 else {}))[1]["level"] for episode in range(count)]


def test_the_kth_level_depends_on_the_seed_and_k_alone():
    env = gym.make("CloudHop-v0")
    expected = levels_of(env, 5, seed=3)
    assert len(set(expected)) == 5
    assert levels_of(env, 5, seed=3, options={"level": 42}) == [42, *expected[1:]]
    envs, seen = gym.make_vec("CloudHop-v0", 1), []
    envs.reset(seed=[3])
    while len(seen) < 4:
        info = envs.step([2])[4]
        seen += [info["level"][0]] if info and "height" not in info else []
    assert seen == expected[1:]


def test_neighbouring_seeds_share_no_levels():
    envs = gym.make_vec("CloudHop-v0", 100)
    first, second = (set(np.ravel(levels_of(envs, 10, seed=seed))) for seed in (1, 2))
    assert len(first | second) == 2000
    assert max(first | second) < 10**9


def test_unseeded_envs_differ_even_if_copied_before_the_first_reset():
    env = gym.make("CloudHop-v0")
    assert levels_of(copy.deepcopy(env), 3) != levels_of(env, 3)


def test_different_ids_give_different_levels():
    assert len({cloudhop.level(id, 100).tobytes() for id in range(2000)}) == 2000


@pytest.mark.parametrize("start", [7, 10**9, 2**63 - 3])
def test_episodes_draw_evenly_from_their_range(start):
    envs = gym.make_vec("CloudHop-v0", 3000, start_level=start, num_levels=3)
    ids, counts = np.unique(envs.reset(seed=0)[1]["level"], return_counts=True)
    assert ids.tolist() == [start, start + 1, start + 2]
    assert counts.min() > 900


def test_a_masked_reset_sets_levels_only_under_the_mask_and_keeps_its_options():
    envs = gym.make_vec("CloudHop-v0", 3)
    envs.reset(seed=0)
    before = envs.get_state()
    options = {
        "reset_mask": np.array([False, True, False]),
        "level": [-1, 9, -1],
        "minari_autoseed": False,
    }
    given = copy.deepcopy(options)
    info = envs.reset(options=options)[1]
    assert (info["level"].tolist(), info["_level"].tolist()) == ([0, 9, 0], [False, True, False])
    assert envs.get_state([0, 2]) == before[::2]
    assert_same(options, given)


@pytest.mark.parametrize(
    ("frame_skip", "seconds", "steps"), [(4, 60, 900), (3, 1.01, 21), (1, 4.15, 249)]
)
def test_time_runs_out_after_the_step_that_reaches_the_limit(frame_skip, seconds, steps):
    env = gym.make(
        "CloudHop-v0", frame_skip=frame_skip, time_limit=seconds, storm_chance=0, gray_chance=0
    )
    observation = env.reset(options={"level": 0})[0]
    expert, flags = cloudhop.policy("expert", frame_skip=frame_skip), []
    for _ in range(steps):
        observation, _, terminated, truncated, _ = env.step(expert(observation))
        flags.append((terminated, truncated))
    assert flags == [(False, False)] * (steps - 1) + [(False, True)]


def test_bouncing_in_place_earns_nothing_after_the_first_jump():
    env = gym.make("CloudHopTiles-v0", map="....@....\n....=....")
    env.reset()
    rewards = [env.step(1)[1] for _ in range(200)]
    assert sum(rewards[:8]) == pytest.approx(64 / 3)
    assert not any(rewards[8:])


def test_a_frozen_game_stays_as_it_is():
    envs = gym.make_vec(
        "CloudHopHard-v0", 4, autoreset_mode="Disabled", freeze_finished=True, time_limit=2
    )
    envs.reset(seed=0)
    last = [envs.step([2] * 4) for _ in range(30)][-1]
    states = envs.get_state()
    observations, rewards, terminated, truncated, info = envs.step([0] * 4)
    assert_same((observations, terminated, truncated), (last[0], last[2], last[3]))
    assert (terminated ^ truncated).all()
    assert (rewards.any(), info, envs.get_state()) == (False, {}, states)


def test_actions_stick_at_their_rate_and_leave_the_level_alone():
    sticky, plain = (
        gym.make_vec("CloudHop-v0", 20_000, repeat_action_probability=p) for p in (0.25, 0)
    )
    assert_same(sticky.reset(seed=1), plain.reset(seed=1))
    first = sticky.step(np.full(20_000, 2))[0][:, 3]
    second = sticky.step(np.full(20_000, 0))[0][:, 3]
    assert np.mean(first == 0) == pytest.approx(0.25, abs=0.01)
    assert np.mean(second[first == 1] == 1) == pytest.approx(0.25, abs=0.012)
    assert np.mean(second[first == 0] == 0) == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("mode", MODES)
def test_games_of_one_batch_play_under_their_own_rules(mode):
    rules = [{}, {"gravity": 1200}, {"cloud_width": 33, "steer_speed": 420}]
    envs = gym.make_vec("CloudHop-v0", 3, autoreset_mode=mode, time_limit=None)
    for index, changes in enumerate(rules):
        envs.set_rules([index], **changes)
    singles = [gym.make("CloudHop-v0", time_limit=None, **changes) for changes in rules]
    experts = [cloudhop.policy("expert", **changes) for changes in rules]
    observations = envs.reset(seed=[0, 1, 2])[0]
    assert_same(
        observations, np.stack([env.reset(seed=seed)[0] for seed, env in enumerate(singles)])
    )
    for _ in range(200):
        actions = [expert(row) for expert, row in zip(experts, observations, strict=True)]
        observations = envs.step(actions)[0]
        assert_same(
            observations,
            np.stack([env.step(a)[0] for env, a in zip(singles, actions, strict=True)]),
        )


def test_rules_change_at_the_next_reset_and_add_up():
    env = gym.make("CloudHop-v0").unwrapped
    env.reset(seed=0)
    env.set_rules(gravity=1200)
    env.set_rules(gray_chance=0.25)
    env.step(1)
    assert (env.gravity, env.chick.vy) == (1500, 700)
    env.reset()
    env.step(1)
    assert (env.gravity, env.gray_chance, env.chick.vy) == (1200, 0.25, 720)


def test_set_levels_draws_by_weight_also_in_autoresets():
    envs = gym.make_vec("CloudHop-v0", 10_000, max_episode_steps=1, autoreset_mode="SameStep")
    envs.reset(seed=0)
    envs.set_levels([5, 6, 7, 8], weights=[1, 0, 3, 0])
    levels = envs.step(np.ones(10_000, int))[4]["level"]
    assert set(levels) == {5, 7}
    assert np.mean(levels == 7) == pytest.approx(0.75, abs=0.02)
    envs.set_levels(range(2))
    assert set(envs.reset()[1]["level"]) == {0, 1}


@pytest.mark.parametrize("name", ["gravity", "storm_chance", "frame_skip", "time_limit"])
def test_assigning_to_a_keyword_raises(name):
    for env in (gym.make("CloudHop-v0"), gym.make_vec("CloudHop-v0", 2)):
        with pytest.raises(AttributeError, match=name):
            setattr(env.unwrapped, name, 1)
