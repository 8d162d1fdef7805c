"""PPO in one file and one compiled loop, with or without memory, for several seeds at once.

python examples/ppo_jax.py --seeds 0 1 2 --out runs/ppo
cloudhop eval "runs/ppo/seed{run}/step{step}.safetensors" expert

python examples/ppo_jax.py --env CloudHopNight-v0 --network gru --out runs/gru
PYTHONPATH=examples cloudhop eval "runs/gru/seed{run}/step{step}.msgpack" \
    --load ppo_jax:load --env CloudHopNight-v0
"""

import argparse
import json
import math
import time
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import linen as nn
from flax import serialization
from jax import Array

import cloudhop
import cloudhop.jax

GAMES, HORIZON, MINIBATCHES = 1024, 32, 16
GAMMA, LAMBDA, CLIP, ENTROPY = 0.98, 0.9, 0.2, 0.02
REWARD_SCALE = 0.05

# Distances are small fractions of their ranges, and a few pixels decide a landing.
CLOUD_SCALE = np.ones(48, np.float32)
CLOUD_SCALE[[0, 6, 7, *range(8, 24)]] = 4.0


class Gru(nn.Module):
    """A GRU along the first axis, which forgets all where an episode starts."""

    @nn.compact
    def __call__(self, inputs: Array, starts: Array, memory: Array) -> tuple[Array, Array]:
        width = memory.shape[-1]
        recurrent = self.param("recurrent", nn.initializers.lecun_normal(), (width, 3 * width))

        def cell(memory: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
            gates, start = now
            memory = jnp.where(start[:, None], 0, memory)
            keep, recall, new = jnp.split(gates, 3, -1)
            old_keep, old_recall, old = jnp.split(memory @ recurrent, 3, -1)
            keep = nn.sigmoid(keep + old_keep + 1)
            new = nn.tanh(new + nn.sigmoid(recall + old_recall) * old)
            memory = keep * memory + (1 - keep) * new
            return memory, memory

        gates = nn.Dense(3 * width, name="gates")(inputs).reshape(*starts.shape, -1)
        memory, outputs = jax.lax.scan(cell, memory, (gates, starts))
        return outputs.reshape(-1, width), memory


class Network(nn.Module):
    """From observations (time, games, size) to logits (actions, time, games), values and memory."""

    actions: int
    width: int
    recurrent: bool

    @nn.compact
    def __call__(
        self, observations: Array, starts: Array, memory: Array
    ) -> tuple[Array, Array, Array]:
        dense = partial(nn.Dense, self.width, kernel_init=nn.initializers.he_uniform())
        hidden = nn.relu(dense(name="first")(observations.reshape(starts.size, -1)))
        if self.recurrent:
            hidden, memory = Gru(name="gru")(hidden, starts, memory)
        hidden = nn.relu(dense(name="second")(hidden))
        last = nn.Dense(self.actions + 1, kernel_init=nn.initializers.zeros, name="last")
        # Softmax runs much faster down the long axis of a table this narrow.
        outputs = last(hidden).T.reshape(-1, *starts.shape)
        return outputs[:-1], outputs[-1], memory


class Learner(NamedTuple):
    """All that one seed's training carries from round to round."""

    key: Array
    weights: Any
    optimizer_state: Any
    rounds: Array
    env_state: Any
    observations: Array
    starts: Array
    memory: Array


class Samples(NamedTuple):
    """Each is (time, games, ...)."""

    observations: Array
    starts: Array
    actions: Array
    log_probs: Array
    values: Array
    advantages: Array


class Ppo:
    """Pure functions that train one seed. A round plays `HORIZON` steps and learns from them."""

    def __init__(
        self, env: Any, network: Network, scale: np.ndarray, rounds: int, learning_rate: float
    ) -> None:
        self.env, self.network, self.scale, self.rounds = env, network, scale, rounds
        self.optimizer = optimizer(learning_rate, rounds * MINIBATCHES)

    def start(self, key: Array, params: Any) -> Learner:
        keys = jax.random.split(key, GAMES + 2)
        observations, env_state = jax.vmap(self.env.reset, (0, None))(keys[2:], params)
        observations, starts = observations * self.scale, jnp.ones(GAMES, bool)
        memory = jnp.zeros((GAMES, self.network.width * self.network.recurrent))
        weights = self.network.init(keys[1], observations[None], starts[None], memory)
        state = self.optimizer.init(weights)
        return Learner(
            keys[0], weights, state, jnp.int32(0), env_state, observations, starts, memory
        )

    def train(self, learner: Learner, params: Any, rounds: int) -> tuple[Learner, Array]:
        """Also gives the mean return of the episodes that ended meanwhile, near enough."""

        def one_round(learner: Learner, _: None) -> tuple[Learner, tuple[Array, Array]]:
            played, samples, reward = self.play(learner, params)
            return self.learn(played, samples, learner.memory), (reward, samples.starts.sum())

        learner, (rewards, episodes) = jax.lax.scan(one_round, learner, length=rounds)
        return learner, rewards.sum() / episodes.sum()

    def look(self, learner: Learner) -> tuple[Array, Array, Array]:
        logits, values, memory = self.network.apply(
            learner.weights, learner.observations[None], learner.starts[None], learner.memory
        )
        return nn.log_softmax(logits[:, 0], 0), values[0], memory

    def play(self, learner: Learner, params: Any) -> tuple[Learner, Samples, Array]:
        def step(learner: Learner, chance: tuple[Array, Array]) -> tuple[Learner, Any]:
            keys, draws = chance
            log_probs, values, memory = self.look(learner)
            actions = (jnp.exp(log_probs[:-1]).cumsum(0) < draws).sum(0)
            observations, env_state, rewards, terminated, truncated, _ = jax.vmap(
                self.env.step, (0, 0, 0, None)
            )(keys, learner.env_state, actions, params)
            seen = learner.observations, learner.starts, actions, chosen(log_probs, actions)
            learner = learner._replace(
                env_state=env_state,
                observations=observations * self.scale,
                starts=terminated | truncated,
                memory=memory,
            )
            return learner, (seen, (values, rewards, terminated, truncated))

        def back(later: tuple[Array, Array], now: Any) -> tuple[tuple[Array, Array], Array]:
            (next_values, trace), (values, rewards, terminated, truncated) = later, now
            future = GAMMA * (next_values + LAMBDA * trace) * ~terminated
            # A step that runs out of time teaches nothing, and those before it bootstrap from its
            # value. That spares the network a look at every info["final_observation"].
            advantages = (REWARD_SCALE * rewards + future - values) * ~truncated
            return (values, advantages), advantages

        key, for_games, for_actions = jax.random.split(learner.key, 3)
        shape = HORIZON, GAMES
        chance = jax.random.split(for_games, shape), jax.random.uniform(for_actions, shape)
        learner, (seen, results) = jax.lax.scan(step, learner._replace(key=key), chance)
        last = self.look(learner)[1], jnp.zeros(GAMES)
        advantages = jax.lax.scan(back, last, results, reverse=True)[1]
        return learner, Samples(*seen, results[0], advantages), results[1].sum()

    def learn(self, learner: Learner, samples: Samples, first_memory: Array) -> Learner:
        """One pass, as new steps cost less than a second. A minibatch is some games' sequences."""
        centre, spread = samples.advantages.mean(), samples.advantages.std() + 1e-8
        entropy_weight = ENTROPY * (1 - learner.rounds / self.rounds)

        def loss(weights: Any, batch: Samples, memory: Array) -> Array:
            logits, values, _ = self.network.apply(
                weights, batch.observations, batch.starts, memory
            )
            log_probs = nn.log_softmax(logits, 0)
            ratio = jnp.exp(chosen(log_probs, batch.actions) - batch.log_probs)
            advantages = (batch.advantages - centre) / spread
            gain = jnp.minimum(ratio * advantages, ratio.clip(1 - CLIP, 1 + CLIP) * advantages)
            entropy = -(jnp.exp(log_probs) * log_probs).sum(0)
            error = values - batch.values - batch.advantages
            return (error**2 - gain - entropy_weight * entropy).mean()

        def update(number: Array, current: tuple[Any, Any]) -> tuple[Any, Any]:
            (weights, state), size = current, GAMES // MINIBATCHES
            take = partial(jax.lax.dynamic_slice_in_dim, start_index=number * size, slice_size=size)
            batch = jax.tree.map(partial(take, axis=1), samples)
            gradient = jax.grad(loss)(weights, batch, take(first_memory))
            changes, state = self.optimizer.update(gradient, state, weights)
            return optax.apply_updates(weights, changes), state

        current = learner.weights, learner.optimizer_state
        weights, state = jax.lax.fori_loop(0, MINIBATCHES, update, current)
        return learner._replace(weights=weights, optimizer_state=state, rounds=learner.rounds + 1)


def chosen(log_probs: Array, actions: Array) -> Array:
    return (log_probs * nn.one_hot(actions, len(log_probs), axis=0)).sum(0)


def optimizer(learning_rate: float, updates: int) -> optax.GradientTransformation:
    """Muon for the hidden matrices, as it learns this game faster than Adam, which has the rest."""

    def mark(path: Any, leaf: Array) -> Any:
        hidden = leaf.ndim == 2 and path[1].key != "last"
        return optax.contrib.MuonDimensionNumbers() if hidden else None

    muon = optax.contrib.muon(
        optax.linear_schedule(learning_rate, 0, updates),
        beta=0.9,
        adam_b2=0.99,
        consistent_rms=0.2,
        muon_weight_dimension_numbers=lambda weights: jax.tree.map_with_path(mark, weights),
    )
    return optax.chain(optax.clip_by_global_norm(0.5), muon)


def input_scale(env: Any, params: Any) -> np.ndarray:
    """What each value of an observation, or of a stack of them, is multiplied by."""
    shape = env.observation_space(params).shape
    if len(shape) != 1:
        raise ValueError("this network reads vectors; examples/ppo_pixels.py reads pictures")
    if shape[0] == env.frame_stack * len(CLOUD_SCALE):
        return np.tile(CLOUD_SCALE, env.frame_stack)
    return np.ones(shape, np.float32)


def export(weights: Any, scale: np.ndarray) -> dict[str, Any]:
    """One seed's layers in NumPy, changed to take observations as they come."""
    layers = jax.tree.map(np.array, weights["params"])
    layers["first"]["kernel"] *= scale[:, None]
    return layers


def as_mlp(layers: dict[str, Any]) -> cloudhop.Mlp:
    """Without the value, which is the last output."""
    *hidden, (kernel, bias) = (
        (layers[name]["kernel"].T, layers[name]["bias"]) for name in ("first", "second", "last")
    )
    return cloudhop.Mlp([*hidden, (kernel[:-1], bias[:-1])], "relu")


def save(layers: dict[str, Any], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if "gru" in layers:
        path.with_suffix(".msgpack").write_bytes(serialization.msgpack_serialize(layers))
    else:
        as_mlp(layers).save(path.with_suffix(".safetensors"))


@jax.jit
def act(layers: dict[str, Any], observations: Array, memory: Array) -> tuple[Array, Array]:
    width, outputs = layers["last"]["kernel"].shape
    starts = jnp.zeros((1, len(observations)), bool)
    logits, _, memory = Network(outputs - 1, width, recurrent=True).apply(
        {"params": layers}, observations[None], starts, memory
    )
    return logits[:, 0].T, memory


def load(path: Path) -> Any:
    """A saved GRU as a policy. The evaluation clears its memory where an episode starts."""
    layers = jax.device_put(serialization.msgpack_restore(Path(path).read_bytes()))
    return cloudhop.policy(partial(act, layers), memory=np.zeros_like(layers["second"]["bias"]))


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains networks with PPO, in JAX.")
    parser.add_argument("--out", type=Path, default="runs/ppo")
    parser.add_argument("--env", default="CloudHop-v0")
    parser.add_argument("--keywords", type=json.loads, default={}, help="the id's, as JSON")
    parser.add_argument("--network", choices=["mlp", "gru"], default="mlp")
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--steps", type=float, default=30e6, help="for each seed")
    parser.add_argument("--checkpoints", type=int, default=10)
    parser.add_argument("--learning-rate", type=float, default=1.5e-2)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    args = parser.parse_args()
    started = time.perf_counter()

    env, params = cloudhop.jax.make(args.env, **args.keywords)
    network = Network(env.num_actions, args.width, recurrent=args.network == "gru")
    rounds = math.ceil(args.steps / (args.checkpoints * HORIZON * GAMES))
    scale = input_scale(env, params)
    ppo = Ppo(env, network, scale, rounds * args.checkpoints, args.learning_rate)
    keys = jnp.stack([jax.random.key(seed) for seed in args.seeds])
    learners = jax.jit(jax.vmap(partial(ppo.start, params=params)))(keys)
    train = jax.jit(jax.vmap(partial(ppo.train, params=params, rounds=rounds)))

    for checkpoint in range(1, args.checkpoints + 1):
        learners, returns = train(learners)
        steps = checkpoint * rounds * HORIZON * GAMES
        weights = jax.device_get(learners.weights)
        for index, seed in enumerate(args.seeds):
            layers = export(jax.tree.map(itemgetter(index), weights), scale)
            save(layers, args.out / f"seed{seed}" / f"step{steps}")
        means = " ".join(f"{mean:7.1f}" for mean in returns.tolist())
        seconds = time.perf_counter() - started
        print(f"{steps:>12,} steps, {seconds:4.0f} s: mean return {means}", flush=True)


if __name__ == "__main__":
    main()
