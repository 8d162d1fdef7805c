"""Double DQN in one compiled loop, with the network of ppo_jax.py as a dueling one.

python examples/dqn_jax.py --out runs/dqn
cloudhop eval "runs/dqn/seed{run}/step{step}.safetensors" expert
"""

import argparse
import math
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array
from ppo_jax import GAMMA, REWARD_SCALE, Network, chosen, export, input_scale, optimizer, save

import cloudhop.jax

GAMES, KEPT_STEPS, BATCH = 256, 1024, 1024
LOOKAHEAD, TARGET_RATE = 4, 0.05


class Steps(NamedTuple):
    """One step of every game. In the replay buffer each has a first axis of time, as a ring."""

    observations: Array
    actions: Array
    rewards: Array
    terminated: Array
    truncated: Array


class Learner(NamedTuple):
    weights: Any
    target: Any
    optimizer_state: Any
    env_state: Any
    observations: Array
    replay: Steps
    time: Array


class Dqn:
    """A round plays one step of every game, and learns from one batch of old steps."""

    def __init__(self, env_id: str, width: int, rounds: int, learning_rate: float) -> None:
        self.env, self.params = cloudhop.jax.make(env_id)
        self.network = Network(self.env.num_actions, width, recurrent=False)
        self.scale = input_scale(self.env, self.params)
        self.optimizer = optimizer(learning_rate, rounds)
        self.epsilon = optax.linear_schedule(1, 0.02, rounds // 5)

    def values(self, weights: Any, observations: Array) -> Array:
        """Each action's, as (actions, games)."""
        starts = jnp.zeros((1, len(observations)), bool)
        advantages, value, _ = self.network.apply(weights, observations[None], starts, None)
        return (value + advantages - advantages.mean(0))[:, 0]

    def start(self, key: Array) -> Learner:
        keys = jax.random.split(key, GAMES + 1)
        observations, env_state = jax.vmap(self.env.reset)(keys[1:])
        weights = self.network.init(keys[0], observations[None], jnp.ones((1, GAMES), bool), None)
        ring = partial(jnp.zeros, (KEPT_STEPS, GAMES))
        seen = jnp.zeros((KEPT_STEPS, *observations.shape))
        replay = Steps(seen, ring(int), ring(float), ring(bool), ring(bool))
        state, observations = self.optimizer.init(weights), observations * self.scale
        return Learner(weights, weights, state, env_state, observations, replay, jnp.int32(0))

    def play(self, learner: Learner, key: Array) -> Learner:
        keys = jax.random.split(key, GAMES + 1)
        draws = jax.random.uniform(keys[0], (GAMES,)) / self.epsilon(learner.time)
        best = self.values(learner.weights, learner.observations).argmax(0)
        actions = jnp.where(draws < 1, (draws * self.env.num_actions).astype(int), best)
        observations, env_state, *results, _ = jax.vmap(self.env.step)(
            keys[1:], learner.env_state, actions
        )
        steps, slot = Steps(learner.observations, actions, *results), learner.time % KEPT_STEPS
        return learner._replace(
            env_state=env_state,
            observations=observations * self.scale,
            replay=jax.tree.map(lambda ring, new: ring.at[slot].set(new), learner.replay, steps),
            time=learner.time + 1,
        )

    def learn(self, learner: Learner, key: Array) -> Learner:
        for_times, for_games = jax.random.split(key)
        oldest = jnp.maximum(0, learner.time - KEPT_STEPS)
        first = jax.random.randint(for_times, (BATCH,), oldest, learner.time - LOOKAHEAD)
        times = (first + jnp.arange(LOOKAHEAD + 1)[:, None]) % KEPT_STEPS
        games, replay = jax.random.randint(for_games, (BATCH,), 0, GAMES), learner.replay

        later = replay.observations[times[-1], games]
        best = self.values(learner.weights, later).argmax(0)
        returns = chosen(self.values(learner.target, later), best)
        for time in times[-2::-1]:
            future = GAMMA * returns * ~replay.terminated[time, games]
            returns = REWARD_SCALE * replay.rewards[time, games] + future
        # What follows a time-out is another episode, so those few samples are left out.
        whole = ~replay.truncated[times[:-1], games].any(0)

        def loss(weights: Any) -> Array:
            values = self.values(weights, replay.observations[times[0], games])
            errors = chosen(values, replay.actions[times[0], games]) - returns
            return (errors**2 * whole).mean()

        gradient = jax.grad(loss)(learner.weights)
        changes, state = self.optimizer.update(gradient, learner.optimizer_state, learner.weights)
        weights = optax.apply_updates(learner.weights, changes)
        target = optax.incremental_update(weights, learner.target, TARGET_RATE)
        return learner._replace(weights=weights, target=target, optimizer_state=state)

    def train(self, learner: Learner, keys: Array) -> Learner:
        """Plays a round for each pair of keys."""

        def one_round(learner: Learner, keys: Array) -> tuple[Learner, None]:
            return self.learn(self.play(learner, keys[0]), keys[1]), None

        return jax.lax.scan(one_round, learner, keys)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a network with DQN, in JAX.")
    parser.add_argument("--out", type=Path, default="runs/dqn")
    parser.add_argument("--env", default="CloudHop-v0")
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--steps", type=float, default=4e6)
    parser.add_argument("--checkpoints", type=int, default=10)
    parser.add_argument("--learning-rate", type=float, default=5e-3)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    rounds = math.ceil(args.steps / (args.checkpoints * GAMES))
    dqn = Dqn(args.env, args.width, rounds * args.checkpoints, args.learning_rate)
    for_start, for_filling, for_rounds = jax.random.split(jax.random.key(args.seed), 3)
    learner, play = jax.jit(dqn.start)(for_start), jax.jit(dqn.play, donate_argnums=0)
    for key in jax.random.split(for_filling, LOOKAHEAD):
        learner = play(learner, key)
    train = jax.jit(dqn.train, donate_argnums=0)
    for keys in jax.random.split(for_rounds, (args.checkpoints, rounds, 2)):
        learner = train(learner, keys)
        steps, replay = int(learner.time) * GAMES, learner.replay
        save(export(learner.weights, dqn.scale), args.out / f"seed{args.seed}" / f"step{steps}")
        mean = replay.rewards.sum() / (replay.terminated | replay.truncated).sum()
        print(f"{steps:>12,} steps: mean return {mean:7.1f} in the replay buffer", flush=True)


if __name__ == "__main__":
    main()
