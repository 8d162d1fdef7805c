"""The gymnax environment: time and autoreset round the native operations."""

from __future__ import annotations

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnax.environments import environment, spaces
from jax import Array

from cloudhop import _checks
from cloudhop.enums import Outcome
from cloudhop.envs.registry import definition_of, resolve_id, stacking_of
from cloudhop.jax import words
from cloudhop.jax.native import Operations, Status, on_any_device

INT32 = np.iinfo(np.int32)
PLAYING = 0
_LEFT_OUT_OF_A_DEFINITION = "start_level", "num_levels", "frame_stack", "channels_first"


@struct.dataclass
class EnvState(environment.EnvState):
    """One whole game. `time` counts the steps of its episode."""

    row: Array
    """The game and its stack of frames, in the core's own layout."""


@struct.dataclass
class EnvParams(environment.EnvParams):
    """Only `max_steps_in_episode` can vary between calls. `make` fixes the keywords."""


def make(env_id: str | None = None, **keywords: Any) -> tuple[CloudHop, EnvParams]:
    """The game of an id and its keywords, as in ``gym.make``, with its default parameters."""
    env = CloudHop(env_id, **keywords)
    return env, env.default_params


class CloudHop(environment.Environment):
    """Any Cloud Hop game as pure functions of one state. ``vmap`` makes them one call a batch."""

    def __init__(self, env_id: str | None = None, **keywords: Any) -> None:
        own = stacking_of(env_id, **dict.fromkeys(_LEFT_OUT_OF_A_DEFINITION))
        keywords = {name: value for name, value in own.items() if value is not None} | keywords
        _checks.choice("render_mode", keywords.pop("render_mode", None), [None, "rgb_array"])
        levels = keywords.pop("start_level", 0), keywords.pop("num_levels", None)
        definition = definition_of(env_id, keywords)
        self._id = resolve_id(env_id, keywords)
        self._step_limit = min(definition.config.step_limit or INT32.max, INT32.max)
        self._action_count: int = definition.config.action_count
        self._space = definition.observation_space()
        self.frame_stack: int = definition.setting("frame_stack")
        # The limit comes with each call, in its parameters.
        endless = definition.changed(time_limit=None, max_episode_steps=None)
        self._operations = Operations(endless, *levels)

    @property
    def name(self) -> str:
        return self._id

    @property
    def default_params(self) -> EnvParams:
        return EnvParams(max_steps_in_episode=self._step_limit)

    @property
    def num_actions(self) -> int:
        return self._action_count

    def action_space(self, params: EnvParams | None = None) -> spaces.Discrete:
        return spaces.Discrete(self._action_count)

    def observation_space(self, params: EnvParams | None = None) -> spaces.Box:
        space = self._space
        return spaces.Box(space.low.min(), space.high.max(), space.shape, space.dtype)

    def state_space(self, params: EnvParams | None = None) -> spaces.Dict:
        row = spaces.Box(0, np.uint32(2**32 - 1), self._operations.row.shape, np.uint32)
        return spaces.Dict({"time": spaces.Box(0, INT32.max, (), np.int32), "row": row})

    def reset_env(self, key: Array, params: EnvParams | None = None) -> tuple[Array, EnvState]:
        """Starts the episode that ``gym.make`` starts with the key's seed."""
        return self._start(key, None)

    def reset_to_level(
        self, key: Array, level: Any, params: EnvParams | None = None
    ) -> tuple[Array, EnvState]:
        """Starts `level`: an integer, or its `level_words`. The key decides which actions stick."""
        return self._start(key, words.of_level(level))

    def step(
        self, key: Array, state: EnvState, action: Any, params: EnvParams | None = None
    ) -> tuple[Array, EnvState, Array, Array, Array, dict[str, Any]]:
        """Plays a step. If that ends the episode, the result begins that of ``reset(key)``.

        The info describes the episode that was stepped, and holds its ``final_observation``.
        """
        limit = (self.default_params if params is None else params).max_steps_in_episode
        return self._step(key, self._checked(state), _as_action(action), _as_int32(limit))

    def step_env(
        self, key: Array, state: EnvState, action: Any, params: EnvParams | None = None
    ) -> tuple[Array, EnvState, Array, Array, dict[str, Any]]:
        """Plays a step, with no time limit and no reset. A finished game stays as it is."""
        return self._step_env(self._checked(state), _as_action(action))

    def get_obs(self, state: EnvState, params: Any = None, key: Any = None) -> Array:
        return self._observe(self._checked(state).row)[0]

    def is_terminated(self, state: EnvState, params: EnvParams | None = None) -> Array:
        return self._observe(self._checked(state).row)[1].outcome != PLAYING

    def render(self, state: EnvState, params: EnvParams | None = None) -> Array:
        """The canvas, (600, 360, 3) ``uint8``."""
        return self._render(self._checked(state).row)

    @partial(jax.jit, static_argnums=0)
    def _start(self, key: Array, level: Array | None) -> tuple[Array, EnvState]:
        row, observation = on_any_device(self._operations.start, words.of_key(key), level)
        return observation, EnvState(time=jnp.int32(0), row=row)

    @partial(jax.jit, static_argnums=0)
    def _step_env(self, state: EnvState, action: Array) -> Any:
        row, observation, reward, status = on_any_device(self._operations.step, state.row, action)
        terminated, following = status.outcome != PLAYING, EnvState(time=state.time + 1, row=row)
        return observation, following, reward, terminated, _info(status, terminated)

    @partial(jax.jit, static_argnums=0)
    def _step(self, key: Array, state: EnvState, action: Array, limit: Array) -> Any:
        out_of_time = state.time >= limit - 1
        row, observation, final, reward, status = on_any_device(
            self._step_and_restart, state.row, action, out_of_time, words.of_key(key)
        )
        terminated = status.outcome != PLAYING
        truncated = out_of_time & ~terminated
        status = status._replace(outcome=jnp.where(truncated, int(Outcome.TIME), status.outcome))
        info = _info(status, terminated)
        info |= {"terminated": terminated, "truncated": truncated, "final_observation": final}
        following = EnvState(time=jnp.where(terminated | truncated, 0, state.time + 1), row=row)
        return observation, following, reward, terminated, truncated, info

    def _step_and_restart(self, row: Array, action: Array, out_of_time: Array, seed: Array) -> Any:
        """As two operations, so that XLA copies the final observation only if it is used."""
        row, final, reward, status = self._operations.step(row, action)
        over = out_of_time | (status.outcome != PLAYING)
        row, observation = self._operations.restart(row, final, over, seed)
        return row, observation, final, reward, status

    @partial(jax.jit, static_argnums=0)
    def _observe(self, row: Array) -> Any:
        return on_any_device(self._operations.observe, row)

    @partial(jax.jit, static_argnums=0)
    def _render(self, row: Array) -> Any:
        return on_any_device(self._operations.render, row)

    def _checked(self, state: EnvState) -> EnvState:
        """Refuses a state of the wrong form. The core checks what its row holds."""
        if not isinstance(state, EnvState):
            raise TypeError(f"state must be an EnvState from reset, not {type(state).__name__}")
        row, like = state.row, self._operations.row
        if (row.dtype, row.shape) != (like.dtype, like.shape):
            raise ValueError(
                f"state.row must be uint32 of shape {like.shape}, not {row.dtype} of shape "
                f"{row.shape}: a state is of one game with these keywords, and jax.vmap steps many"
            )
        return state


def _info(status: Status, terminated: Array) -> dict[str, Any]:
    return status._asdict() | {"discount": (~terminated).astype(jnp.float32)}


def _as_action(action: Any) -> Any:
    if np.ndim(action):
        raise ValueError(f"action must be one integer, not of shape {np.shape(action)}: use vmap")
    if not jnp.issubdtype(dtype := jnp.result_type(action), jnp.integer):
        raise TypeError(f"action must be an integer, not {dtype}")
    if words.is_cut(action):
        raise ValueError("an action is out of range, by more than 32 bits hold")
    return _as_int32(action)


def _as_int32(value: Any) -> Any:
    """Saturates, since a plain cast would turn 2³² + 1 into the valid action 1."""
    if not isinstance(value, jax.Array):
        return np.int32(min(max(value, INT32.min), INT32.max))
    if jnp.issubdtype(value.dtype, jnp.integer) and np.iinfo(value.dtype).max > INT32.max:
        value = value.clip(max(np.iinfo(value.dtype).min, INT32.min), INT32.max)
    return value.astype(jnp.int32)
