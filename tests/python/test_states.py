"""Snapshots, pickles and copies."""

import copy
import pickle
import zlib

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
from helpers import IDS, MODES, assert_same, run_python

STICKY = {"repeat_action_probability": 0.3}


def played(envs, steps=150, seed=0):
    actions = np.random.default_rng(seed).integers(3, size=(steps, envs.num_envs))
    return [envs.step(row) for row in actions]


def under_way(env_id="CloudHop-v0", count=5, **keywords):
    envs = gym.make_vec(env_id, count, **keywords)
    envs.reset(seed=1)
    return envs, played(envs, 37)[-1][0]


@pytest.mark.parametrize("mode", MODES[:2])
@pytest.mark.parametrize("env_id", IDS)
def test_a_state_continues_bit_for_bit_through_autoresets(env_id, mode):
    envs, observations = under_way(env_id, autoreset_mode=mode, time_limit=6, **STICKY)
    envs.set_rules([1], gravity=1300)
    twin = gym.make_vec(env_id, 5, autoreset_mode=mode, time_limit=6, gravity=1400, **STICKY)
    assert_same(twin.set_state(envs.get_state()), observations)
    assert_same(played(twin), played(envs))
    assert twin.gravity.tolist() == [1500, 1300, 1500, 1500, 1500]


def test_a_state_continues_in_another_process():
    env = gym.make("CloudHopHard-v0", **STICKY).unwrapped
    env.reset(seed=5)
    env.step(0)
    code = """
import sys, gymnasium as gym, cloudhop
env = gym.make("CloudHop-v0", repeat_action_probability=0.3).unwrapped
env.set_state(bytes.fromhex(sys.argv[1]))
[env.step(action) for action in (2, 0, 2)]
print(env.get_state().hex())
"""
    printed = run_python(code, env.get_state().hex())
    for action in (2, 0, 2):
        env.step(action)
    assert printed.strip() == env.get_state().hex()


def test_a_single_state_fits_any_games_and_leaves_the_rest():
    envs, observations = under_way(count=70)
    env = gym.make("CloudHop-v0").unwrapped
    observation = env.reset(seed=9)[0]
    observations[[69, 3]] = observation
    assert_same(envs.set_state(env.get_state(), indices=[69, 3]), observations)
    assert_same(env.set_state(envs.get_state([10])[0]), observations[10])


def test_restoring_rewinds_the_clock():
    env = gym.make("CloudHop-v0", time_limit=0.2).unwrapped
    env.reset(seed=0)
    state = env.get_state()
    for _ in range(3):
        assert [env.step(1)[3] for _ in range(3)] == [False, False, True]
        env.set_state(state)


def test_a_seed_redraws_the_sticky_actions_and_nothing_else():
    envs, _ = under_way(count=400, **STICKY)
    envs.reset(seed=0)
    state = envs.get_state([0])[0]

    def steering(**seed):
        start = envs.set_state(state, **seed)
        assert (start == start[0]).all()
        return envs.step([2] * 400)[0][:, 3].tolist()

    assert len(set(steering())) == 1
    assert steering(seed=1) == steering(seed=1) != steering(seed=2)
    assert np.mean(steering(seed=1)) == pytest.approx(0.7, abs=0.1)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("keywords", [{}, {"obs_type": "grayscale", "image_size": (20, 12)}])
@pytest.mark.parametrize("env_id", IDS)
def test_copies_carry_on_with_their_curriculum(env_id, keywords, clone):
    envs, _ = under_way(env_id, time_limit=5, **STICKY, **keywords)
    envs.set_levels([0] if "Tiles" in env_id else [3, 4], None if "Tiles" in env_id else [1, 2])
    envs.set_rules([0], jump_speed=850)
    twin = clone(envs)
    assert twin.observation_space == envs.observation_space
    assert_same(played(twin), played(envs))

    env = gym.make(env_id, **keywords)
    env.unwrapped.set_rules(gravity=1200)
    twin = clone(env)
    assert_same(twin.reset(seed=1), env.reset(seed=1))
    assert_same(clone(twin).step(2), env.step(2))


def test_a_pickle_does_not_need_its_maps_file(tmp_path):
    (path := tmp_path / "map.txt").write_text("@.......*\n#########")
    saved = pickle.dumps(gym.make("CloudHopTiles-v0", map=path))
    path.unlink()
    env = pickle.loads(saved)
    env.reset()
    assert env.step(0)[4]["outcome"] == cloudhop.Outcome.GOAL


def test_every_damaged_byte_and_every_cut_is_refused():
    envs, _ = under_way()
    good = envs.get_state()
    state = good[0]
    flipped = [
        state[:i] + bytes([state[i] ^ 1 << i % 8]) + state[i + 1 :] for i in range(len(state))
    ]
    for bad in [*flipped, *(state[:i] for i in range(len(state))), state + b"\0"]:
        with pytest.raises(ValueError, match="damaged"):
            envs.set_state([*good[1:], bad])
    assert envs.get_state() == good


def signed(body):
    return body + zlib.crc32(body).to_bytes(4, "little")


def test_a_valid_checksum_does_not_pass_impossible_contents():
    env = gym.make("CloudHop-v0").unwrapped
    env.reset(seed=0)
    body = env.get_state()[:-4]
    # 180 and 0, the chick's x and y, as zigzag varints; then an x of 360.
    assert body.count(b"\xe8\x02\x00\x80") == 1
    with pytest.raises(ValueError, match=r"impossible.*off the board"):
        env.set_state(signed(body.replace(b"\xe8\x02\x00\x80", b"\xd0\x05\x00\x80")))
    with pytest.raises(ValueError, match="malformed for version 2"):
        env.set_state(signed(body[:4] + b"\2" + body[5:]))
    with pytest.raises(ValueError, match=r"version 3.*upgrade"):
        env.set_state(signed(body[:4] + b"\3" + body[5:]))


@pytest.mark.parametrize(
    ("env_id", "keywords", "cause"),
    [
        ("CloudHopTiles-v0", {"frame_skip": 2}, "frame_skip=4, not 2"),
        ("CloudHopTiles-v0", {"time_limit": None}, "time_limit=60, not None"),
        ("CloudHopTiles-v0", STICKY, "repeat_action_probability=0, not 0.3"),
        ("CloudHopTiles-v0", {"map": "wrap"}, "another map"),
        ("CloudHopTiles-v0", {"auto_jump": False}, "auto_jump"),
        ("CloudHop-v0", {}, "tile game"),
    ],
)
def test_a_state_of_other_settings_is_refused(env_id, keywords, cause):
    state = under_way("CloudHopTiles-v0")[0].get_state()[0]
    with pytest.raises(ValueError, match=cause):
        gym.make(env_id, **keywords).unwrapped.set_state(state)
