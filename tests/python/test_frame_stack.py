"""Frame stacks and channels-first, against a plain NumPy stack over the unstacked environment."""

import pickle

import gymnasium as gym
import numpy as np
import pytest

from cloudhop import _core
from helpers import assert_same

VIEWS = [
    ("CloudHopHard-v0", {}, 3, False),
    ("CloudHopTiles-v1", {}, 2, False),
    ("CloudHopHard-v0", {"obs_type": "grayscale", "image_size": (21, 17)}, 4, False),
    ("CloudHopHard-v0", {"obs_type": "grayscale", "image_size": (21, 17)}, 4, True),
    ("CloudHopHard-v0", {"obs_type": "rgb", "image_size": (23, 19)}, 5, False),
    ("CloudHopHard-v0", {"obs_type": "rgb", "image_size": (23, 19)}, 2, True),
    ("CloudHopHard-v0", {"obs_type": "rgb", "image_size": (23, 19)}, 1, True),
]
GAMES = 70


class PlainStack:
    def __init__(self, frames, depth, channels_first):
        self.channels_first = channels_first
        self.frames = [np.zeros_like(frames) for _ in range(depth - 1)] + [frames.copy()]

    def push(self, frames, moved, started):
        for older, newer in zip(self.frames, [*self.frames[1:], frames], strict=True):
            older[moved] = newer[moved]
        for older in self.frames[:-1]:
            older[started] = 0
        stacked = np.concatenate(self.frames, -1)
        return np.moveaxis(stacked, -1, 1) if self.channels_first else stacked


def made(view, **keywords):
    env_id, pixels, depth, channels_first = view
    keywords |= pixels | {"time_limit": 1.5}
    stacking = {"frame_stack": depth, "channels_first": channels_first}
    return gym.make_vec(env_id, GAMES, **stacking, **keywords), gym.make_vec(
        env_id, GAMES, **keywords
    )


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize("view", VIEWS)
def test_it_equals_a_plain_stack(view, mode):
    ours, plain = made(view, autoreset_mode=mode, freeze_finished=mode == "Disabled")
    every, none = np.ones(GAMES, bool), np.zeros(GAMES, bool)
    stack = PlainStack(plain.reset(seed=0)[0], *view[2:])
    assert np.array_equal(ours.reset(seed=0)[0], stack.push(stack.frames[-1], none, none))
    over, endings = none, 0
    for step, actions in enumerate(np.random.default_rng(0).integers(3, size=(60, GAMES))):
        frames, _, terminated, truncated, info = plain.step(actions)
        seen, *_, our_info = ours.step(actions)
        done = terminated | truncated
        if mode == "SameStep":
            last = frames.copy()
            for game in done.nonzero()[0]:
                last[game] = info["final_obs"][game]
            finals = stack.push(last, every, none)
            for game in done.nonzero()[0]:
                assert np.array_equal(our_info["final_obs"][game], finals[game])
            expected = stack.push(frames, done, done)
        elif mode == "NextStep":
            expected = stack.push(frames, every, over)
        else:
            expected = stack.push(frames, ~over, none)
        assert seen in ours.observation_space
        assert np.array_equal(seen, expected)
        over, endings = done, endings + done.sum()
        if mode == "Disabled" and step % 7 == 6:
            options = {"reset_mask": over}
            expected = stack.push(plain.reset(options=options)[0], over, over)
            assert np.array_equal(ours.reset(options=options)[0], expected)
            over = none
    assert endings > GAMES


@pytest.mark.parametrize("view", VIEWS)
def test_stacks_survive_states_and_pickles(view):
    (ours, plain), (loaded, _) = made(view), made(view)
    ours.reset(seed=0)
    for _ in range(9):
        seen = ours.step([2] * GAMES)[0]
    assert_same(loaded.set_state(ours.get_state()), seen)
    frames, copy = plain.set_state(ours.get_state()), pickle.loads(pickle.dumps(ours))
    step = ours.step([0] * GAMES)
    assert_same(loaded.step([0] * GAMES), step)
    assert_same(copy.step([0] * GAMES), step)

    none = np.zeros(GAMES, bool)
    zeros_behind = PlainStack(frames, *view[2:]).push(frames, none, none)
    assert np.array_equal(loaded.set_state(plain.get_state()), zeros_behind)


def test_a_state_with_other_frames_is_refused():
    env = gym.make("CloudHop-v0", frame_stack=3).unwrapped
    env.reset()
    with pytest.raises(ValueError, match="frame_stack"):
        gym.make("CloudHop-v0", frame_stack=2).unwrapped.set_state(env.get_state())


def test_a_batch_that_is_written_past_the_cache_gives_the_same_stacks():
    def last(count):
        envs = gym.make_vec(
            "CloudHop-v0", count, obs_type="rgb", image_size=(61, 59), frame_stack=3
        )
        envs.reset(seed=0)
        return [envs.step(np.arange(count) % 3)[0] for _ in range(3)][-1]

    assert_same(last(300)[:9], last(9))


def test_threads_give_the_same_stacks():
    def last(threads):
        envs = gym.make_vec("CloudHop-v0", 99, obs_type="rgb", frame_stack=2, num_threads=threads)
        envs.reset(seed=0)
        return [envs.step(np.arange(99) % 3)[0] for _ in range(3)][-1]

    assert_same(last(3), last(1))


@pytest.mark.parametrize("channels_first", [False, True])
@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(1,), (7,), (300, 1), (9, 31, 2), (13, 11, 3), (40, 5)])
def test_frames_of_any_type_and_shape(shape, dtype, channels_first):
    random = np.random.default_rng(0)
    ours = _core.FrameStack(3, shape, np.dtype(dtype), 3, channels_first)
    plain = PlainStack(np.zeros((3, *shape), dtype), 3, channels_first)
    for _ in range(6):
        frames, started = random.integers(256, size=(3, *shape)), random.random(3) < 0.3
        frames = frames.astype(dtype)
        expected = plain.push(frames, np.ones(3, bool), started)
        assert_same(ours.push(frames.ravel().view(np.uint8), started), expected)
