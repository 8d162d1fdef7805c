"""Steps inside a compiled JAX loop: ours, gymnax's, and EnvPool's XLA interface."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from workloads import Run

STEPS = 200


def _scanning(step: Callable[..., Any], start: Any, choices: int, count: int) -> Run:
    """`step(carry, key, actions)` gives the next carry, which holds the observations."""
    actions = np.random.default_rng(0).integers(choices, size=(STEPS, count), dtype=np.int32)
    inputs = jax.random.split(jax.random.key(1), STEPS), jax.device_put(actions)
    scan = jax.jit(lambda carry, inputs: jax.lax.scan(lambda c, x: step(c, *x), carry, inputs))
    carry = jax.block_until_ready(scan(start, inputs))[0]

    def run() -> float:
        nonlocal carry
        carry = jax.block_until_ready(scan(carry, inputs))[0]
        return STEPS * count

    return run


def _vmapped(env: Any, params: Any, count: int) -> Run:
    """Each step splits a key for every game, and keeps the rewards and flags, as a learner does."""

    def step(carry: Any, key: Any, actions: Any) -> Any:
        observations, states, *results, _ = jax.vmap(env.step, (0, 0, 0, None))(
            jax.random.split(key, count), carry[1], actions, params
        )
        return (observations, states), results

    start = jax.vmap(env.reset, (0, None))(jax.random.split(jax.random.key(0), count), params)
    return _scanning(step, start, env.num_actions, count)


def ours(count: int, env_id: str = "CloudHop-v0", **keywords: Any) -> Run:
    import cloudhop.jax

    return _vmapped(*cloudhop.jax.make(env_id, **keywords), count)


def gymnax(count: int, env_id: str) -> Run:
    import gymnax

    return _vmapped(*gymnax.make(env_id), count)


def envpool(count: int) -> Run:
    import envpool

    env = envpool.make_gymnasium("CartPole-v1", num_envs=count, num_threads=1)
    observations = env.reset()[0]
    handle, _, _, xla_step = env.xla()

    def step(carry: Any, _: Any, actions: Any) -> Any:
        handle, (observations, *results, _) = xla_step(carry[1], actions)
        return (observations, handle), results

    return _scanning(step, (observations, handle), 2, count)
