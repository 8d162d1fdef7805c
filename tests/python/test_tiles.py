"""Maps from Python. Their motion is tested in Rust."""

import textwrap

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
from cloudhop import Outcome
from cloudhop.maps import BUILT_IN
from helpers import assert_same, play_alone

CLEAN = "..*......\n.~~..!...\n.........\n....@..=.\n###=#####\n"
SEALED = "....*....\n#########\n....@....\n#########\n"
SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + CLEAN,
    "trailing spaces": CLEAN.replace("\n", " \t\n"),
    "blank lines": f"\n \n{CLEAN}\n\n",
    "indented": "\n" + textwrap.indent(CLEAN, "        ") + "    ",
    "no last newline": CLEAN.strip(),
}


def start_of(map, **keywords):
    env = gym.make("CloudHopTiles-v1", map=map, **keywords)
    return env.reset(seed=0)[0], env.unwrapped.get_state()


@pytest.mark.parametrize("auto_jump", [True, False])
@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_map_can_be_finished(name, auto_jump):
    solution = cloudhop.solve(map=name, auto_jump=auto_jump)
    env, actions = (
        gym.make("CloudHopTiles-v1", map=name, auto_jump=auto_jump),
        iter(solution.actions),
    )
    assert solution.reaches_goal
    assert play_alone(env, 0, lambda _: next(actions)) == (
        0,
        solution.height,
        len(solution.actions),
        Outcome.GOAL,
    )


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("stomp", "!", "."), ("wrap", "....#....\n", "#...#....\n"), ("one-way", "=", "#")],
)
def test_a_probe_cannot_be_finished_without_its_skill(name, old, new):
    text = BUILT_IN[name].read_text().replace(old, new)
    if name == "wrap":
        text = "".join(f"#{row[1:]}\n" for row in text.split())
    assert cloudhop.solve(map=text).reaches_goal is False


def test_the_time_limit_decides_to_the_step():
    walk = "#@.....*#\n#########"
    reaches = [
        cloudhop.solve(map=walk, auto_jump=False, max_episode_steps=steps).reaches_goal
        for steps in (10, 11)
    ]
    assert reaches == [False, True]


def test_a_map_of_10_000_rows_is_climbed_exactly():
    tower = (
        "....*....\n"
        + ".........\n.........\n.........\n=========\n" * 2500
        + "....@....\n#########"
    )
    solution = cloudhop.solve(map=tower, time_limit=None)
    env, actions = gym.make("CloudHopTiles-v1", map=tower, time_limit=None), iter(solution.actions)
    assert play_alone(env, 0, lambda _: next(actions))[1::2] == (solution.height, Outcome.GOAL)
    assert solution.height == pytest.approx(40_001, abs=1.5)


@pytest.mark.parametrize("habit", SAVED)
def test_a_map_as_people_save_it_equals_the_clean_one(tmp_path, habit):
    (path := tmp_path / "map.txt").write_bytes(SAVED[habit].encode())
    for source in (SAVED[habit], path, str(path)):
        assert_same(start_of(source), start_of(CLEAN))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("....@....\n########", "line 2, column 9: the row has 8 tiles"),
        ("....@.....\n#########", "line 1, column 10: the row has more than 9"),
        ("....@....\n\n#########", "line 2, column 1: the row has 0 tiles"),
        ("\n  ....@....\n  ###x#####", "line 3, column 6: unknown tile 'x'"),
        ("....@....\n..@......", "line 2, column 3: a second start; the first is on line 1"),
        (".........\n#########", "line 2, column 1: .* no start"),
        ("", "no start"),
    ],
)
def test_a_fault_is_located(text, message):
    with pytest.raises(ValueError, match=message):
        start_of(text)


def test_other_bad_maps(tmp_path):
    (path := tmp_path / "wide.txt").write_text(CLEAN, encoding="utf-16")
    for source, error, message in [
        (path, ValueError, "UTF-8"),
        ("clmb", FileNotFoundError, "climb"),
        (3, TypeError, "map must"),
        ([], ValueError, "at least one"),
    ]:
        with pytest.raises(error, match=message):
            start_of(source)
    with pytest.raises(TypeError, match="'max_gap'"):
        start_of(CLEAN, max_gap=100)


def test_the_observation_is_the_window_round_the_chick():
    env = gym.make("CloudHopTiles-v1", map=CLEAN, auto_jump=False)
    assert env.action_space == gym.spaces.Discrete(6)
    env.reset()
    for _ in range(3):
        observation = env.step(0)[0]
    assert observation[:8] == pytest.approx([0, 0, 0, -1, 120 / 180 - 1, -1, 0, 1])
    assert observation[8:17].tolist() == [0, 0, 0, 1, 0, 0, 0, 0, 0]
    planes = observation[17:].reshape(11, 5, 9)
    seen = [
        "".join("#=~!*"[cell.argmax()] if cell.any() else "." for cell in row.T) for row in planes
    ]
    assert (
        seen
        == ["." * 9] * 3
        + [row[-1] + row[:-1] for row in CLEAN.replace("@", ".").split()]
        + ["." * 9] * 3
    )


def test_a_list_of_maps_is_indexed_by_level():
    envs = gym.make_vec("CloudHopTiles-v1", 200, map=["wrap", CLEAN])
    observations, info = envs.reset(seed=0)
    assert set(info["level"]) == {0, 1}
    assert (observations[info["level"] == 1] == start_of(CLEAN)[0]).all()
    with pytest.raises(ValueError, match="level must be from 0 to 1"):
        envs.reset(options={"level": 2})


def test_evaluation_cycles_through_the_maps():
    result = cloudhop.evaluate("random", 400, map=["wrap", SEALED])
    assert result.episodes["level"].tolist() == [0, 1] * 200
    assert 0.1 < result.outcomes[Outcome.GOAL] <= 0.5
    assert result.interval().covers == "levels"
    assert "goal" in repr(result)


@pytest.mark.parametrize("name", ["greedy", "expert", "ppo"])
def test_a_built_in_that_cannot_play_a_map_says_so(name):
    with pytest.raises(ValueError, match=f"{name} is for the endless game"):
        cloudhop.evaluate(name, env_id="CloudHopTiles-v1")


def test_the_climb_is_the_default_and_rewards_add_up_to_its_height():
    env = gym.make("CloudHopTiles-v0")
    env.reset()
    steps = [env.step(action) for action in cloudhop.solve(map="climb").actions]
    assert np.sum([step[1] for step in steps]) == pytest.approx(steps[-1][4]["height"])
    assert steps[-1][2:4] == (True, False)


@pytest.mark.parametrize("auto_jump", [True, False])
def test_each_game_of_a_batch_is_the_twin_of_a_single_one(auto_jump):
    keywords = {"map": cloudhop.generate_maps(20, difficulty=(0, 0.5)), "auto_jump": auto_jump}
    envs = gym.make_vec("CloudHopTiles-v1", 83, **keywords)
    singles = [gym.make("CloudHopTiles-v1", **keywords).unwrapped for _ in range(83)]
    envs.reset(seed=[*range(83)])
    for seed, env in enumerate(singles):
        env.reset(seed=seed)
    over, random = np.zeros(83, bool), np.random.default_rng(0)
    for actions in random.integers(envs.single_action_space.n, size=(30, 83)).repeat(4, axis=0):
        observations, rewards, terminated, truncated, _ = envs.step(actions)
        for game, env in enumerate(singles):
            alone = (env.reset()[0], 0) if over[game] else env.step(actions[game])
            assert (observations[game].tobytes(), rewards[game]) == (alone[0].tobytes(), alone[1])
        over = terminated | truncated
    assert envs.get_state() == [env.get_state() for env in singles]
