"""What a policy may return and ask for, and how it is bound to an evaluation."""

import pickle
import random

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
from cloudhop import PolicyError, policy
from cloudhop.envs import CloudHopEnv
from helpers import play_alone, random_mlp, shipped_network, softmax

NETWORK = shipped_network()
SHORT = {"time_limit": 8}
HARD = {"env_id": "CloudHopHard-v0"}


def episodes_of(played, episodes=40, **options):
    return cloudhop.evaluate(played, episodes, **SHORT | options).episodes.tolist()


def choices(policies, **options):
    table = cloudhop.compare(policies, 3, **SHORT, **options)
    return {row["policy"]: row["choice"] for row in table.summary()}


@pytest.mark.parametrize("deterministic", [True, False])
@pytest.mark.parametrize(
    "function",
    [
        NETWORK.logits,
        lambda rows: softmax(NETWORK.logits(rows)),
        lambda rows: np.log(softmax(NETWORK.logits(rows).astype(float))),
        lambda rows: NETWORK.logits(rows).tolist(),
        lambda rows: (NETWORK.logits(rows), np.zeros((len(rows), 1))),
    ],
)
def test_logits_and_probabilities_play_as_the_network(function, deterministic):
    expected = episodes_of("ppo", deterministic=deterministic)
    assert expected != episodes_of("ppo", deterministic=not deterministic)
    for split in ({}, {"num_envs": 3, "shard_size": 7}):
        assert episodes_of(function, deterministic=deterministic, **split) == expected


def test_rounded_probabilities_are_still_probabilities():
    def rounded(rows):
        return np.round(softmax(NETWORK.logits(rows)) * 255) / 255

    exact = cloudhop.evaluate("ppo", 100, deterministic=False, **SHORT).mean
    sampled = cloudhop.evaluate(rounded, 100, deterministic=False, **SHORT).mean
    assert sampled == pytest.approx(exact, rel=0.03)


def test_logits_that_sometimes_look_like_probabilities_are_logits_throughout():
    def logits(rows):
        """Like probabilities while the chick rises, as it does at every start."""
        return softmax(NETWORK.logits(rows)) + (rows[:, :1] < 0)

    stated = episodes_of(policy(logits, returns="logits"), deterministic=False)
    for rows in (1, 40):
        assert episodes_of(logits, deterministic=False, num_envs=rows) == stated


def test_probabilities_that_turn_out_not_to_be_are_refused():
    def late(rows):
        return softmax(NETWORK.logits(rows)) + (rows[:, 2:3] > 0.19)

    with pytest.raises(PolicyError, match='returns="logits"'):
        cloudhop.evaluate(late, 5, deterministic=False)


def test_scores_that_sum_only_roughly_to_one_must_say_what_they_are():
    def coarse(rows):
        return softmax(NETWORK.logits(rows)).round(1)

    with pytest.raises(PolicyError, match='returns="probabilities"'):
        episodes_of(coarse, deterministic=False)
    told = episodes_of(policy(coarse, returns="probabilities"), deterministic=False)
    assert told == episodes_of(lambda rows: np.log(coarse(rows) + 1e-30), deterministic=False)


def test_close_float64_scores_are_told_apart():
    assert policy(lambda rows: np.array([[1, 1 + 1e-12, 0]]))(np.zeros(48)) == 1


def test_a_table_says_how_each_policy_chose():
    policies = {
        "actions": NETWORK.__call__,
        "logits": NETWORK.logits,
        "greedy": "greedy",
        "own": policy("ppo", deterministic=True),
    }
    expected = {"actions": None, "logits": "sampled", "greedy": None, "own": "argmax"}
    assert choices(policies, deterministic=False) == expected


class Clock:
    """Makes its memory once, as a hasty script does."""

    steps = None

    def __call__(self, rows, episode_start):
        self.steps = np.where(episode_start, 0, 1 + (0 if self.steps is None else self.steps))
        return (NETWORK(rows) + (self.steps % 9 == 8)) % 3


def ticking(rows, memory):
    return (NETWORK(rows) + (memory["steps"] % 9 == 8)) % 3, {"steps": memory["steps"] + 1}


@pytest.mark.parametrize("make", [Clock, lambda: policy(ticking, memory={"steps": 0})])
def test_a_memory_starts_afresh_with_each_episode(make):
    def alone(level):
        steps = iter(range(10**6))
        return play_alone(env, level, lambda row: (NETWORK(row) + (next(steps) % 9 == 8)) % 3)

    env = gym.make("CloudHop-v0", **SHORT)
    played = episodes_of(make(), levels=range(40), num_envs=6, shard_size=19)
    assert played == [*map(alone, range(40))] != episodes_of(NETWORK, levels=range(40))


def test_a_memory_that_would_be_dropped_is_refused():
    with pytest.raises(PolicyError, match="memory="):
        episodes_of(lambda rows, hidden=None: (NETWORK.logits(rows), np.zeros((len(rows), 8))))


@pytest.mark.parametrize("name", ["expert", "greedy", "ppo", "random"])
def test_a_wrapped_built_in_follows_the_call(name):
    options = {"deterministic": False, "seed": 5, "frame_skip": 2, **HARD}
    wrapped = policy(name)
    assert episodes_of(wrapped, **options) == episodes_of(name, **options)
    assert episodes_of(pickle.loads(pickle.dumps(wrapped))) == episodes_of(name)


@pytest.mark.parametrize("played", ["random", "ppo", NETWORK.logits])
def test_a_policy_keeps_its_own_seed_and_choice(played):
    own = policy(played, seed=7, deterministic=False)
    expected = episodes_of(played, seed=7, deterministic=False)
    table = cloudhop.compare({"own": own, "plain": played}, 40, seed=1, **SHORT)
    assert table["own"].episodes.tolist() == expected
    assert table["plain"].episodes.tolist() == episodes_of(played, seed=1) != expected


def test_its_own_seed_leaves_the_sticky_actions_to_the_call():
    sticky = {"repeat_action_probability": 0.5, "seed": 1}
    certain = cloudhop.Mlp([*NETWORK.layers[:-1], [1e6 * x for x in NETWORK.layers[-1]]], "relu")
    own = policy(certain, seed=7, deterministic=False)
    assert episodes_of(own, **sticky) == episodes_of(NETWORK, **sticky)
    first, again, other = (episodes_of(policy("random", seed=n), **sticky) for n in (7, 7, 8))
    assert first == again != other


@pytest.mark.parametrize("name", ["greedy", "ppo"])
def test_built_ins_see_the_dark(name):
    env, act = gym.make("CloudHopNight-v0", **SHORT), policy(name, "CloudHopNight-v0")
    dark = episodes_of(name, levels=range(40), env_id="CloudHopNight-v0")
    assert dark == [play_alone(env, level, act) for level in range(40)]
    assert dark != episodes_of(name, levels=range(40))


def test_the_expert_sees_through_the_dark_in_an_evaluation():
    assert episodes_of(policy("expert"), env_id="CloudHopNight-v0") == episodes_of("expert")


@pytest.mark.parametrize("name", ["greedy", "expert", "solver"])
def test_built_ins_play_by_each_levels_rules(name):
    played = episodes_of(name, 6, levels=range(6), env_id="CloudHopVaried-v0")
    for level, episode in enumerate(played):
        rules = cloudhop.level_rules(level, "CloudHopVaried-v0")
        assert [episode] == episodes_of(name, 1, levels=[level], **rules)


@pytest.mark.parametrize(
    ("name", "env_id"),
    [
        ("expert", "CloudHopNight-v0"),
        ("expert", "CloudHopVaried-v0"),
        ("greedy", "CloudHopVaried-v0"),
    ],
)
def test_a_standalone_built_in_that_could_not_know_enough_is_refused(name, env_id):
    with pytest.raises(PolicyError, match="expert_actions"):
        policy(name, env_id)


def test_a_map_means_the_game_whose_goal_pays():
    assert cloudhop.evaluate("random", 2, map="gap").protocol.env_id == "CloudHopTiles-v1"


def test_a_built_in_for_another_game_is_refused():
    hard = policy("expert", "CloudHopHard-v0")
    assert episodes_of(hard, **HARD) == episodes_of("expert", **HARD)
    for options in ({}, {"env_id": "CloudHop-v0"}, {"gravity": 1400, **HARD}):
        with pytest.raises(PolicyError, match=r"another game.*env_id='CloudHopHard-v0'"):
            episodes_of(hard, **options)


def test_a_policy_for_another_game_needs_the_call_to_name_one():
    own = policy(NETWORK, "CloudHopHard-v0", frame_skip=2)
    with pytest.raises(PolicyError, match="env_id='CloudHopHard-v0', frame_skip=2 "):
        episodes_of(own)
    assert episodes_of(own, env_id="CloudHop-v0") == episodes_of(NETWORK)
    assert episodes_of(policy(NETWORK, gravity=1300), gravity=1400) == episodes_of(
        NETWORK, gravity=1400
    )


def test_naming_rule_sets_covers_the_rules_that_they_set():
    varied = {"rule_sets": "varied"}
    assert episodes_of(policy(NETWORK, "CloudHop-v0"), **varied) == episodes_of(NETWORK, **varied)
    with pytest.raises(PolicyError, match="env_id='CloudHopHard-v0' "):
        episodes_of(policy(NETWORK, "CloudHopHard-v0"), **varied)
    with pytest.raises(PolicyError, match="env_id='CloudHopVaried-v0' "):
        episodes_of(policy(NETWORK, **varied))


def test_preprocessing_is_a_policys_own_or_else_the_calls():
    stacked = random_mlp(0, (96, 8, 3))
    table = cloudhop.compare(
        {"own": policy(NETWORK, frame_stack=1), "open": policy(stacked), "built in": policy("ppo")},
        40,
        frame_stack=2,
        **SHORT,
    )
    assert table["own"].episodes.tolist() == episodes_of("ppo")
    assert table["built in"].episodes.tolist() == episodes_of("ppo")
    assert table["open"].episodes.tolist() == episodes_of(stacked, frame_stack=2)


@pytest.mark.parametrize("draw", [lambda: random.randrange(3), lambda: np.random.randint(3)])  # noqa: NPY002
def test_global_generators_are_seeded_and_put_back(draw):
    def act(rows):
        return [draw() for _ in rows]

    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]  # noqa: NPY002

    before = states()
    first = episodes_of(act)
    assert states() == before
    draw()
    assert first == episodes_of(act) != episodes_of(act, seed=1)
    assert episodes_of(policy(act, seed=1)) == episodes_of(act, seed=1)


class Mirrored(CloudHopEnv):
    def step(self, action):
        return super().step(2 - action)


class Heavy(CloudHopEnv):
    def __init__(self, **keywords):
        super().__init__(gravity=1600, **keywords)


class Chatty(CloudHopEnv):
    def describe(self):
        return "a chick"


@pytest.fixture
def register(monkeypatch):
    def registered(entry_point=CloudHopEnv, **fields):
        spec = gym.envs.registration.EnvSpec("Mine-v0", entry_point, **fields)
        monkeypatch.setitem(gym.registry, "Mine-v0", spec)
        return "Mine-v0"

    return registered


def wrapped_in(wrapper, **keywords):
    return {"additional_wrappers": (wrapper.wrapper_spec(**keywords),)}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"entry_point": Mirrored}, "overrides step"),
        ({"entry_point": Heavy}, "overrides __init__"),
        (wrapped_in(gym.wrappers.StickyAction, repeat_action_probability=0.9), "StickyAction"),
        (wrapped_in(gym.wrappers.TimeLimit, max_episode_steps=5), "TimeLimit"),
    ],
)
def test_an_id_that_only_gym_make_can_play_is_refused(register, fields, cause):
    with pytest.raises(ValueError, match=cause):
        episodes_of("greedy", env_id=register(**fields))


@pytest.mark.parametrize(
    ("fields", "keywords"),
    [
        ({"entry_point": Chatty}, {}),
        (wrapped_in(gym.wrappers.ClipReward, max_reward=1), {}),
        ({"kwargs": {"num_levels": 200, "render_mode": "rgb_array", "gravity": 1400}}, {}),
        ({"max_episode_steps": 30, "kwargs": {"max_episode_steps": 50}}, {}),
        ({"max_episode_steps": 30}, {"max_episode_steps": 60}),
        ({"max_episode_steps": 30}, {"max_episode_steps": None}),
        ({"max_episode_steps": 30}, {"max_episode_steps": -1}),
    ],
)
def test_an_id_is_played_as_gym_make_plays_it(register, fields, keywords):
    env_id = register(**fields)
    env = gym.make(env_id, **SHORT, **keywords)
    observation, steps, over = env.reset(options={"level": 10**9})[0], 0, False
    while not over:
        observation, _, terminated, truncated, _ = env.step(NETWORK(observation))
        steps, over = steps + 1, terminated or truncated
    ((_, height, played, _),) = episodes_of(NETWORK, 1, env_id=env_id, **keywords)
    assert (height, played) == (pytest.approx(env.unwrapped.chick.best / 10), steps)


def test_an_ids_own_stack_goes_to_the_policy(register):
    env_id, network = register(kwargs={"frame_stack": 3}), random_mlp(0, (144, 8, 3))
    env = gym.make(env_id, **SHORT)
    expected = [play_alone(env, level, network) for level in range(40)]
    table = cloudhop.compare([network, "ppo"], levels=range(40), env_id=env_id, **SHORT)
    assert table["Mlp"].episodes.tolist() == expected
    assert table["ppo"].episodes.tolist() == episodes_of("ppo", levels=range(40))


def test_leaving_idle_rows_out_changes_nothing():
    network, options = random_mlp(1, (96, 8, 3)), {"frame_stack": 2, "deterministic": False}
    expected = episodes_of(network, 1500, num_envs=200, **options)
    assert episodes_of(network, 1500, **options) == expected


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (self.path, "w")


def test_a_file_of_statistics_runs_no_code(tmp_path):
    path = tmp_path / "statistics.pkl"
    for contents in (pickle.dumps(Trap(str(tmp_path / "sprung"))), b"version 1", b""):
        path.write_bytes(contents)
        with pytest.raises(ValueError, match=r"statistics\.pkl is not a file that VecNormalize"):
            episodes_of(NETWORK, vec_normalize=path)
    assert not (tmp_path / "sprung").exists()
