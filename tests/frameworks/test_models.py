"""Real SB3, PyTorch and ONNX models, against playing their levels one by one."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, TRPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize
from torch import nn

import cloudhop
from cloudhop import Mlp, PolicyError
from cloudhop.sb3 import make_vec_env
from helpers import play_alone

LEVELS = range(12)
SHORT = {"time_limit": 6}
OPTIONS = {"levels": LEVELS, "num_envs": 5, **SHORT}


def trained(algorithm, policy="MlpPolicy", wrap=lambda env: env, env_keywords=None, **settings):
    settings |= {"buffer_size": 1000} if algorithm in (DQN, QRDQN) else {"n_steps": 32}
    env = wrap(make_vec_env("CloudHop-v0", 4, 0, **SHORT, **(env_keywords or {})))
    return algorithm(policy, env, seed=0, device="cpu", **settings).learn(256)


def one_by_one(model, wrap=lambda env: env, **keywords):
    """Through SB3's own wrappers and `predict`, as (level, height, steps, outcome)."""
    env, episodes = wrap(make_vec_env("CloudHop-v0", 1, **SHORT, **keywords)), []
    for level in LEVELS:
        env.set_options({"level": level})
        observation, state, done = env.reset(), None, False
        while not done:
            action, state = model.predict(observation, state, deterministic=True)
            observation, _, (done,), (info,) = env.step(action)
        episodes.append((level, info["height"], info["episode"]["l"], info["outcome"]))
    return episodes


def episodes_of(policy, **options):
    return cloudhop.evaluate(policy, **OPTIONS, **options).episodes.tolist()


@pytest.mark.parametrize(
    ("algorithm", "policy", "settings"),
    [
        (PPO, "MlpPolicy", {}),
        (PPO, "MlpPolicy", {"policy_kwargs": {"activation_fn": nn.ELU}}),
        (A2C, "MlpPolicy", {}),
        (DQN, "MlpPolicy", {}),
        (QRDQN, "MlpPolicy", {"policy_kwargs": {"n_quantiles": 5}}),
        (TRPO, "MlpPolicy", {}),
        (RecurrentPPO, "MlpLstmPolicy", {"policy_kwargs": {"lstm_hidden_size": 16}}),
    ],
)
def test_live_and_saved_models(tmp_path, algorithm, policy, settings):
    model = trained(algorithm, policy, **settings)
    if algorithm in (DQN, QRDQN):
        model.exploration_rate = 0.3
    model.save(path := tmp_path / "model.zip")
    expected = one_by_one(model)
    assert len({height for _, height, _, _ in expected}) > 3
    assert episodes_of(model) == expected
    assert episodes_of(path) == expected
    sampled = episodes_of(model, deterministic=False)
    assert sampled == episodes_of(path, deterministic=False, shard_size=5) != expected


def test_a_convolutional_model_on_stacked_pixels(tmp_path):
    pixels = {"obs_type": "grayscale", "image_size": (40, 36)}

    def stack(env):
        return VecFrameStack(env, 2)

    torch.manual_seed(0)
    model = trained(PPO, "CnnPolicy", stack, pixels, n_epochs=1)
    # Centred on what it sees, so that its action turns on the pixels and not on a bias.
    seen, head = model.policy.obs_to_tensor(model.get_env().reset())[0], model.policy.action_net
    with torch.no_grad():
        head.bias -= head(model.policy.extract_features(seen)).mean(0)
    expected = one_by_one(model, stack, **pixels)
    assert episodes_of(model, **pixels) == expected
    for spoil in (np.zeros_like, lambda frames: frames[:, ::-1]):
        assert episodes_of(model, transform=spoil, **pixels) != expected
    with pytest.raises(PolicyError, match=r"obs_type='grayscale', image_size=\(40, 36\)"):
        episodes_of(model)

    model.save(path := tmp_path / "model.zip")
    actor = Ending(lambda x: x, nn.Sequential(Scaled(), model.policy.features_extractor, head))
    torch.onnx.export(actor.eval(), (seen[:1],), tmp_path / "model.onnx", verbose=False)
    for form in (path, tmp_path / "model.onnx", cloudhop.policy(actor, channels_first=True)):
        assert episodes_of(form, frame_stack=2, **pixels) == expected
    with pytest.raises(PolicyError, match=r"shape \(2, 40, 36\).*frame_stack"):
        episodes_of(path, **pixels)


class Scaled(nn.Module):
    def forward(self, pixels):
        assert pixels.dtype == torch.uint8
        return pixels / 255


@pytest.mark.parametrize("stack_first", [True, False])
def test_vec_normalize_is_applied_frozen_or_the_model_is_refused(tmp_path, stack_first):
    def wrap(env, normalize=VecNormalize):
        return normalize(VecFrameStack(env, 2)) if stack_first else VecFrameStack(normalize(env), 2)

    def frozen(env):
        env = VecNormalize.load(statistics, env)
        env.training = False
        return env

    model = trained(PPO, wrap=wrap)
    model.save(path := tmp_path / "model.zip")
    model.get_vec_normalize_env().save(statistics := tmp_path / "statistics.pkl")
    count = model.get_vec_normalize_env().obs_rms.count
    expected = one_by_one(model, lambda env: wrap(env, frozen))
    assert episodes_of(model) == episodes_of(model, frame_stack=2) == expected
    assert model.get_vec_normalize_env().obs_rms.count == count
    assert episodes_of(path, frame_stack=2, vec_normalize=statistics) == expected
    assert episodes_of(path, frame_stack=2, vec_normalize=False) != expected
    plain, fresh = VecFrameStack(make_vec_env(**SHORT), 2), wrap(make_vec_env(**SHORT))
    for lost in (path, model.policy, *(PPO.load(path, env) for env in (None, plain, fresh))):
        with pytest.raises(PolicyError, match="vec_normalize"):
            episodes_of(lost, frame_stack=2)
    with pytest.raises(ValueError, match="VecNormalize"):
        Mlp.from_sb3(model)


def test_sampling_by_torch_repeats_and_leaves_its_generator_alone():
    module = Ending(lambda logits: torch.multinomial(logits.softmax(1), 1))
    before = torch.get_rng_state()
    sampled = episodes_of(module)
    assert torch.equal(torch.get_rng_state(), before)
    torch.manual_seed(99)
    assert sampled == episodes_of(module) != episodes_of(module, seed=1)


def network():
    torch.manual_seed(1)
    return nn.Sequential(
        nn.Linear(48, 32), nn.ReLU(), nn.Sequential(nn.Linear(32, 3, bias=False))
    ).eval()


def test_an_mlp_equals_its_source():
    inputs, sequential = torch.rand(100, 48) * 2 - 1, network()
    assert Mlp.from_torch(sequential).logits(inputs) == pytest.approx(
        sequential(inputs).detach().numpy(), abs=1e-6
    )
    for model in (trained(PPO), trained(DQN)):
        assert (
            Mlp.from_sb3(model)(inputs) == model.predict(inputs.numpy(), deterministic=True)[0]
        ).all()
    plain = nn.Sequential(nn.Linear(48, 5), nn.Tanh(), nn.Linear(5, 3))
    assert (
        Mlp.from_torch(plain).flat
        == nn.utils.parameters_to_vector(plain.parameters()).detach().numpy()
    ).all()
    for bad in (
        [nn.Linear(48, 3), nn.Softmax(1)],
        [nn.Linear(48, 4), nn.GELU(), nn.Linear(4, 3)],
        [nn.Linear(48, 4), nn.Linear(4, 3)],
    ):
        with pytest.raises(ValueError, match="Tanh or all ReLU"):
            Mlp.from_torch(nn.Sequential(*bad))


class Ending(nn.Module):
    def __init__(self, finish, body=None):
        super().__init__()
        self.network, self.finish = body or network(), finish

    def forward(self, observations):
        return self.finish(self.network(observations))


def exported(path, finish, batch=None):
    shapes = None if batch else [{0: "games"}]
    torch.onnx.export(
        Ending(finish).eval(),
        (torch.zeros(batch or 2, 48),),
        path,
        dynamic_shapes=shapes,
        verbose=False,
    )
    return path


@pytest.mark.parametrize(
    ("finish", "batch"),
    [(lambda x: x, None), (lambda x: x.softmax(1), 1), (lambda x: (x.argmax(1), x), 3)],
)
def test_onnx_exports(tmp_path, finish, batch):
    path, sequential = exported(tmp_path / "model.onnx", finish, batch), network()
    env = gym.make("CloudHop-v0", **SHORT)
    expected = [
        play_alone(env, level, lambda row: sequential(torch.from_numpy(row)).argmax())
        for level in LEVELS
    ]
    assert episodes_of(path) == episodes_of(sequential) == expected
    if batch == 3:
        with pytest.raises(PolicyError, match="cannot be sampled"):
            episodes_of(path, deterministic=False)
    else:
        assert (
            episodes_of(path, deterministic=False)
            == episodes_of(sequential, deterministic=False)
            != expected
        )


def test_faulty_onnx_exports(tmp_path):
    for finish, options, cause in [
        (lambda x: x * np.nan, {}, "NaN"),
        (lambda x: x[:, :2], {}, "logits must have shape"),
        (lambda x: x + torch.rand_like(x), {}, "draws random numbers"),
        (lambda x: x, {"frame_stack": 2}, r"\(48,\).*\(96,\)"),
    ]:
        with pytest.raises(PolicyError, match=f"model.onnx.*{cause}"):
            episodes_of(exported(tmp_path / "model.onnx", finish), **options)
