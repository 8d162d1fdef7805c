"""What CloudHopTiles-v1 pays."""

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
from cloudhop import Outcome
from helpers import assert_same

BONUS, METRES_IN_A_ROW = 50, 4
EMPTY, FLOOR = ".........\n", "....@....\n#########"
STOREY = EMPTY * 3 + "....=....\n"
# Each with the row of its lowest goal, counted up from the start's.
MAPS = {
    "two rows": ("....@.*..\n#########", 0),
    "below the jump's peak": (".....*...\n" + EMPTY + FLOOR, 2),
    "below the start": (STOREY * 3 + "....@....\n...###*..\n#########", -1),
    "under a tower": (STOREY * 9 + "......*..\n" + STOREY + FLOOR, 5),
    "one low, one high": ("....*....\n" + STOREY * 6 + "......*..\n" + STOREY + FLOOR, 5),
    "100,000 rows, one low, one high": ("*........\n" + STOREY * 24_999 + "......*..\n" + FLOOR, 1),
}


def rewards_of(text, actions, **keywords):
    env, rewards = gym.make("CloudHopTiles-v1", map=text, **keywords).unwrapped, []
    env.reset()
    for action in actions:
        _, reward, terminated, truncated, info = env.step(action)
        rewards.append(reward)
        if terminated or truncated:
            return rewards, info
    raise AssertionError("the episode did not end")


@pytest.mark.parametrize("auto_jump", [True, False])
@pytest.mark.parametrize("name", MAPS)
def test_every_episode_that_reaches_a_goal_earns_more(name, auto_jump):
    text, goal_row = MAPS[name]
    limit, random = METRES_IN_A_ROW * max(goal_row, 0), np.random.default_rng(0)
    envs = gym.make_vec("CloudHopTiles-v1", 200, map=text, auto_jump=auto_jump, time_limit=4)
    envs.reset(seed=0)
    totals, outcomes = np.zeros(200), set()
    for _ in range(200):
        _, rewards, _, _, info = envs.step(random.integers(envs.single_action_space.n, size=200))
        totals += rewards
        assert rewards.min() >= 0
        for game in np.flatnonzero(info.get("_outcome", [])):
            reached = info["outcome"][game] == Outcome.GOAL
            expected = limit + BONUS if reached else min(info["height"][game], limit)
            assert totals[game] == pytest.approx(expected)
            totals[game] = 0
            outcomes.add(reached)
    assert outcomes == {True, False}


def test_no_reward_grows_with_the_map():
    tower = "....*....\n" + STOREY * 1000 + FLOOR
    rewards, info = rewards_of(tower, [1] * 20_000, time_limit=None)
    assert info["outcome"] == Outcome.GOAL
    assert sum(rewards) == pytest.approx(4001 * METRES_IN_A_ROW + BONUS)
    assert (rewards[0], max(rewards[:-1])) == (5, 5)
    assert BONUS < rewards[-1] < BONUS + 10


def test_the_height_is_still_the_height():
    text = MAPS["below the start"][0]
    solution = cloudhop.solve(map=text, env_id="CloudHopTiles-v1", auto_jump=False)
    assert rewards_of(text, solution.actions, auto_jump=False)[1]["height"] == solution.height
    rewards, info = rewards_of(text, [1] * 900)
    assert (sum(rewards), info["height"] > 60) == (0, True)


def test_a_map_with_no_goal_pays_its_height():
    rewards, info = rewards_of(STOREY * 3 + FLOOR, [1] * 900)
    assert sum(rewards) == pytest.approx(info["height"])


def test_only_the_reward_tells_the_objectives_apart():
    goal, height = (
        gym.make_vec("CloudHopTiles-v1", 50, map=["wrap", "gap"], objective=objective)
        for objective in ("goal", "height")
    )
    assert_same(goal.reset(seed=0), height.reset(seed=0))
    differ = False
    for actions in np.random.default_rng(0).integers(3, size=(100, 50)):
        ours, theirs = [*goal.step(actions)], [*height.step(actions)]
        differ |= (ours.pop(1) != theirs.pop(1)).any()
        assert_same(ours, theirs)
    assert differ
    assert goal.get_state() == height.get_state()


def test_a_loaded_state_is_paid_as_if_played():
    actions = cloudhop.solve(map="ledges").actions
    whole, _ = rewards_of("ledges", actions)
    first, second = (gym.make("CloudHopTiles-v1", map=["gap", "ledges"]).unwrapped for _ in "12")
    first.reset(options={"level": 1})
    second.reset(options={"level": 0})
    for action in actions[:3]:
        first.step(action)
    second.set_state(first.get_state())
    assert [second.step(action)[1] for action in actions[3:]] == whole[3:]
