"""Torch modules and JAX functions as they are, with and without a memory."""

import copy
from typing import NamedTuple

import gymnasium as gym
import jax
import jax.numpy as jnp
import pytest
import torch
from forms import NETWORK, sequential
from torch import nn

import cloudhop
from helpers import play_alone, run_python

LEVELS = range(10)
SHORT = {"time_limit": 15}


def episodes_of(policy, **options):
    options = {"levels": LEVELS, "num_envs": 4, "shard_size": 7} | SHORT | options
    return cloudhop.evaluate(policy, **options).episodes.tolist()


class Actor(nn.Module):
    def __init__(self, finish=lambda logits: logits):
        super().__init__()
        self.body, self.finish, self.calls = sequential(nn.Dropout(0.5)), finish, set()

    def forward(self, observations):
        self.calls.add((observations.dtype, torch.is_grad_enabled(), self.training))
        return self.finish(self.body(observations))

    def act(self, rows):
        return self(torch.from_numpy(rows))


@pytest.mark.parametrize(
    "make",
    [
        Actor,
        lambda: Actor().double(),
        lambda: Actor().act,
        lambda: Actor().forward,
        lambda: Actor(lambda logits: logits.softmax(1)),
        lambda: Actor(lambda logits: (logits, logits.sum(1))),
        lambda: Actor(lambda logits: torch.distributions.Categorical(logits=logits)),
        lambda: torch.compile(Actor(), backend="eager"),
        lambda: torch.export.export(
            sequential(), (torch.zeros(2, 48),), dynamic_shapes=[{0: torch.export.Dim.AUTO}]
        ).module(),
    ],
)
def test_a_module_works_as_it_is(make):
    module, best, sampled = make(), episodes_of("ppo"), episodes_of("ppo", deterministic=False)
    assert episodes_of(module) == best != sampled
    assert episodes_of(module, deterministic=False) == sampled


def test_a_module_runs_in_eval_mode_without_gradients_and_is_left_as_it_was():
    module = Actor().double()
    module.body[2].eval()
    modes = [part.training for part in module.modules()]
    episodes_of(module)
    assert module.calls == {(torch.float64, False, False)}
    assert [part.training for part in module.modules()] == modes
    assert torch.is_grad_enabled()


def test_a_module_that_names_deterministic_is_told():
    class Either(Actor):
        def forward(self, observations, deterministic=False):
            logits = self.body(observations)
            return logits.argmax(1) if deterministic else torch.multinomial(logits.softmax(1), 1)

    assert episodes_of(Either()) == episodes_of("ppo") != episodes_of(Either(), deterministic=False)


def test_a_module_that_cannot_take_bytes_gets_its_pixels_as_floats():
    torch.manual_seed(0)
    module = nn.Sequential(nn.Conv2d(1, 2, 3), nn.Flatten(), nn.Linear(2 * 18 * 10, 3))
    module[0].weight.data -= module[0].weight.data.mean((2, 3), keepdim=True)
    pixels = {"obs_type": "grayscale", "image_size": (20, 12)}
    env = gym.make("CloudHop-v0", **SHORT, **pixels)

    def act(image):
        return module(torch.tensor(image).float().permute(2, 0, 1)[None]).argmax()

    expected = [play_alone(env, level, act) for level in LEVELS]
    assert episodes_of(module, channels_first=True, **pixels) == expected


def smoothed_alone():
    """The network on a running mean of the observations."""
    env, episodes = gym.make("CloudHop-v0", **SHORT), []
    for level in LEVELS:
        mean = [0]

        def act(observation, mean=mean):
            mean[0] = (mean[0] + observation) / 2
            return NETWORK(mean[0])

        episodes.append(play_alone(env, level, act))
    assert episodes != episodes_of(NETWORK)
    return episodes


class Smoothing(Actor):
    def __init__(self, is_buffer):
        super().__init__()
        if is_buffer:
            self.register_buffer("mean", torch.ones(4, 48))
        else:
            self.mean = None

    def forward(self, observations, episode_start):
        if self.mean is None:
            self.mean = torch.zeros_like(observations)
        self.mean[episode_start] = 0
        self.mean = (self.mean + observations) / 2
        return self.body(self.mean)


@pytest.mark.parametrize("is_buffer", [False, True])
def test_a_module_with_a_memory_gets_it_back(is_buffer):
    module = Smoothing(is_buffer)
    before = copy.deepcopy(module.mean)
    assert episodes_of(module) == smoothed_alone()
    assert torch.equal(module.mean, before) if is_buffer else module.mean is None


class Carried(Actor):
    def forward(self, observations, mean=None):
        mean = (observations + (0 if mean is None else mean)) / 2
        return self.body(mean), mean


class Carry(NamedTuple):
    mean: jax.Array


@jax.jit
def carried_in_jax(observations, memory):
    rows = mean = (memory.mean + observations) / 2
    for weights, biases in NETWORK.layers:
        logits = rows @ weights.T + biases
        rows = jax.nn.relu(logits)
    return logits, Carry(mean)


def test_a_memory_can_be_carried_for_a_pure_function():
    expected = smoothed_alone()
    assert episodes_of(cloudhop.policy(Carried(), memory=torch.zeros(48))) == expected
    assert episodes_of(cloudhop.policy(carried_in_jax, memory=Carry(jnp.zeros(48)))) == expected
    with pytest.raises(cloudhop.PolicyError, match="memory="):
        episodes_of(Carried())


def test_a_jax_function_gets_a_new_key_at_each_step():
    keys = []

    def act(observations, key):
        keys.append(tuple(jax.random.key_data(key).tolist()))
        return jax.random.randint(key, (len(observations),), 0, 3)

    first = episodes_of(act, time_limit=2)
    assert len(set(keys)) == len(keys)
    assert first == episodes_of(act, time_limit=2) != episodes_of(act, time_limit=2, seed=1)


def test_torch_is_seeded_even_if_the_policy_is_first_to_import_it():
    code = """
import cloudhop
def act(rows):
    import torch
    return torch.randint(3, (len(rows),))
print(len({cloudhop.evaluate(act, 20).episodes.tobytes() for _ in range(2)}))
import torch
print(torch.initial_seed() in cloudhop.evaluate("random", 1).protocol.seeds(slice(None)).tolist())
"""
    assert run_python(code) == "1\nFalse\n"
