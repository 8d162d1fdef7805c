"""Maps that change while games are under way."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
from cloudhop import _core
from helpers import assert_same

OLD, NEW = cloudhop.generate_maps(7, seed=1), cloudhop.generate_maps(3, seed=2)


def begun(maps=OLD, count=70, **keywords):
    envs = gym.make_vec("CloudHopTiles-v1", count, map=maps, time_limit=3, **keywords)
    envs.reset(seed=0)
    return envs


def random_actions(steps, count=70):
    return np.random.default_rng(0).integers(3, size=(steps, count))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_each_game_ends_its_episode_and_then_plays_a_new_map(mode):
    envs, unchanged = begun(autoreset_mode=mode), begun(autoreset_mode=mode)
    starts = begun(NEW, 3).reset(options={"level": [0, 1, 2]})[0]
    envs.set_maps(NEW)
    on_old, waiting, levels = np.ones(70, bool), np.zeros(70, bool), set()
    for actions in random_actions(47):
        ours, theirs = envs.step(actions), unchanged.step(actions)
        ended = on_old & (ours[2] | ours[3])
        restarted, waiting = (ended, waiting) if mode == "SameStep" else (waiting, ended)
        assert_same(ours[1][on_old], theirs[1][on_old])
        assert_same(ours[0][on_old & ~restarted], theirs[0][on_old & ~restarted])
        assert_same(ours[0][restarted], starts[envs.level[restarted]])
        levels |= set(envs.level[restarted])
        on_old &= ~ended
    assert (on_old.any(), levels) == (False, {0, 1, 2})


def test_a_reset_then_equals_that_of_a_new_environment():
    envs = begun(start_level=4, num_levels=2)
    envs.set_levels([5, 6])
    envs.set_levels([6], indices=[0])
    envs.set_maps(dict(zip("abc", NEW, strict=True)))
    for changed in (pickle.loads(pickle.dumps(envs)), envs):
        assert_same(changed.reset(seed=3), begun(NEW).reset(seed=3))
        assert (changed.map.names, changed.num_levels) == (("a", "b", "c"), None)


def test_a_single_environment_changes_before_or_after_its_first_reset():
    env = gym.make("CloudHopTiles-v1", map="gap").unwrapped
    for name in ("wrap", "ledges"):
        env.set_maps(name)
        assert_same(env.reset(seed=0), gym.make("CloudHopTiles-v1", map=name).reset(seed=0))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alike_while_games_are_on_three_generations_of_maps(duplicate):
    envs = begun()
    for maps in (NEW, ["wrap", "gap"]):
        envs.reset(options={"reset_mask": np.arange(70) % 3 == len(maps) - 2})
        envs.set_maps(maps)
    envs.reset(options={"reset_mask": np.arange(70) < 9})
    twin = duplicate(envs)
    envs.set_state(envs.get_state())
    for actions in random_actions(60):
        assert_same(twin.step(actions), envs.step(actions))


def test_maps_that_no_game_plays_are_let_go():
    envs = begun(count=4)
    state = envs.get_state()
    for seed in range(20):
        envs.set_maps(cloudhop.generate_maps(2, seed, difficulty=0))
        envs.reset()
    assert len(_core.retired_maps(envs._batch)) <= 2
    with pytest.raises(ValueError, match="another map"):
        envs.set_state(state)


def test_refused_maps_change_nothing():
    envs, unchanged = begun(), begun()
    for maps, message in [([NEW[0], "..@"], "map 1: line 1"), ([], "at least one")]:
        with pytest.raises(ValueError, match=message):
            envs.set_maps(maps)
    assert envs.map == unchanged.map
    assert_same(envs.reset(), unchanged.reset())


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [("map", "gap", "set_maps"), ("auto_jump", False, "new"), ("objective", "height", "new")],
)
def test_a_keyword_cannot_be_assigned(name, value, advice):
    for env in (begun(), gym.make("CloudHopTiles-v1").unwrapped):
        with pytest.raises(AttributeError, match=f"{name} cannot be assigned.*{advice}"):
            setattr(env, name, value)


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_an_environment_made_from_a_generator_can_be_pickled_and_made_again(make):
    env = make("CloudHopTiles-v1", map=(text for text in NEW))
    for twin in (pickle.loads(pickle.dumps(env)), make(env.spec)):
        assert twin.unwrapped.map.texts == tuple(NEW)
