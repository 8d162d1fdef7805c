"""Gymnasium's own checks and wrappers. `make test` runs this file on 1.2.2 too."""

import json

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.vector.utils import batch_space
from gymnasium.wrappers import vector

import cloudhop
from helpers import IDS, MODES, assert_same, run_python

VARIANTS = [
    ("CloudHop-v0", {"time_limit": 4}),
    ("CloudHopHard-v0", {"repeat_action_probability": 0.3, "frame_skip": 3}),
    ("CloudHop-v0", {"obs_type": "rgb", "image_size": (31, 20), "time_limit": 4}),
    ("CloudHop-v0", {"obs_type": "grayscale", "num_levels": 3, "start_level": 5}),
    ("CloudHopTiles-v0", {"map": ["gray", "wrap", "stomp"], "auto_jump": False, "time_limit": 4}),
    ("CloudHopTiles-v0", {"map": "storms", "obs_type": "rgb", "image_size": (30, 18)}),
    ("CloudHopNight-v0", {"frame_stack": 3, "time_limit": 4}),
    ("CloudHopVaried-v0", {"flash_ticks": 6, "start_height": 780}),
    ("CloudHopThemes-v0", {"image_size": (20, 12), "frame_stack": 2, "time_limit": 4}),
    ("CloudHopTiles-v1", {"map": ["gap", "wrap"], "time_limit": 4}),
]


@pytest.mark.filterwarnings("error", "ignore:.*CloudHopTiles-v0 is out of date")
@pytest.mark.parametrize(("env_id", "keywords"), [(env_id, {}) for env_id in IDS] + VARIANTS)
def test_check_env(env_id, keywords):
    env = gym.make(env_id, render_mode="rgb_array", **keywords)
    check_env(env.unwrapped)
    assert json.loads(env.spec.to_json())["id"] == env_id


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("env_id", "keywords"), VARIANTS)
def test_it_equals_sync_vector_env(env_id, keywords, mode):
    count, random = 19, np.random.default_rng(0)
    ours = gym.make_vec(env_id, count, autoreset_mode=mode, **keywords)
    theirs = SyncVectorEnv([lambda: gym.make(env_id, **keywords)] * count, autoreset_mode=mode)
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    seeds = [2**64 - 1, *range(count - 1)]
    assert_same(ours.reset(seed=seeds), theirs.reset(seed=seeds))
    endings = 0
    for step in range(300):
        actions = random.integers(ours.single_action_space.n, size=count)
        result = ours.step(actions)
        assert_same(result, theirs.step(actions))
        mask = result[2] | result[3]
        endings += mask.sum()
        mask = mask & (mode == AutoresetMode.DISABLED) | (step % 50 == np.arange(count))
        if mask.any():
            assert_same(
                ours.reset(options={"reset_mask": mask}), theirs.reset(options={"reset_mask": mask})
            )
    assert endings > count


@pytest.mark.parametrize(
    "wrap",
    [
        vector.NormalizeObservation,
        vector.NormalizeReward,
        vector.FlattenObservation,
        vector.DictInfoToList,
        lambda envs: vector.ClipReward(envs, 0, 1),
        lambda envs: vector.RescaleObservation(envs, np.float32(0), np.float32(1)),
        lambda envs: vector.DtypeObservation(envs, np.float64),
    ],
)
def test_vector_wrappers_act_as_on_sync_vector_env(wrap):
    ours, theirs = (wrap(gym.make_vec("CloudHop-v0", 5, mode)) for mode in (None, "sync"))
    assert_same(ours.reset(seed=[*range(5)]), theirs.reset(seed=[*range(5)]))
    for actions in np.random.default_rng(0).integers(3, size=(200, 5)):
        assert_same(ours.step(actions), theirs.step(actions))


def test_record_episode_statistics_returns_the_height():
    envs, seen = vector.RecordEpisodeStatistics(gym.make_vec("CloudHop-v0", 16)), 0
    envs.reset(seed=0)
    for actions in np.random.default_rng(0).integers(3, size=(300, 16)):
        info = envs.step(actions)[4]
        if "episode" in info:
            assert info["episode"]["r"] == pytest.approx(info["height"])
            seen += 1
    assert seen > 20


def test_frame_stack_observation_takes_pixels():
    env = gym.wrappers.FrameStackObservation(gym.make("CloudHop-v0", obs_type="grayscale"), 4)
    first = env.reset(seed=0)[0]
    stack = env.step(2)[0]
    assert stack.shape == (4, 84, 84, 1)
    assert (stack[2] == first[3]).all()
    assert (stack[3] != stack[2]).any()


@pytest.mark.parametrize(("count", "keywords"), [(30_000, {}), (60, {"obs_type": "rgb"})])
def test_a_large_batched_space_works_as_gymnasiums(count, keywords):
    envs = gym.make_vec("CloudHop-v0", count, **keywords)
    expected = batch_space(envs.single_observation_space, count)
    assert envs.observation_space == expected
    assert repr(envs.observation_space) == repr(expected)
    assert expected.contains(envs.observation_space.sample())
    assert envs.observation_space.contains(envs.reset()[0])


def test_the_mode_is_given_as_the_enum_or_its_value():
    envs = gym.make_vec("CloudHop-v0", 2, autoreset_mode="SameStep")
    assert envs.autoreset_mode is envs.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    assert gym.make_vec("CloudHop-v0", 2).autoreset_mode is AutoresetMode.NEXT_STEP


def test_max_episode_steps_is_a_second_limit():
    envs = gym.make_vec("CloudHop-v0", 2, max_episode_steps=3)
    envs.reset()
    steps = [envs.step([1, 1]) for _ in range(3)]
    assert [step[3].all() for step in steps] == [False, False, True]
    assert steps[2][4]["outcome"].tolist() == [cloudhop.Outcome.TIME] * 2


def test_the_module_prefix_imports_little():
    code = "import gymnasium, sys; gymnasium.make('cloudhop:CloudHop-v0'); print(*sys.modules)"
    loaded = {name.partition(".")[0] for name in run_python(code).split()}
    assert "cloudhop" in loaded
    assert not loaded & {"cyclopts", "rich", "pandas", "torch", "scipy", "pygame", "PIL", "ray"}
