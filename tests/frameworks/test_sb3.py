"""The native VecEnv, against SB3's own."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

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
    ],
)
def test_it_equals_dummy_vec_env(env_id, keywords, wrap):
    ours, theirs = map(wrap, pair(env_id, 9, time_limit=5, **keywords))
    for _ in range(2):
        assert_same(ours.reset(), theirs.reset())
        for actions in np.random.default_rng(0).integers(ours.action_space.n, size=(200, 9)):
            assert_same(without_clock(ours.step(actions)), without_clock(theirs.step(actions)))
            assert ours.unwrapped.reset_infos == theirs.unwrapped.reset_infos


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
    assert env.render().shape == (1200, 720, 3)
    assert not env.has_attr("action_masks")
    with pytest.raises(AttributeError, match="set_rules"):
        env.set_attr("gravity", 1)


def test_evaluate_policy_agrees():
    ours, theirs = pair("CloudHop-v0", 4, time_limit=5)
    model = PPO("MlpPolicy", make_vec_env(), seed=0, device="cpu")
    assert evaluate_policy(model, ours, 12, return_episode_rewards=True) == evaluate_policy(
        model, theirs, 12, return_episode_rewards=True
    )


@pytest.mark.parametrize("policy", ["MlpPolicy", "CnnPolicy"])
def test_training_with_an_eval_callback(tmp_path, policy):
    keywords = {"time_limit": 2} | ({"obs_type": "grayscale"} if policy == "CnnPolicy" else {})

    def make():
        stacked = VecFrameStack(make_vec_env("CloudHop-v0", 4, 0, **keywords), 2)
        return stacked if policy == "CnnPolicy" else VecNormalize(stacked)

    callback = EvalCallback(make(), eval_freq=32, best_model_save_path=tmp_path, verbose=0)
    model = PPO(policy, make(), n_steps=32, n_epochs=1, seed=0, device="cpu").learn(256, callback)
    assert callback.best_mean_reward > 20
    assert len(model.ep_info_buffer) >= 8
    assert (tmp_path / "best_model.zip").exists()


def test_actions_may_be_a_tensor():
    envs = gym.make_vec("CloudHop-v0", 3)
    envs.reset()
    assert envs.step(torch.tensor([[2, 0], [0, 0], [1, 0]], dtype=torch.int32)[:, 0])[0][
        :, 3
    ].tolist() == [1, -1, 0]
    with pytest.raises(TypeError, match="actions"):
        envs.step(torch.ones(3, requires_grad=True))
