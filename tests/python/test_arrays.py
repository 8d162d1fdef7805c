"""Arrays that go in and come out."""

import weakref

import gymnasium as gym
import numpy as np
import pytest

from helpers import MODES, assert_same

ACTIONS = np.arange(70) * 7 % 3
FORMS = {
    **{
        name: ACTIONS.astype(name)
        for name in ["i1", "u1", "i2", "u2", "i4", "u4", "u8", ">i4", ">u8"]
    },
    "list": ACTIONS.tolist(),
    "tuple": tuple(ACTIONS.tolist()),
    "list of NumPy integers": [*ACTIONS],
    "strided": np.repeat(ACTIONS, 3)[::3],
    "backward": ACTIONS[::-1].copy()[::-1],
    "unaligned": np.frombuffer(b"\0" + ACTIONS.tobytes(), ACTIONS.dtype, offset=1),
}


def stepped(actions):
    envs = gym.make_vec("CloudHop-v0", 70)
    envs.reset(seed=0)
    return envs.step(actions)


@pytest.mark.parametrize("form", FORMS)
def test_any_form_of_actions_gives_the_same_step(form):
    assert_same(stepped(FORMS[form]), stepped(ACTIONS))
    assert stepped(FORMS[form])[0][:, 3].tolist() == (ACTIONS - 1).tolist()


def test_a_broadcast_action_works():
    assert (stepped(np.broadcast_to(2, 70))[0][:, 3] == 1).all()


@pytest.mark.parametrize("action", [2, np.int8(2), np.uint64(2), np.array(2)])
def test_the_single_env_takes_any_integer_and_gives_plain_values(action):
    env = gym.make("CloudHop-v0", time_limit=0.01)
    env.reset(seed=np.uint64(1))
    observation, *values, info = env.step(action)
    assert observation[3] == 1
    assert [*map(type, [*values, *info.values()])] == [float, bool, bool, int, float, int]


def arrays_in(value):
    if isinstance(value, dict) or getattr(value, "dtype", None) == np.dtype(object):
        value = [*value.values()] if isinstance(value, dict) else [*value]
    if isinstance(value, tuple | list):
        return [array for item in value for array in arrays_in(item)]
    return [] if value is None else [value]


@pytest.mark.parametrize(
    "hold", [lambda a: a, lambda a: a[..., ::1], lambda a: a.T[1:], memoryview]
)
@pytest.mark.parametrize("count", [3, 600])
@pytest.mark.parametrize("mode", MODES[:2])
def test_what_a_call_returned_is_never_written_again(mode, count, hold):
    envs, kept = gym.make_vec("CloudHopHard-v0", count, autoreset_mode=mode), []
    envs.reset(seed=0)
    for step, actions in enumerate(np.random.default_rng(0).integers(3, size=(60, count))):
        held = [hold(array) for array in arrays_in(envs.step(actions))]
        kept += [(array, array.tobytes()) for array in held if step % 4 == 0]
    assert all(array.tobytes() == contents for array, contents in kept)


def reshape(array):
    array.resize(array.size)


@pytest.mark.parametrize("copy", [True, False])
@pytest.mark.parametrize("count", [2, 100])
@pytest.mark.parametrize("spoil", [reshape, lambda a: a.setflags(write=False), lambda a: a.fill(9)])
def test_an_array_that_was_changed_in_place_spoils_no_later_step(spoil, count, copy):
    envs, twin = (gym.make_vec("CloudHop-v0", count, copy=copy) for _ in range(2))
    envs.reset(seed=0)
    twin.reset(seed=0)
    for _ in range(6):
        result = envs.step([2] * count)
        assert_same(result, twin.step([2] * count))
        assert result[0].flags.writeable
        spoil(result[0])
        del result


def test_a_weak_reference_never_sees_other_contents():
    env = gym.make("CloudHop-v0")
    observation = env.reset(seed=0)[0]
    reference, contents = weakref.ref(observation), observation.tobytes()
    del observation
    for _ in range(5):
        env.step(2)
        assert reference() is None or reference().tobytes() == contents


def test_copy_false_reuses_its_buffers():
    envs = gym.make_vec("CloudHop-v0", 4, copy=False)
    envs.reset(seed=0)
    first, second = envs.step([0] * 4), envs.step([2] * 4)
    assert all(a is b for a, b in zip(first[:4], second[:4], strict=True))
