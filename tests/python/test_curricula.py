"""Levels and rules for single games, the expert as a teacher, and Gymnasium's generator."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
from helpers import assert_same

SHORT = {"time_limit": 0.1, "autoreset_mode": "SameStep"}


def next_episodes(envs):
    envs.step([1] * envs.num_envs)
    return envs.step([1] * envs.num_envs)[4]


@pytest.mark.parametrize("clone", [lambda envs: envs, copy.deepcopy])
def test_a_queued_level_is_played_once_and_then_draws_go_on_as_before(clone):
    envs, twin = (gym.make_vec("CloudHop-v0", 70, **SHORT) for _ in range(2))
    assert_same(envs.reset(seed=0)[1]["level"], envs.level)
    twin.reset(seed=0)
    envs.set_levels([5, 6], indices=[69, 2])
    envs = clone(envs)
    expected = next_episodes(twin)["level"]
    expected[[69, 2]] = 5, 6
    assert_same(next_episodes(envs)["level"], expected)
    assert_same(envs.level, expected)
    assert_same(next_episodes(envs)["level"], next_episodes(twin)["level"])


def test_orders_from_before_the_first_reset_survive_a_pickle_of_constant_size():
    envs = gym.make_vec("CloudHop-v0", 3)
    envs.set_levels([7], indices=[1])
    envs.set_rules([0, 2], gravity=[1200, 1300])
    size = len(pickle.dumps(envs))
    for _ in range(50):
        envs.set_rules([0, 2], gravity=[1200, 1300])
    assert len(pickle.dumps(envs)) == size
    twin = pickle.loads(pickle.dumps(envs))
    twin.reset()
    assert (twin.level[1], twin.gravity.tolist()) == (7, [1200, 1500, 1300])


def test_each_game_plays_by_its_own_value():
    gravities, envs = np.arange(1200, 1900, 10), gym.make_vec("CloudHop-v0", 70)
    envs.set_rules(gravity=gravities, cloud_width=50)
    envs.reset(seed=[*range(70)])
    seen = [envs.step([2] * 70)[0] for _ in range(12)][-1]
    for game in (0, 33, 69):
        env = gym.make("CloudHop-v0", gravity=gravities[game], cloud_width=50)
        env.reset(seed=game)
        assert_same([env.step(2)[0] for _ in range(12)][-1], seen[game])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda e: e.set_rules(gravity=[1400, 1400]), "3 games"),
        (lambda e: e.set_rules(gravity=[1400]), "3 games"),
        (lambda e: e.set_rules(gravity=[1400, 1400, 100]), "game 2.*gravity"),
        (lambda e: e.set_rules(gravity=[1400, 1400.5, 1400]), "game 1.*gravity"),
        (lambda e: e.set_rules(gravity=[True] * 3), "gravity must be a number"),
        (lambda e: e.set_rules([1, 1], gravity=[1400, 1300]), "twice"),
        (lambda e: e.set_levels([1, 2], indices=[0]), "2 ids for 1 games"),
        (lambda e: e.set_levels([1, 2], indices=[0, 0]), "twice"),
        (lambda e: e.set_levels([1, 2], indices=[0, 3]), "indices"),
        (lambda e: e.set_levels([1], [1.0], indices=[0]), "weights"),
        (lambda e: e.render(indices=[3]), "indices"),
    ],
)
def test_a_bad_order_changes_nothing(call, cause):
    envs = gym.make_vec("CloudHop-v0", 3, render_mode="rgb_array")
    envs.reset(seed=0)
    before = envs.get_state()
    with pytest.raises((ValueError, TypeError), match=cause):
        call(envs)
    assert envs.get_state() == before


@pytest.mark.parametrize(
    "name", ["frame_stack", "theme", "num_levels", "num_envs", "copy", "freeze_finished"]
)
def test_assigning_to_a_keyword_raises(name):
    with pytest.raises(AttributeError, match=f"{name} cannot be assigned"):
        setattr(gym.make_vec("CloudHop-v0", 2), name, 2)


def test_expert_actions_follow_each_games_rules_whatever_it_shows():
    envs = gym.make_vec("CloudHopHard-v0", 2, obs_type="grayscale", image_size=(8, 8))
    envs.set_rules(gravity=[1200, 1800])
    envs.reset(seed=[0, 1])
    for game, gravity in enumerate([1200, 1800]):
        twin, state = copy.deepcopy(envs), envs.get_state()[game]
        env = gym.make("CloudHopHard-v0", gravity=gravity).unwrapped
        expert, seen = (
            cloudhop.policy("expert", "CloudHopHard-v0", gravity=gravity),
            env.set_state(state),
        )
        for _ in range(200):
            actions = twin.expert_actions()
            assert actions[game] == expert(seen) == env.expert_actions()
            twin.step(actions)
            seen = env.step(actions[game])[0]


def test_a_map_has_no_expert():
    envs = gym.make_vec("CloudHopTiles-v1", 2)
    envs.reset()
    with pytest.raises(ValueError, match="cannot play a map"):
        envs.expert_actions()


def test_render_draws_the_games_that_are_asked_for():
    envs = gym.make_vec("CloudHop-v0", 3, render_mode="rgb_array")
    envs.reset(seed=0)
    frames = envs.render()
    assert not np.array_equal(frames[0], frames[2])
    assert_same(envs.render(indices=[2, 0]), (frames[2], frames[0]))
    assert_same(envs.render(indices=[2, 0, 0]), (frames[2], frames[0], frames[0]))
    assert envs.render(indices=[]) == ()


MAKERS = [lambda: gym.make("CloudHop-v0"), lambda: gym.make_vec("CloudHop-v0", 3)]


@pytest.mark.parametrize("make", MAKERS)
def test_np_random_seed_replays_unseeded_episodes(make):
    env = make()
    episodes = [env.reset() for _ in range(2)]
    assert_same([env.reset(seed=env.np_random_seed), env.reset()], episodes)
    assert make().np_random_seed != env.np_random_seed


@pytest.mark.parametrize("make", MAKERS)
def test_an_assigned_generator_decides_the_next_episodes(make):
    def levels(seed, earlier):
        env = make()
        if earlier is not None:
            env.reset(seed=earlier)
        env.np_random = np.random.default_rng(seed)
        with pytest.raises(ValueError, match="level"):
            env.reset(options={"level": 2**63})
        assert env.np_random_seed == -1
        return np.array([env.reset()[1]["level"] for _ in range(3)]).tolist()

    assert levels(1, None) == levels(1, 5) != levels(2, None)


@pytest.mark.parametrize("make", MAKERS)
def test_a_seed_seeds_np_random_as_in_gymnasium(make):
    ours, theirs = make(), gym.make("CartPole-v1")
    ours.reset(seed=3)
    gym.Env.reset(theirs.unwrapped, seed=3)
    assert (ours.np_random_seed, ours.np_random.random()) == (3, theirs.np_random.random())
