"""A state with a valid checksum is still refused if no play could have produced it."""

import zlib

import gymnasium as gym
import pytest

import cloudhop


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 | 128]) + varint(number >> 7)


def signed_varint(number):
    return varint(2 * number if number >= 0 else -2 * number - 1)


def forged(state, old, new):
    assert state.count(old) == 1
    body = state[:-4].replace(old, new)
    return body + zlib.crc32(body).to_bytes(4, "little")


def cloud(kind, x, y):
    return bytes([kind, True]) + signed_varint(int(x)) + signed_varint(int(y))


def test_a_clock_past_the_time_limit():
    env = gym.make("CloudHop-v0", time_limit=20).unwrapped
    env.reset(seed=0)
    for _ in range(299):
        env.step(1)
    # The steps, the held action, and the outcome "playing".
    with pytest.raises(ValueError, match="clock is past"):
        env.set_state(forged(env.get_state(), varint(299) + b"\1\0", varint(300) + b"\1\0"))


@pytest.fixture
def stormy():
    """A game whose clouds hold a storm, that storm, and the first white cloud above it."""
    env = gym.make("CloudHopHard-v0").unwrapped
    env.reset(seed=0, options={"level": 1})
    clouds = cloudhop.level(1, 100, **gym.spec("CloudHopHard-v0").kwargs)
    storm = clouds[clouds["kind"] == cloudhop.Kind.STORM][0]
    whites = clouds[clouds["kind"] == cloudhop.Kind.WHITE]
    return env, storm, whites[whites["y"] < storm["y"]][-1]


def test_a_white_cloud_in_a_storms_clearance(stormy):
    env, storm, white = stormy
    moved = forged(
        env.get_state(), cloud(0, white["x"], white["y"]), cloud(0, storm["x"], white["y"])
    )
    with pytest.raises(ValueError, match="clearance"):
        env.set_state(moved)


def test_storms_that_are_too_close(stormy):
    env, storm, _ = stormy
    clouds = cloudhop.level(1, 100, **gym.spec("CloudHopHard-v0").kwargs)
    gray = clouds[(clouds["kind"] == cloudhop.Kind.GRAY) & (clouds["y"] < storm["y"])][-1]
    place = gray["x"], gray["y"]
    with pytest.raises(ValueError, match=r"storms are too close|clearance"):
        env.set_state(forged(env.get_state(), cloud(1, *place), cloud(2, *place)))
