"""`trajectories`, against plain loops over the single environment."""

import dataclasses
import pickle
import sys

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
from cloudhop import _core
from cloudhop.studies import collecting, memory
from helpers import assert_same, random_mlp, run_python
from registered import ALL_IDS


def chase(observations):
    return 1 + np.sign(observations[:, 12]).astype(int)


def assert_replays(data, env, first=0, last=None):
    for number in range(len(data))[first:last]:
        episode, (observations, actions, rewards) = data.episodes[number], data[number]
        options = {"level": int(episode["level"])}
        start, _ = env.reset(seed=int(data.seeds[number]), options=options)
        steps = [env.step(action) for action in actions]
        assert_same(observations, np.stack([start, *(step[0] for step in steps)]))
        assert_same(rewards, np.array([step[1] for step in steps]))
        assert steps[-1][4] == {name: episode[name] for name in ("level", "height", "outcome")}


@pytest.mark.parametrize("env_id", ALL_IDS)
def test_every_id_gives_the_episodes_of_evaluate(env_id):
    game = {"time_limit": 4, "repeat_action_probability": 0.2}
    options = {"env_id": env_id, "levels": "train", "seed": 3, "shard_size": 4} | game
    data = cloudhop.trajectories("random", 10, **options)
    assert data.episodes.tolist() == cloudhop.evaluate("random", 10, **options).episodes.tolist()
    assert_replays(data, gym.make(env_id, **game))


@pytest.mark.parametrize(
    "policy", ["expert", "ppo", "solver", chase, random_mlp(0), ["greedy", chase]], ids=str
)
@pytest.mark.parametrize("deterministic", [True, False])
def test_every_kind_of_policy_does(policy, deterministic):
    options = {"levels": [5, 9, 5, 2, 7], "num_envs": 2, "deterministic": deterministic}
    data = cloudhop.trajectories(policy, time_limit=6, **options)
    wanted = cloudhop.evaluate(policy, time_limit=6, **options)
    assert data.episodes.tolist() == wanted.episodes.tolist()
    assert data.result.mean == wanted.mean
    assert_replays(data, gym.make("CloudHop-v0", time_limit=6))


def test_the_solvers_actions_do_not_stick_in_a_set_with_others():
    data = cloudhop.trajectories(
        ["solver", "greedy"], 3, time_limit=5, repeat_action_probability=0.5
    )
    assert_replays(data, gym.make("CloudHop-v0", time_limit=5), last=3)
    assert_replays(data, gym.make("CloudHop-v0", time_limit=5, repeat_action_probability=0.5), 3)


@pytest.mark.parametrize(
    "game",
    [
        {"frame_stack": 3},
        {"obs_type": "rgb", "image_size": (12, 8)},
        {"obs_type": "grayscale", "image_size": (9, 7), "frame_stack": 4, "channels_first": True},
    ],
)
def test_observations_are_those_of_the_same_keywords(game):
    data = cloudhop.trajectories("expert", 5, time_limit=2, **game)
    assert_replays(data, gym.make("CloudHop-v0", time_limit=2, **game))


def test_a_registered_stack_is_kept(monkeypatch):
    spec = dataclasses.replace(gym.spec("CloudHop-v0"), id="Stack-v0", kwargs={"frame_stack": 2})
    monkeypatch.setitem(gym.registry, spec.id, spec)
    data = cloudhop.trajectories(random_mlp(0, (96, 3)), 3, env_id=spec.id)
    assert_replays(data, gym.make(spec.id))


def test_the_flat_arrays_pair_each_action_with_what_it_was_taken_on():
    data = cloudhop.trajectories(chase, 20, time_limit=8, regret=True)
    assert len(set(data.episodes["steps"])) > 1
    assert_same(data.actions, chase(data.observations[data.acted_on]))
    following = np.concatenate([trajectory.observations[1:] for trajectory in data])
    assert_same(data.observations[data.acted_on + 1], following)
    assert np.shares_memory(data[-1].observations, data.observations)
    assert_same(data[18:], [data[np.int64(18)], data[-1]])
    assert_same(pickle.loads(pickle.dumps(data))[7], data[7])
    with pytest.raises(IndexError, match="no episode 20"):
        data[20]


def test_maps_may_come_from_a_generator():
    data = cloudhop.trajectories("solver", 2, map=(name for name in ["gap", "wrap"]))
    assert data.episodes["outcome"].tolist() == [cloudhop.Outcome.GOAL] * 2
    assert_replays(data, gym.make("CloudHopTiles-v1", map=["gap", "wrap"]))


def test_what_cannot_fit_at_its_shortest_is_refused_before_any_play():
    def never(observations):
        pytest.fail("it was asked to play")

    with pytest.raises(MemoryError, match=r"100,000,000 episodes take at least 4,235\.4 GB"):
        cloudhop.trajectories(never, 10**8, obs_type="rgb")


def test_a_sample_decides_where_only_the_longest_episodes_would_not_fit(monkeypatch):
    monkeypatch.setattr(collecting, "fits", lambda size: size < 60e6)
    assert len(cloudhop.trajectories("random", 2000)) == 2000
    begun, expert = [], cloudhop.policy("expert")

    def counted(observations, episode_start):
        begun.append(episode_start.sum())
        return expert(observations)

    with pytest.raises(MemoryError, match="2,000 episodes take over"):
        cloudhop.trajectories(counted, 2000)
    assert sum(begun) <= 64
    with pytest.raises(MemoryError, match="take over"):
        cloudhop.trajectories("expert", 1, time_limit=None, max_episode_steps=10**9)


@pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's limits")
def test_the_limits_of_a_process_and_of_its_control_group_count(tmp_path, monkeypatch):
    code = """
import resource, cloudhop
resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
try: cloudhop.trajectories("expert", 30_000)
except MemoryError as error: print(error)
"""
    assert "30,000 episodes take over 5." in run_python(code)
    assert memory.fits(2**29)
    (tmp_path / "memory").mkdir()
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        (tmp_path / name).write_text(f"{2**29}\n")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert not memory.fits(2**29)


def test_a_results_folder_is_refused(tmp_path):
    with pytest.raises(TypeError, match="out is for evaluate"):
        cloudhop.trajectories("greedy", 1, out=tmp_path)


@pytest.mark.parametrize("steps", [[14, 16], [16, 14], [15, 14], [15, 16]])
def test_the_core_refuses_actions_that_do_not_end_with_their_episodes(steps):
    game = gym.make("CloudHop-v0", time_limit=1).unwrapped.definition.config
    episodes = np.zeros(2, np.int64), np.zeros(2, np.uint64)
    with pytest.raises(ValueError, match="does not end with its last action"):
        _core.replay(game, *episodes, np.ones(sum(steps), np.uint8), np.array(steps), 1)
