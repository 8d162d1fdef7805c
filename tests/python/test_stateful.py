"""The public calls in any order, with good and bad arguments."""

import copy
import pickle

import gymnasium as gym
import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

import cloudhop  # noqa: F401
from helpers import IDS, MODES, assert_same

COUNT = 3
JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=2)
    | st.binary(max_size=9),
    lambda items: st.lists(items, max_size=COUNT),
    max_leaves=4,
)
RULES = {
    "gravity": st.integers(1100, 2200),
    "jump_speed": st.integers(700, 900),
    "steer_speed": st.sampled_from([300, 360]),
    "cloud_width": st.integers(2, 150),
    "storm_chance": st.floats(0, 1),
}


def mostly(good):
    return st.integers(0, 3).flatmap(lambda pick: good if pick else JUNK)


def each(item):
    return st.lists(item, min_size=COUNT, max_size=COUNT)


INDICES = mostly(st.none() | st.lists(st.integers(0, COUNT - 1), unique=True))


class Calls(RuleBasedStateMachine):
    """A twin gets only the calls that succeed, so any trace of a failed one shows."""

    @initialize(
        env_id=st.sampled_from(IDS),
        mode=st.sampled_from(MODES),
        obs_type=st.sampled_from(["clouds", "rgb"]),
    )
    def make(self, env_id, mode, obs_type):
        keywords = {"obs_type": obs_type, "image_size": (9, 7), "repeat_action_probability": 0.2}
        self.env = gym.make_vec(
            env_id, COUNT, autoreset_mode=mode, time_limit=3, render_mode="rgb_array", **keywords
        )
        self.twin, self.states = copy.deepcopy(self.env), [b""]

    def call(self, name, *arguments, **keywords):
        try:
            result = getattr(self.env, name)(*arguments, **keywords)
        except (ValueError, TypeError, gym.error.ResetNeeded):
            return None
        assert_same(result, getattr(self.twin, name)(*arguments, **keywords))
        return result

    @rule(
        seed=mostly(st.integers(0, 2**64 - 1) | each(st.integers(0, 9))),
        options=mostly(
            st.fixed_dictionaries(
                {},
                optional={
                    "level": mostly(each(st.integers(0, 1))),
                    "reset_mask": mostly(each(st.booleans())),
                },
            )
        ),
    )
    def reset(self, seed, options):
        # With no seed the two would draw different entropy.
        unseeded = seed is None or (isinstance(seed, list) and None in seed)
        self.call("reset", seed=0 if unseeded else seed, options=options)

    @rule(actions=mostly(each(st.integers(0, 2))), steps=st.integers(1, 40))
    def step(self, actions, steps):
        for _ in range(steps):
            if result := self.call("step", actions):
                assert self.env.observation_space.contains(result[0])
                assert (result[1] >= 0).all()

    @rule(
        indices=INDICES,
        rules=st.fixed_dictionaries(
            {}, optional={name: mostly(good) for name, good in RULES.items()}
        ),
    )
    def set_rules(self, indices, rules):
        self.call("set_rules", indices, **rules)

    @rule(
        ids=mostly(each(st.integers(0, 1))), weights=mostly(st.none() | each(st.floats(0, 1e308)))
    )
    def set_levels(self, ids, weights):
        self.call("set_levels", ids, weights)

    @rule(indices=INDICES)
    def get_state(self, indices):
        self.states += self.call("get_state", indices) or []

    @rule(data=st.data(), indices=INDICES, seed=mostly(st.none() | st.integers(0, 9)))
    def set_state(self, data, indices, seed):
        known = st.integers(0, 99).map(lambda pick: self.states[pick % len(self.states)])
        self.call("set_state", data.draw(mostly(known | each(known))), indices, seed=seed)

    @rule()
    def render(self):
        assert all(frame.dtype == np.uint8 for frame in self.call("render") or [])

    @rule()
    def pickle(self):
        self.env = pickle.loads(pickle.dumps(self.env))

    def teardown(self):
        if hasattr(self, "env"):
            self.call("get_state")
            assert self.call("reset", seed=0) is not None


TestCalls = Calls.TestCase
TestCalls.settings = settings(
    max_examples=150, stateful_step_count=40, deadline=None, database=None, derandomize=True
)
