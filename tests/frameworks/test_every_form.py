"""One network in every form that a policy can take, against a plain ``gym.make`` loop."""

import gymnasium as gym
import jax
import pytest
import torch
from forms import NETWORK, layers, moments, save_graph, sb3_model, sequential
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_vec_env as make_separate
from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack, VecNormalize

import cloudhop
from cloudhop.sb3 import make_vec_env
from helpers import play_alone, softmax

GAME = {"time_limit": 10}
LEVELS = range(6)
OWN_STATISTICS = [
    "live",
    "live, VecNormalize",
    "live, VecFrameStack",
    "live, stacked and then normalised",
    "live, stacked by the game",
    "live, NormalizeObservation",
    "live, NormalizeObservation in a process",
    "live DQN",
    "zip",
    "zip, with a checkpoint's statistics",
    "zip of a DQN",
    "policy(), with statistics",
    "policy(), of a bare policy",
    "built in",
]
FORMS = [
    *OWN_STATISTICS,
    *("Mlp", "safetensors", "Sequential", "module", "function of actions", "function of logits"),
    *("function of probabilities", "JAX", "ONNX", "ONNX of probabilities", "module:name"),
    "policy(), with a stack",
]


@jax.jit
def jax_logits(rows):
    for weights, biases in NETWORK.layers[:-1]:
        rows = jax.nn.relu(rows @ weights.T + biases)
    return rows @ NETWORK.layers[-1][0].T + NETWORK.layers[-1][1]


def normalizing(env):
    return VecNormalize(env, clip_obs=1e6)


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forms")
    plain, dqn = sb3_model(make_vec_env()), sb3_model(make_vec_env(), algorithm=DQN)
    vector, stack = normalizing(make_vec_env()), normalizing(VecFrameStack(make_vec_env(), 2))
    normalised = sb3_model(vector, lambda: layers(*moments(vector)))
    each = {"wrapper_class": gym.wrappers.NormalizeObservation}
    here = make_separate("CloudHop-v0", **each)
    there = make_separate("cloudhop:CloudHop-v0", vec_env_cls=SubprocVecEnv, **each)

    def remote_layers():
        (running,) = there.get_attr("obs_rms")
        return layers(running.mean, (running.var + 1e-8) ** 0.5)

    for name, model in [("plain", plain), ("dqn", dqn), ("m_64_steps", normalised)]:
        model.save(folder / name)
    vector.save(folder / "m_vecnormalize_64_steps.pkl")
    NETWORK.save(folder / "network.safetensors")
    yield {
        "live": plain,
        "live, VecNormalize": normalised,
        "live, VecFrameStack": sb3_model(
            VecFrameStack(make_vec_env(), 3), lambda: layers(frames=3)
        ),
        "live, stacked and then normalised": sb3_model(stack, lambda: layers(*moments(stack), 2)),
        "live, NormalizeObservation": sb3_model(here, lambda: layers(*moments(here.envs[0]))),
        "live, NormalizeObservation in a process": sb3_model(there, remote_layers),
        "live, stacked by the game": sb3_model(
            make_vec_env(frame_stack=2), lambda: layers(frames=2)
        ),
        "live DQN": dqn,
        "zip": folder / "plain.zip",
        "zip, with a checkpoint's statistics": folder / "m_64_steps.zip",
        "zip of a DQN": folder / "dqn.zip",
        "policy(), with statistics": cloudhop.policy(
            cloudhop.Mlp(layers(*moments(vector)), "relu"), vec_normalize=vector
        ),
        "policy(), of a bare policy": cloudhop.policy(plain.policy, vec_normalize=False),
        "built in": "ppo",
        "Mlp": NETWORK,
        "safetensors": folder / "network.safetensors",
        "Sequential": sequential(),
        "module": sequential(torch.nn.Dropout(0.5)),
        "function of actions": lambda rows: NETWORK(rows),
        "function of logits": NETWORK.logits,
        "function of probabilities": lambda rows: softmax(NETWORK.logits(rows)),
        "JAX": jax_logits,
        "ONNX": save_graph(folder / "logits.onnx"),
        "ONNX of probabilities": save_graph(folder / "probabilities.onnx", "Softmax"),
        "module:name": "forms:NETWORK",
        "policy(), with a stack": cloudhop.policy(
            cloudhop.Mlp(layers(frames=2), "relu"), frame_stack=2
        ),
    }
    there.close()


@pytest.fixture(scope="module")
def expected():
    env = gym.make("CloudHop-v0", **GAME)
    episodes = [play_alone(env, level, NETWORK) for level in LEVELS]
    assert min(height for _, height, _, _ in episodes) > 150
    return episodes


def played(policies, **options):
    table = cloudhop.compare(policies, levels=LEVELS, num_envs=4, **GAME, **options)
    return {name: result.episodes.tolist() for name, result in table.items()}


@pytest.mark.parametrize("form", FORMS)
def test_alone_and_beside_each_of_the_others(forms, expected, form):
    assert played({form: forms[form]}) == {form: expected}
    assert played({form: forms[form]} | forms) == dict.fromkeys(FORMS, expected)


def test_a_calls_statistics_reach_only_those_that_show_none_of_their_own(forms, expected):
    wrong = VecNormalize(make_vec_env())
    wrong.obs_rms.mean += 0.5
    results = played(forms, vec_normalize=wrong)
    assert [form for form in FORMS if results[form] == expected] == OWN_STATISTICS
    assert played(forms, vec_normalize=False) == dict.fromkeys(FORMS, expected)


def test_every_form_with_logits_samples_the_same_episodes(forms, expected):
    results = played(forms, deterministic=False, shard_size=4)
    sampled = played(["ppo"], deterministic=False)["ppo"]
    assert sampled != expected
    others = [form for form in FORMS if results[form] != sampled]
    assert others == ["live DQN", "zip of a DQN", "function of actions"]
