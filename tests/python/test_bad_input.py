"""Bad input raises an error that names the cause, and changes nothing."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

import cloudhop
from helpers import IDS

NAN, INF = float("nan"), float("inf")
BAD_KEYWORDS = {
    "gravity": [NAN, INF, -1500, 0, 1500.5, "1500", None, True, 10**400, 1e12, [1500]],
    "jump_speed": [NAN, -1, 1000],
    "steer_speed": [0, 310, 60, 1320],
    "cloud_width": [0, 151],
    "min_gap": [47, 151],
    "max_gap": [220, 10**9, -5],
    "gray_chance": [NAN, -0.1, 1.1],
    "storm_chance": [NAN, INF, np.True_],
    "start_height": [-1, 2**31 - 1],
    "frame_skip": [0, 5, -1, 2.0, 2**70, True],
    "time_limit": [0, -1, NAN, INF, "60"],
    "repeat_action_probability": [NAN, -0.1, 1.5, None],
    "start_level": [-1, 1.5],
    "num_levels": [0, 10**9 + 1, -3],
    "obs_type": ["pixels", 3, None],
    "image_size": [84, (0, 5), (601, 5), (5, 361), (8.0, 8), (1, 2, 3), "84"],
    "frame_stack": [0, 1025, 2.0, True, None],
    "channels_first": [1, None, True],
    "flash_ticks": [0, 3, -4, 4.5, True, "4"],
    "rule_sets": [[], "all", {"gravity": 1200}, [1200], 3],
    "theme": ["night", None, 1],
    "objective": ["goal", "speed", None],
    "render_mode": ["ansi"],
    "gravty": [1500],
    "map": ["climb"],
}
BAD_VECTOR_KEYWORDS = {
    "num_envs": [0, -1, 2**24 + 1, 10**30, 2.0, None],
    "num_threads": [0, -1, 10**6, 1.5],
    "autoreset_mode": ["next", None, 1],
    "copy": ["no", None],
    "freeze_finished": [True, 1],
    "max_episode_steps": [0, -2, 1.5],
}


def cases(table):
    return [
        pytest.param(name, value, id=f"{name}={value!r:.12}")
        for name in table
        for value in table[name]
    ]


@pytest.mark.parametrize(("name", "value"), cases(BAD_KEYWORDS) + cases(BAD_VECTOR_KEYWORDS))
def test_bad_keywords(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        gym.make_vec("CloudHop-v0", **{name: value})
    if name in BAD_KEYWORDS:
        # Not through `gym.make`, which adds every keyword's name to the message.
        with pytest.raises((ValueError, TypeError), match=name):
            cloudhop.envs.CloudHopEnv(**{name: value})


def test_messages_give_the_figures():
    with pytest.raises(ValueError, match="max_gap 220 px is more than a jump of 213 px can reach"):
        gym.make("CloudHop-v0", max_gap=220)
    with pytest.raises(ValueError, match="straddles"):
        gym.make("CloudHop-v0", start_level=10**9 - 1, num_levels=2)
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        gym.make("CloudHop-v0", frameskip=1)


VECTOR_CALLS = [
    (lambda e: e.step([0, 1, 3]), "action 3 of game 2"),
    (lambda e: e.step(np.array([0, -1, 1], np.int8)), "action -1 of game 1"),
    (lambda e: e.step(np.array([256, 1, 1])), "action 256 of game 0"),
    (lambda e: e.step(np.array([2**63, 1, 1], np.uint64)), "action 9223372036854775808"),
    (lambda e: e.step([0, 1, 2**70]), "integers"),
    (lambda e: e.step([0, 1]), r"shape \(3,\), not \(2,\)"),
    (lambda e: e.step(np.ones((3, 1), int)), "shape"),
    (lambda e: e.step(1), "shape"),
    (lambda e: e.step(None), "actions"),
    (lambda e: e.step([[0], 1, 2]), "actions"),
    (lambda e: e.step(np.ones(3)), "integers, not float64"),
    (lambda e: e.step([True, False, True]), "integers, not bool"),
    (lambda e: e.reset(seed=-1), "seed"),
    (lambda e: e.reset(seed=2**64), "seed"),
    (lambda e: e.reset(seed=1.0), "seed"),
    (lambda e: e.reset(seed=[1, 2]), "seed"),
    (lambda e: e.reset(seed=[1, 2, "3"]), "seed"),
    (lambda e: e.reset(seed=1, options={"levl": 1}), "levl"),
    (lambda e: e.reset(seed=1, options=[1]), "options"),
    (lambda e: e.reset(seed=1, options={"level": [1, 2]}), "level"),
    (lambda e: e.reset(seed=1, options={"level": [0, 0, -2]}), "level"),
    (lambda e: e.reset(seed=1, options={"level": [0, 0, 2**63]}), "level"),
    (lambda e: e.reset(seed=1, options={"level": [0, 0, 0.5]}), "level"),
    (lambda e: e.reset(options={"reset_mask": [1, 0, 1]}), "reset_mask"),
    (lambda e: e.reset(options={"reset_mask": np.ones(4, bool)}), "reset_mask"),
    (lambda e: e.set_rules(gravity=NAN), "gravity"),
    (lambda e: e.set_rules(gravity=1400, grvity=1), "grvity"),
    (lambda e: e.set_rules([0, 3], gravity=1400), "indices"),
    (lambda e: e.set_rules([-1], gravity=1400), "indices"),
    (lambda e: e.set_rules([True, False, True], gravity=1400), "indices"),
    (lambda e: e.set_levels([]), "ids"),
    (lambda e: e.set_levels([-1]), "ids"),
    (lambda e: e.set_levels(0), "ids"),
    (lambda e: e.set_levels([0], [NAN]), "weights"),
    (lambda e: e.set_levels([0], [-1]), "weights"),
    (lambda e: e.set_levels([0], [0]), "weights"),
    (lambda e: e.set_levels([0], [1, 1]), "weights"),
    (lambda e: e.set_levels([0], ["1"]), "weights"),
    (lambda e: e.get_state([3]), "indices"),
    (lambda e: e.set_state("text"), "bytes"),
    (lambda e: e.set_state(e.get_state()[:1]), "1 states for 3 games"),
    (lambda e: e.set_state(e.get_state()[:2], [1, 1]), "twice"),
    (lambda e: e.set_state(e.get_state()[0], seed=-1), "seed"),
]
SINGLE_CALLS = [
    *(
        (lambda e, a=a: e.step(a), "action")
        for a in [3, -1, 2**64, 1.0, "1", None, True, [1], np.ones(2, int)]
    ),
    *(
        (lambda e, n=n: e.reset(seed=1, options={"level": n}), "level")
        for n in [-1, 2**63, 1.5, [1]]
    ),
    (lambda e: e.reset(options={"reset_mask": [True]}), "reset_mask"),
    (lambda e: e.reset(seed=[1]), "seed"),
    (lambda e: e.set_state(None), "bytes"),
]


@pytest.mark.parametrize("env_id", IDS[::2])
@pytest.mark.parametrize(
    ("count", "call", "cause"),
    [(3, *case) for case in VECTOR_CALLS] + [(None, *case) for case in SINGLE_CALLS],
)
def test_bad_calls(env_id, count, call, cause):
    env = gym.make_vec(env_id, count) if count else gym.make(env_id).unwrapped
    env.reset(seed=0)
    before = env.get_state(), env.np_random_seed
    with pytest.raises((ValueError, TypeError), match=cause):
        call(env)
    assert (env.get_state(), env.np_random_seed) == before


@pytest.mark.parametrize(
    "call",
    [
        lambda e: e.step([1, 1]),
        lambda e: e.render(),
        lambda e: e.get_state(),
        lambda e: e.chick,
        lambda e: e.reset(options={"reset_mask": np.array([True, False])}),
    ],
)
def test_calls_before_the_first_reset(call):
    with pytest.raises(ResetNeeded, match="reset"):
        call(gym.make_vec("CloudHop-v0", 2, render_mode="rgb_array"))


def test_stepping_a_finished_game():
    env = gym.make("CloudHop-v0", time_limit=0.01)
    with pytest.raises(ResetNeeded):
        env.step(1)
    env.reset()
    env.step(1)
    with pytest.raises(ResetNeeded, match="over"):
        env.step(1)
    envs = gym.make_vec("CloudHop-v0", 2, autoreset_mode="Disabled", time_limit=0.01)
    envs.reset()
    envs.step([1, 1])
    envs.reset(options={"reset_mask": np.array([True, False])})
    before = envs.get_state()
    with pytest.raises(ResetNeeded, match="game 1"):
        envs.step([1, 1])
    assert envs.get_state() == before


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: cloudhop.level(-1), "level"),
        (lambda: cloudhop.level(2**63), "level"),
        (lambda: cloudhop.level(0, NAN), "up_to"),
        (lambda: cloudhop.level(0, 1e9), "up_to"),
        (lambda: cloudhop.level(0, frame_skip=1), "frame_skip"),
        (lambda: cloudhop.solve(), "level"),
        (lambda: cloudhop.solve(0, time_limit=None), "time limit"),
        (lambda: cloudhop.solve(0, repeat_action_probability=0.1), "stick"),
        (lambda: cloudhop.solve(1, map="wrap"), "level"),
    ],
)
def test_bad_questions(call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call()
