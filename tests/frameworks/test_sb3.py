"""The native VecEnv, against SB3's own."""

import copy
import dataclasses
import inspect

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor, load_results
from stable_baselines3.common.utils import set_random_seed
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecFrameStack,
    VecNormalize,
    VecTransposeImage,
)

import cloudhop
from cloudhop.sb3 import make_vec_env
from helpers import assert_same


def pair(env_id, count, **keywords):
    ours = make_vec_env(env_id, count, **keywords)
    theirs = DummyVecEnv([lambda: Monitor(gym.make(env_id, **keywords))] * count)
    theirs._seeds = [*ours.seed(5)]
    return ours, theirs


def without_clock(step):
    for info in step[3]:
        info.get("episode", {}).pop("t", None)
    return step


@pytest.mark.parametrize("wrap", [lambda env: env, VecNormalize, lambda env: VecFrameStack(env, 3)])
@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        ("CloudHop-v0", {}),
        ("CloudHopHard-v0", {"obs_type": "rgb", "image_size": (12, 8)}),
        ("CloudHopTiles-v0", {"auto_jump": False, "map": ["gap", "wrap"]}),
        ("CloudHopTiles-v1", {"map": ["gap", "wrap", "stomp"]}),
        ("CloudHopNight-v0", {}),
        ("CloudHopVaried-v0", {}),
        ("CloudHopThemes-v0", {"image_size": (12, 8)}),
    ],
)
def test_it_equals_dummy_vec_env(env_id, keywords, wrap):
    ours, theirs = map(wrap, pair(env_id, 9, time_limit=5, **keywords))
    for _ in range(2):
        assert_same(ours.reset(), theirs.reset())
        for actions in np.random.default_rng(0).integers(ours.action_space.n, size=(200, 9)):
            assert_same(without_clock(ours.step(actions)), without_clock(theirs.step(actions)))
            assert ours.unwrapped.reset_infos == theirs.unwrapped.reset_infos


@pytest.mark.parametrize(
    ("env_id", "keywords", "channels_first"),
    [
        ("CloudHopNight-v0", {}, False),
        ("CloudHopTiles-v1", {"map": ["gap", "wrap"]}, False),
        ("CloudHop-v0", {"obs_type": "grayscale", "image_size": (12, 8)}, False),
        ("CloudHop-v0", {"obs_type": "grayscale", "image_size": (12, 8)}, True),
        ("CloudHopThemes-v0", {"image_size": (20, 16)}, False),
        ("CloudHopThemes-v0", {"image_size": (20, 16)}, True),
    ],
)
def test_native_stacks_equal_sb3s_wrappers(env_id, keywords, channels_first):
    keywords = keywords | {"time_limit": 2}
    ours = make_vec_env(env_id, 5, 3, frame_stack=4, channels_first=channels_first, **keywords)
    theirs = VecFrameStack(make_vec_env(env_id, 5, 3, **keywords), 4)
    theirs = VecTransposeImage(theirs) if channels_first else theirs
    assert ours.observation_space == theirs.observation_space
    assert_same(ours.reset(), theirs.reset())
    for number, actions in enumerate(np.random.default_rng(0).integers(3, size=(70, 5))):
        ours = copy.deepcopy(ours) if number == 40 else ours
        assert_same(without_clock(ours.step(actions)), without_clock(theirs.step(actions)))
    assert min(map(len, ours.env_method("get_episode_lengths"))) >= 2


def test_curricula_and_the_teacher_agree_with_single_environments():
    ours, theirs = pair("CloudHop-v0", 4, time_limit=2, obs_type="grayscale", image_size=(9, 9))
    ours.env_method("set_rules", gravity=[1200, 1400], indices=[3, 1])
    theirs.env_method("set_rules", gravity=1200, indices=3)
    theirs.env_method("set_rules", gravity=1400, indices=1)
    for env in (ours, theirs):
        env.env_method("set_levels", [4, 5, 6], weights=[1, 2, 3])
        env.set_options([{}, {"level": 77}, {}, {}])
    assert_same(ours.reset(), theirs.reset())
    assert ours.get_attr("gravity") == [1500, 1400, 1500, 1200]
    ours.env_method("set_levels", [88], indices=-1)
    theirs.envs[3].unwrapped.set_levels([88], indices=[0])
    levels = []
    for _ in range(70):
        actions = ours.env_method("expert_actions")
        assert actions == theirs.env_method("expert_actions")
        assert ours.env_method("expert_actions", indices=[2, 0]) == [actions[2], actions[0]]
        assert_same(without_clock(ours.step(actions)), without_clock(theirs.step(actions)))
        assert ours.get_attr("level") == theirs.get_attr("level")
        levels.append(ours.get_attr("level"))
    assert (levels[0][1], levels[35][3]) == (77, 88)
    assert set(levels[-1]) <= {4, 5, 6}


def test_maps_change_through_env_method_and_not_by_assignment():
    env = make_vec_env("CloudHopTiles-v1", 2, map="gap")
    with pytest.raises(AttributeError, match="set_maps"):
        env.set_attr("map", "wrap")
    with pytest.raises(ValueError, match="all games"):
        env.env_method("set_maps", "wrap", indices=0)
    assert env.env_method("set_maps", ["wrap"]) == [None, None]
    assert_same(env.reset(), make_vec_env("CloudHopTiles-v1", 2, map="wrap").reset())


def test_seeds_are_hashed_as_the_vector_env_does():
    env = make_vec_env("CloudHop-v0", 50)
    PPO("MlpPolicy", env, seed=1, device="cpu")
    assert_same(env.reset(), gym.make_vec("CloudHop-v0", 50).reset(seed=1)[0])
    assert not set(env.seed(1)) & set(env.seed(2))


def test_attributes_methods_options_and_images():
    env = make_vec_env("CloudHop-v0", 3, render_mode="rgb_array")
    env.env_method("set_rules", gravity=1200, indices=[1])
    env.set_options({"level": 7})
    env.reset()
    assert env.get_attr("gravity") == [1500, 1200, 1500]
    assert env.get_attr("render_mode", 0) == ["rgb_array"]
    assert env.get_attr("chick", [2])[0].x == 180
    assert env.reset_infos == [{"level": 7}] * 3
    assert_same(env.env_method("render", indices=[1]), [env.get_images()[1]])
    assert env.render().shape == (1200, 720, 3)
    assert not env.has_attr("action_masks")
    with pytest.raises(AttributeError, match="set_rules"):
        env.set_attr("gravity", 1)


def test_it_takes_the_arguments_of_sb3s_function_in_their_order():
    ours, theirs = (
        [(name, argument.default) for name, argument in inspect.signature(make).parameters.items()]
        for make in (make_vec_env, env_util.make_vec_env)
    )
    assert ours[1:-1] == theirs[1:]


def test_monitors_keep_and_write_what_sb3s_do(tmp_path):
    arguments = {
        "start_index": 3,
        "env_kwargs": {"gravity": 1200, "time_limit": 3},
        "monitor_kwargs": {"info_keywords": ("level", "outcome")},
    }
    ours = make_vec_env("cloudhop:CloudHop-v0", 4, 7, monitor_dir=tmp_path / "ours", **arguments)
    theirs = env_util.make_vec_env(
        "CloudHop-v0", 4, 7, monitor_dir=tmp_path / "theirs", **arguments
    )
    theirs._seeds = [*ours._seeds]
    assert ours.render_mode == theirs.render_mode == "rgb_array"
    assert_same(ours.reset(), theirs.reset())
    for _ in range(150):
        actions = np.array([ours.action_space.sample() for _ in range(4)])
        assert actions.tolist() == [theirs.action_space.sample() for _ in range(4)]
        assert_same(without_clock(ours.step(actions)), without_clock(theirs.step(actions)))
    for method in ("get_total_steps", "get_episode_lengths"):
        assert ours.env_method(method) == theirs.env_method(method)
    (returns,), (wanted,) = (
        env.env_method("get_episode_rewards", indices=-1) for env in (ours, theirs)
    )
    assert returns == pytest.approx(wanted)
    assert {path.name for path in (tmp_path / "ours").iterdir()} == {
        path.name for path in (tmp_path / "theirs").iterdir()
    }
    ours_logged, theirs_logged = (
        sorted(load_results(tmp_path / name)[["r", "l", "level", "outcome"]].to_numpy().tolist())
        for name in ("ours", "theirs")
    )
    assert len(ours_logged) >= 12
    assert ours_logged == theirs_logged


def test_a_monitors_file_is_continued_if_asked_and_early_resets_are_refused(tmp_path):
    keep = {"override_existing": False, "allow_early_resets": False}
    for _ in range(2):
        env = make_vec_env(monitor_dir=tmp_path, monitor_kwargs=keep, max_episode_steps=1)
        env.reset()
        env.step([1])
        with pytest.raises(RuntimeError, match="allow_early_resets"):
            env.reset()
    assert load_results(tmp_path)["l"].tolist() == [1, 1]


def test_set_random_seed_fixes_an_unseeded_env():
    def first_levels(seed):
        set_random_seed(seed)
        env = make_vec_env(n_envs=2)
        env.reset()
        return env.reset_infos

    assert first_levels(0) == first_levels(0) != first_levels(1)


def test_each_game_keeps_what_it_is_assigned():
    env, weights = make_vec_env(n_envs=3), np.arange(3.0)
    env.set_attr("weights", weights, [0, 2])
    assert all(found is weights for found in env.get_attr("weights", [0, -1]))
    assert not env.has_attr("weights")
    env.set_attr("weights", None, np.int64(1))
    assert env.env_method("get_wrapper_attr", "weights")[1] is None


@pytest.mark.parametrize(
    "arguments",
    [
        {"wrapper_class": gym.wrappers.NormalizeReward},
        {"vec_env_cls": SubprocVecEnv},
        {"env_id": cloudhop.envs.CloudHopEnv},
        {"env_id": "Wrapped-v0"},
        {"env_id": "Single-v0"},
    ],
)
def test_what_a_batch_cannot_do_is_refused_with_the_call_that_can(arguments, monkeypatch):
    spec = gym.spec("CloudHop-v0")
    wrappers = (gym.wrappers.NormalizeReward.wrapper_spec(),)
    for changed in [
        dataclasses.replace(spec, id="Wrapped-v0", additional_wrappers=wrappers),
        dataclasses.replace(spec, id="Single-v0", vector_entry_point=None),
    ]:
        monkeypatch.setitem(gym.registry, changed.id, changed)
    arguments = {"env_id": "CloudHop-v0"} | arguments
    with pytest.raises(ValueError, match=r"call stable_baselines3\.common\.env_util\.make_vec_env"):
        make_vec_env(**arguments)
    if "vec_env_cls" not in arguments:
        assert env_util.make_vec_env(**arguments).reset().shape == (1, 48)


def test_evaluate_policy_agrees():
    ours, theirs = pair("CloudHop-v0", 4, time_limit=5)
    model = PPO("MlpPolicy", make_vec_env(), seed=0, device="cpu")
    assert evaluate_policy(model, ours, 12, return_episode_rewards=True) == evaluate_policy(
        model, theirs, 12, return_episode_rewards=True
    )


@pytest.mark.parametrize("policy", ["MlpPolicy", "CnnPolicy"])
def test_training_with_an_eval_callback_ends_as_on_dummy_vec_env(tmp_path, policy):
    pixels = {"obs_type": "grayscale", "image_size": (40, 36)} if policy == "CnnPolicy" else {}

    def train(side):
        def make():
            stacked = VecFrameStack(pair("CloudHop-v0", 4, time_limit=2, **pixels)[side], 2)
            return stacked if pixels else VecNormalize(stacked)

        set_random_seed(0)
        callback = EvalCallback(make(), eval_freq=32, log_path=tmp_path / str(side), verbose=0)
        model = PPO(policy, make(), n_steps=32, n_epochs=1, device="cpu").learn(256, callback)
        episodes = [(episode["r"], episode["l"]) for episode in model.ep_info_buffer]
        return model.policy.parameters_to_vector(), episodes, callback.evaluations_results

    ours, theirs = train(0), train(1)
    assert len(set(ours[1])) > 2
    assert_same(ours, theirs)


def test_actions_may_be_a_tensor():
    envs = gym.make_vec("CloudHop-v0", 3)
    envs.reset()
    assert envs.step(torch.tensor([[2, 0], [0, 0], [1, 0]], dtype=torch.int32)[:, 0])[0][
        :, 3
    ].tolist() == [1, -1, 0]
    with pytest.raises(TypeError, match="actions"):
        envs.step(torch.ones(3, requires_grad=True))
