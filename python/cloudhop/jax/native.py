"""The native core as XLA operations on one game, which ``vmap`` turns into one call a batch."""

import functools
import hashlib
import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cloudhop import _core
from cloudhop.envs.definition import Definition

CANVAS = jax.ShapeDtypeStruct((600, 360, 3), jnp.uint8)

jax.ffi.register_ffi_target("cloudhop", _core.xla_handler(), platform="cpu")


class Status(NamedTuple):
    """How an episode stands."""

    outcome: Any
    height: Any
    level: Any


STATUS = Status(
    outcome=jax.ShapeDtypeStruct((), jnp.int32),
    height=jax.ShapeDtypeStruct((), jnp.float32),
    level=jax.ShapeDtypeStruct((2,), jnp.uint32),
)


class Operations:
    """Pure functions of a game's row. They run on the CPU only; see `on_any_device`."""

    def __init__(self, definition: Definition, start_level: int, num_levels: int | None) -> None:
        self._arguments = definition, start_level, num_levels
        # Compiled code names its game by content, so that JAX may cache it between processes.
        digest = hashlib.sha256(pickle.dumps(self._arguments)).digest()
        self._fingerprint = int.from_bytes(digest[:8]) >> 1  # JAX takes at most 63 bits
        words = _core.xla_register(self._fingerprint, definition.config, start_level, num_levels)
        space = definition.observation_space()
        self.row = jax.ShapeDtypeStruct((words,), jnp.uint32)
        self.observation = jax.ShapeDtypeStruct(space.shape, space.dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return Operations, self._arguments

    def start(self, seed: jax.Array, level: jax.Array | None) -> tuple[jax.Array, jax.Array]:
        """The row and the first observation of an episode. Without a level, the seed draws one."""
        row, observation = (
            jnp.zeros(like.shape, like.dtype) for like in (self.row, self.observation)
        )
        return self.restart(row, observation, jnp.bool(True), seed, level)

    def restart(
        self,
        row: jax.Array,
        observation: jax.Array,
        wanted: jax.Array,
        seed: jax.Array,
        level: jax.Array | None = None,
    ) -> tuple[jax.Array, jax.Array]:
        """As `start` if `wanted`, and else `row` and `observation` as they are."""
        arguments = [row, observation, wanted, seed] + ([] if level is None else [level])
        row, observation = self._call(
            "restart", arguments, [self.row, self.observation], in_place=2
        )
        return row, observation

    def step(
        self, row: jax.Array, action: jax.Array
    ) -> tuple[jax.Array, jax.Array, jax.Array, Status]:
        """The next row and observation, the reward and the status. A finished game stays put."""
        results = [self.row, self.observation, jax.ShapeDtypeStruct((), jnp.float32), *STATUS]
        row, observation, reward, *status = self._call("step", [row, action], results, in_place=1)
        return row, observation, reward, Status(*status)

    def observe(self, row: jax.Array) -> tuple[jax.Array, Status]:
        observation, *status = self._call("observe", [row], [self.observation, *STATUS])
        return observation, Status(*status)

    def render(self, row: jax.Array) -> jax.Array:
        return self._call("render", [row], [CANVAS])[0]

    def _call(
        self, name: str, arguments: list[jax.Array], results: list[Any], in_place: int = 0
    ) -> list[jax.Array]:
        """The first `in_place` results start as the arguments; XLA copies those still needed."""
        call = jax.ffi.ffi_call(
            "cloudhop",
            results,
            vmap_method="broadcast_all",
            input_output_aliases={index: index for index in range(in_place)},
        )
        return list(call(*arguments, fingerprint=np.uint64(self._fingerprint), operation=name))


def on_any_device(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a function of `Operations`. From an accelerator, that crosses to the host once."""
    crossing = functools.partial(through_host, function)
    return jax.lax.platform_dependent(*arguments, cpu=function, default=crossing)


def through_host(function: Callable[..., Any], *arguments: Any) -> Any:
    rank = arguments[0].ndim

    @jax.jit
    def on_host(*batches: Any) -> Any:
        mapped = function
        for _ in range(batches[0].ndim - rank):
            mapped = jax.vmap(mapped)
        return mapped(*batches)

    results = jax.eval_shape(function, *arguments)
    return jax.pure_callback(on_host, results, *arguments, vmap_method="broadcast_all")
