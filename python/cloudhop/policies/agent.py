"""A loaded policy with its preprocessing, ready to play one kind of game."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from cloudhop import _checks, _core
from cloudhop.policies import normalization, torch_layers
from cloudhop.policies.mlp import Mlp
from cloudhop.policies.normalization import Statistics
from cloudhop.policies.onnx import OnnxModel
from cloudhop.policies.source import Source

_PPO = Path(__file__).with_name("ppo.safetensors")


class PolicyError(ValueError):
    """A policy could not be loaded, or gave something other than valid actions."""


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except (PolicyError, MemoryError):
        raise
    except Exception as error:
        kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
        raise PolicyError(f"policy {name!r}: {kind}{error}") from error


@dataclass(frozen=True)
class Options:
    """How observations reach a policy, and how its actions are chosen."""

    deterministic: bool = True
    frame_stack: int = 1
    transform: Callable[[NDArray[Any]], Any] | None = None
    statistics: Statistics | bool | None = None

    @staticmethod
    def checked(
        deterministic: Any, frame_stack: Any, transform: Any, vec_normalize: Any
    ) -> Options:
        if transform is not None and not callable(transform):
            raise TypeError(f"transform must be a function, not {transform!r}")
        return Options(
            _checks.flag("deterministic", deterministic),
            _checks.integer("frame_stack", frame_stack, 1, 1024),
            transform,
            normalization.frozen(vec_normalize),
        )


class Rows(Protocol):
    """What a policy may ask about the rows that it acts for."""

    def started(self) -> NDArray[np.bool_]: ...
    def noise(self) -> NDArray[np.uint64]: ...


class Agent:
    """Built-in policies read the plain observation, so they ignore all preprocessing."""

    def __init__(self, source: Source, game: _core.Game, options: Options) -> None:
        self.name, self._game = source.name, game
        self.is_built_in = source.built_in is not None
        self.options = Options(options.deterministic) if self.is_built_in else options
        with blamed_on(self.name):
            model = _built_in(source.name, game) if self.is_built_in else source.load()
            self._statistics = normalization.statistics_of(model, self.options.statistics)
            self._model = _as_mlp(model) or model
            if isinstance(self._model, Mlp) and self._model.sizes[-1] != game.action_count:
                raise ValueError(
                    f"it has {self._model.sizes[-1]} outputs for {game.action_count} actions"
                )
            if not (
                isinstance(model, _core.Player | OnnxModel)
                or callable(model)
                or hasattr(model, "predict")
            ):
                raise ValueError(f"it is a {type(model).__name__}, not a function or a model")
            if self.native is not None and isinstance(self._model, Mlp) and not game.has_pixels:
                _check_shape(self._model.sizes[:1], tuple(game.observation_shape))
        self.forget()

    @property
    def native(self) -> _core.Player | _core.Mlp | None:
        """The policy, if it can play with no Python between steps."""
        if isinstance(self._model, _core.Player):
            return self._model
        options = self.options
        plain = options.frame_stack == 1 and options.transform is None and not self._statistics
        if (
            isinstance(self._model, Mlp)
            and plain
            and (self.is_built_in or not self._game.has_pixels)
        ):
            return self._model._network
        return None

    @property
    def remembers(self) -> bool:
        return self._state is not None or self.options.frame_stack > 1

    def forget(self) -> None:
        self._state: Any = None
        self._stack: NDArray[Any] | None = None

    def act(self, observations: NDArray[Any], rows: Rows) -> Any:
        model, inputs = self._model, self._prepare(observations, rows)
        if isinstance(model, _core.Player):
            return model.act(inputs, rows.noise())
        if isinstance(model, Mlp):
            return self._choose(model.logits(inputs.reshape(len(inputs), -1)), len(inputs), rows)
        if isinstance(model, OnnxModel):
            _check_shape(model.input_shape, inputs.shape[1:])
            output = model.run(inputs)
            if output.dtype.kind == "f":
                return self._choose(output, len(inputs), rows)
            if not self.options.deterministic:
                raise ValueError("it gives actions and not logits, so it cannot be sampled")
            return output
        if hasattr(model, "predict"):
            actions, self._state = model.predict(
                inputs,
                state=self._state,
                episode_start=rows.started(),
                deterministic=self.options.deterministic,
            )
            return actions
        return model(inputs)

    def _choose(self, logits: NDArray[Any], count: int, rows: Rows) -> NDArray[np.int64]:
        if logits.shape != (wanted := (count, self._game.action_count)):
            raise ValueError(f"its logits must have shape {wanted}, not {logits.shape}")
        noise = None if self.options.deterministic else rows.noise()
        return _core.choose(logits.astype(np.float32, copy=False), noise)

    def _prepare(self, inputs: NDArray[Any], rows: Rows) -> NDArray[Any]:
        """In the order of training: a wrapper on each env, then those on the vector env."""
        if self.options.transform is not None:
            inputs = self.options.transform(inputs)
        statistics = self._statistics
        if statistics and statistics.mean.shape == inputs.shape[1:]:
            inputs, statistics = statistics.apply(inputs), None
        if self.options.frame_stack > 1:
            inputs = self._stacked(inputs, rows.started())
        if statistics:
            _check_shape(statistics.mean.shape, inputs.shape[1:])
            inputs = statistics.apply(inputs)
        return inputs

    def _stacked(self, newest: NDArray[Any], started: NDArray[np.bool_]) -> NDArray[Any]:
        """Oldest first along the last axis, with zeros before an episode's start."""
        width = newest.shape[-1]
        if self._stack is None:
            shape = (*newest.shape[:-1], width * self.options.frame_stack)
            self._stack = np.zeros(shape, newest.dtype)
        self._stack = np.concatenate([self._stack[..., width:], newest], axis=-1)
        self._stack[started, ..., :-width] = 0
        # A copy, in case the policy changes its input.
        return self._stack.copy()


def _check_shape(wanted: tuple[int | None, ...], given: tuple[int, ...]) -> None:
    if len(wanted) != len(given) or any(
        a not in (None, b) for a, b in zip(wanted, given, strict=True)
    ):
        raise ValueError(
            f"its input has shape {wanted}, but it is given {given}: see frame_stack and obs_type"
        )


def _built_in(name: str, game: _core.Game) -> _core.Player | Mlp:
    if name == "solver":
        raise ValueError("it plans a whole level and cannot act on observations: call solve()")
    if name != "ppo":
        return _core.Player(name, game)
    if game.map_count is not None:
        raise ValueError("ppo is for the endless game, and cannot play a map")
    return Mlp.load(_PPO)


def _as_mlp(model: Any) -> Mlp | None:
    """The same network, where it is one that runs faster as an `Mlp`."""
    torch, sb3 = sys.modules.get("torch"), sys.modules.get("stable_baselines3")
    if sb3 and type(model) in (sb3.PPO, sb3.A2C) and "predict" not in vars(model):
        # Any other policy plays through its own `predict`.
        with suppress(ValueError):
            return Mlp(*torch_layers.of_sb3_policy(model.policy))
    if torch and type(model) is torch.nn.Sequential:
        return Mlp.from_torch(model)
    return None
