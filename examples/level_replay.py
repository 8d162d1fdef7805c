"""Prioritised level replay by true regret, beside uniform levels, with the PPO of ppo_jax.py.

Level replay usually has to guess where an agent has most to learn, from its value loss. Here the
solver gives each level's optimum, so the regret is exact: the optimum less the agent's height.
"""

import argparse
import math
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gymnax.wrappers.purerl import GymnaxWrapper
from jax import Array
from ppo_jax import GAMES, HORIZON, Network, Ppo, as_mlp, export, input_scale, save

import cloudhop
import cloudhop.jax

RANKINGS, UNIFORM_SHARE, TABLE_SIZE = 20, 0.5, 16_384


class FromTable(GymnaxWrapper):
    """Draws each episode's level from a table, which takes the place of the parameters."""

    def reset(self, key: Array, table: Array) -> Any:
        return self._env.reset_to_level(key, jax.random.choice(key, table))

    def step(self, key: Array, state: Any, action: Array, table: Array) -> Any:
        *stepped, reward, terminated, truncated, info = self._env.step(key, state, action)
        pick = partial(jnp.where, terminated | truncated)
        following = jax.tree.map(pick, self.reset(key, table), tuple(stepped))
        return *following, reward, terminated, truncated, info


def priorities(regret: np.ndarray) -> np.ndarray:
    """In inverse proportion to rank, with a uniform share so that no level is forgotten."""
    by_rank = 1 / (1 + np.argsort(np.argsort(-regret)))
    return (1 - UNIFORM_SHARE) * by_rank / by_rank.sum() + UNIFORM_SHARE / len(regret)


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains with level replay, and without.")
    parser.add_argument("--out", type=Path, default="runs/level-replay")
    parser.add_argument("--env", default="CloudHopVaried-v0")
    parser.add_argument("--levels", type=int, default=1000, help="how many to train on")
    parser.add_argument("--steps", type=float, default=20e6, help="for each run")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    args = parser.parse_args()

    env, params = cloudhop.jax.make(args.env)
    scale, levels = input_scale(env, params), np.arange(args.levels)
    rounds = math.ceil(args.steps / (RANKINGS * HORIZON * GAMES))
    network = Network(env.num_actions, 64, recurrent=False)
    ppo = Ppo(FromTable(env), network, scale, rounds * RANKINGS, learning_rate=1.5e-2)
    start, train = jax.jit(ppo.start), jax.jit(partial(ppo.train, rounds=rounds))

    def heights(policy: Any) -> np.ndarray:
        return cloudhop.evaluate(policy, env_id=args.env, levels=levels).episodes["height"]

    def run(name: str, seed: int) -> cloudhop.Mlp:
        draw = partial(np.random.default_rng(seed).choice, levels, TABLE_SIZE)
        table = draw()
        learner = start(jax.random.key(seed), table)
        for ranking in range(1, RANKINGS + 1):
            learner, steps = train(learner, table)[0], ranking * rounds * HORIZON * GAMES
            layers = export(learner.weights, scale)
            save(layers, args.out / name / f"seed{seed}" / f"step{steps}")
            regret = optimum - heights(as_mlp(layers))
            table = draw(p=priorities(regret) if name == "replay" else None)
            print(
                f"{name}, seed {seed}, {steps:>10,} steps: regret {regret.mean():6.1f} m, "
                f"and {regret[table].mean():6.1f} m on the levels to come",
                flush=True,
            )
        return as_mlp(layers)

    optimum = heights("solver")
    runs = {name: [run(name, seed) for seed in args.seeds] for name in ("uniform", "replay")}
    print(cloudhop.compare(runs, env_id=args.env))


if __name__ == "__main__":
    main()
