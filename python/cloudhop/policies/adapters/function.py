"""Plain functions, JAX functions, and objects with SB3's ``predict``."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop._optional import require
from cloudhop.policies.adapters import torch_state
from cloudhop.policies.description import Network, Rows


def parameters_of(function: Any) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):
        # Compiled code may have no signature.
        return {}


def has_sb3_predict(model: Any) -> bool:
    parameters = parameters_of(model.predict)
    return "episode_start" in parameters or any(
        parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()
    )


def as_array(output: Any) -> NDArray[Any]:
    if type(output) is np.ndarray:
        return output
    if hasattr(output, "detach"):
        output = output.detach().cpu()
        # NumPy has no bfloat16.
        output = output.float() if output.is_floating_point() and output.itemsize < 4 else output
        return np.asarray(output.numpy())
    array = np.asarray(output)
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array


class UsersCode(Network):
    """`module` is the torch module that it runs, if that is known."""

    is_users_code = True

    def __init__(self, module: Any) -> None:
        self.module = module

    def ready(self) -> AbstractContextManager[object]:
        return nullcontext() if self.module is None else torch_state.evaluating(self.module)

    def borrowed(self) -> AbstractContextManager[object]:
        return nullcontext() if self.module is None else torch_state.restored(self.module)


class Predictor(UsersCode):
    def __init__(self, model: Any, module: Any = None) -> None:
        super().__init__(module)
        self.model = model
        self._state: Any = None

    def __call__(self, inputs: NDArray[Any], rows: Rows, deterministic: bool) -> Any:
        output, self._state = self.model.predict(
            inputs, state=self._state, episode_start=rows.started(), deterministic=deterministic
        )
        self.has_memory = self._state is not None
        return as_array(output)

    def forget(self) -> None:
        self._state = None


class Function(UsersCode):
    """With `initial_memory` it takes a batch of memories second, and returns them second."""

    def __init__(
        self,
        function: Callable[..., Any],
        initial_memory: Any,
        module: Any = None,
        parameters: Mapping[str, inspect.Parameter] | None = None,
    ) -> None:
        super().__init__(module)
        self._function, self._initial = function, initial_memory
        parameters = parameters_of(function) if parameters is None else parameters
        self._asks = {"episode_start"} & parameters.keys()
        if "key" in parameters and parameters["key"].default is inspect.Parameter.empty:
            self._asks.add("key")
        self._unfilled = [
            name
            for name, parameter in [*parameters.items()][1:]
            if parameter.default is None and name not in self._asks
        ]
        self.has_memory = initial_memory is not None or "episode_start" in self._asks
        self._memory: Any = None
        self._most_rows = 0

    def forget(self) -> None:
        self._memory = None

    def __call__(self, inputs: NDArray[Any], rows: Rows, deterministic: bool) -> Any:
        count = len(inputs)
        if not self.has_memory:
            return self.first_of(self.call(inputs, (), self._keywords(rows, deterministic)))
        # A memory that the function keeps has one size, so a last, short shard is padded to it.
        started, self._most_rows = rows.started(), max(count, self._most_rows)
        if count < self._most_rows and self._initial is None:
            inputs = np.resize(inputs, (self._most_rows, *inputs.shape[1:]))
            started = np.resize(started, self._most_rows)
        keywords = self._keywords(rows, deterministic)
        if "episode_start" in self._asks:
            keywords["episode_start"] = self.convert(started)
        if self._initial is None:
            output = self.first_of(self.call(inputs, (), keywords))
            return output[:count] if count < len(inputs) else output
        pair = self.call(inputs, (self._restarted(started),), keywords)
        if not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise ValueError("with memory it must return a pair: its output, and the new memory")
        output, self._memory = pair
        return self.first_of(output)

    def call(self, inputs: NDArray[Any], more: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return self._function(inputs, *more, **keywords)

    def convert(self, array: Any) -> Any:
        """An array as the function takes it."""
        return array

    def _keywords(self, rows: Rows, deterministic: bool) -> dict[str, Any]:
        keywords: dict[str, Any] = {}
        if "deterministic" in self._asks:
            keywords["deterministic"] = deterministic
        if "key" in self._asks:
            word = int(np.bitwise_xor.reduce(rows.noise()))
            keywords["key"] = require("jax", "a function that takes a key").random.key(word >> 33)
        return keywords

    def _restarted(self, started: NDArray[np.bool_]) -> Any:
        """The memories, with the initial one in each row that begins an episode."""
        if self._memory is not None and not started.any():
            return self._memory

        def restart(initial: Any, *old: Any) -> Any:
            first = as_array(initial)
            batch = np.repeat(first[None], len(started), axis=0)
            for kept in map(as_array, old):
                if kept.shape != batch.shape:
                    raise ValueError(
                        f"memory is one game's, of shape {first.shape}, so it must return the "
                        f"shape {batch.shape}, not {kept.shape}"
                    )
                batch = np.where(started.reshape(-1, *[1] * first.ndim), first, kept)
            return initial.new_tensor(batch) if hasattr(initial, "detach") else self.convert(batch)

        return _map_leaves(restart, self._initial, *[self._memory] * (self._memory is not None))

    def first_of(self, output: Any) -> NDArray[Any]:
        """Of several outputs, such as logits and a value, the first."""
        if isinstance(output, tuple) and output and not np.isscalar(output[0]):
            if self._unfilled and self._initial is None and any(map(_could_be_memory, output[1:])):
                raise ValueError(
                    f"it takes {self._unfilled[0]} and returns more than its output, so it may "
                    "have a memory: give cloudhop.policy(it, memory=one_games_first_memory), or "
                    "a function that returns only the output"
                )
            output = output[0]
        if hasattr(output, "logits"):
            output, self.returns = output.logits, "logits"
        return as_array(output)


def _could_be_memory(extra: Any) -> bool:
    """A value or a log-probability is one number a row."""
    shape = getattr(extra, "shape", None)
    return isinstance(extra, tuple | list | dict) or (
        shape is not None and tuple(shape[1:]) not in ((), (1,))
    )


def _map_leaves(function: Callable[..., Any], tree: Any, *others: Any) -> Any:
    if jax := sys.modules.get("jax"):
        return jax.tree.map(function, tree, *others)
    if isinstance(tree, dict):
        return {key: _map_leaves(function, *(t[key] for t in (tree, *others))) for key in tree}
    if isinstance(tree, tuple | list):
        leaves = (_map_leaves(function, *parts) for parts in zip(tree, *others, strict=True))
        return getattr(tree, "_make", type(tree))(leaves)
    return function(tree, *others)
