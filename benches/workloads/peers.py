"""Other environments and evaluators, and the machine's own limits."""

import contextlib
import io
import itertools
from typing import Any

import numpy as np

from workloads import Run, random_actions, stepping, stepping_one


def puffer(count: int) -> Run:
    with contextlib.redirect_stderr(io.StringIO()):
        from pufferlib.ocean.cartpole.cartpole import Cartpole

    # By default it gathers its log at every step, which costs it a quarter.
    env = Cartpole(num_envs=count, report_interval=128)
    env.reset()
    return stepping(env.step, random_actions(2, count), count)


def gymnasium() -> Run:
    import gymnasium as gym

    env = gym.make("CartPole-v1")
    env.reset(seed=0)
    return stepping_one(env, np.random.default_rng(0).integers(2, size=1000).tolist())


def climber(count: int) -> Run:
    import envpool

    env = envpool.make_gymnasium("ClimberEasy-v0", num_envs=count, num_threads=1)
    env.reset()
    return stepping(env.step, random_actions(15, count)[:10], count)


def envpool_render() -> Run:
    import envpool

    env = envpool.make_gymnasium("CartPole-v1", num_envs=1, num_threads=1, render_mode="rgb_array")
    env.reset()
    return stepping(lambda action: (env.step(action), env.render()), random_actions(2, 1), 1)


def gymnax_mlp(count: int, activation: str) -> Run:
    import gymnax
    import jax
    import jax.numpy as jnp

    env, parameters = gymnax.make("CartPole-v1")
    key, squash = jax.random.key(0), getattr(jax.nn, activation)
    layers = [
        (0.1 * jax.random.normal(key, shape), jnp.zeros(shape[1]))
        for shape in [(48, 64), (64, 64), (64, 3)]
    ]

    def step(carry: Any, key: Any) -> Any:
        observations, states = carry
        values = jnp.pad(observations, ((0, 0), (0, 44)))
        for weights, biases in layers[:2]:
            values = squash(values @ weights + biases)
        actions = (values @ layers[2][0] + layers[2][1]).argmax(-1) % 2
        stepped = jax.vmap(env.step, (0, 0, 0, None))(
            jax.random.split(key, count), states, actions, parameters
        )
        return stepped[:2], stepped[2].sum()

    start = jax.vmap(env.reset, (0, None))(jax.random.split(key, count), parameters)
    scan = jax.jit(lambda carry: jax.lax.scan(step, carry, jax.random.split(key, 100))[1])
    scan(start).block_until_ready()
    return lambda: len(scan(start).block_until_ready()) * count


def dummy_vec_env(count: int) -> Run:
    import gymnasium as gym
    from stable_baselines3.common.vec_env import DummyVecEnv

    env = DummyVecEnv([lambda: gym.make("CartPole-v1")] * count)
    env.reset()
    return stepping(env.step, random_actions(2, count), count)


def evaluate_policy() -> Run:
    """On 64 of our single envs, which are faster than CartPole."""
    from stable_baselines3.common import env_util, evaluation

    from workloads.evaluation import sb3_model

    model, env, steps = sb3_model(), env_util.make_vec_env("CloudHop-v0", 64, 0), itertools.count()

    def run() -> float:
        first = next(steps)
        evaluation.evaluate_policy(model, env, 64, callback=lambda *_: next(steps))
        return next(steps) - first - 1

    return run


def plain_write(count: int, row_bytes: int) -> Run:
    """Fills two buffers in turn, as a step must while the caller holds the last result."""
    buffers = [np.zeros(count * row_bytes, np.uint8) for _ in range(2)]
    return stepping(lambda buffer: buffer.fill(1), buffers * 10, count)


def plain_copy(count: int, row_bytes: int) -> Run:
    frame = np.ones(row_bytes, np.uint8)
    buffers = [np.zeros((count, row_bytes), np.uint8) for _ in range(2)]
    return stepping(lambda buffer: np.copyto(buffer, frame), buffers * 10, count)
