"""Live models and policies of Stable-Baselines3 and sb3-contrib."""

from __future__ import annotations

import copy
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop.policies import sb3_history, torch_layers
from cloudhop.policies.adapters.function import Predictor, UsersCode, as_array
from cloudhop.policies.adapters.native import NativeNetwork
from cloudhop.policies.description import Network, Policy, Rows
from cloudhop.policies.mlp import Mlp


def is_sb3(value: Any) -> bool:
    sb3 = sys.modules.get("stable_baselines3")
    return sb3 is not None and isinstance(
        value, sb3.common.base_class.BaseAlgorithm | sb3.common.policies.BasePolicy
    )


def describe(model: Any) -> Policy:
    if not hasattr(model, "get_env"):
        return Policy(
            network_of(model),
            lost_statistics="it is a bare policy, which does not show the wrappers of its model: "
            "give the model itself, or",
        )
    if _is_librarys(model, "predict"):
        network = network_of(model.policy, getattr(model, "exploration_rate", None))
    else:
        network = _OwnPredict(model, model.policy)
        network.input_shape = model.observation_space.shape
    return replace(sb3_history.of_model(model), network=network)


def network_of(policy: Any, exploration: float | None = None) -> Network:
    """With logits wherever they can be had, so that each episode is sampled by its own stream."""
    network: Network = Predictor(policy, policy)
    if _is_librarys(policy, "predict") and _is_librarys(policy, "_predict"):
        if hasattr(policy, "get_distribution"):
            network = _Actor(policy)
        elif hasattr(policy, "q_net") or hasattr(policy, "quantile_net"):
            exploration, network.takes_any_rows = exploration or 0.0, True
        if policy.device.type == "cpu":
            # Anything that an Mlp would not equal runs in torch.
            with suppress(ValueError):
                network = NativeNetwork(Mlp(*torch_layers.of_sb3_policy(policy)))
    network.input_shape, network.exploration = policy.observation_space.shape, exploration
    return network


def _is_librarys(value: Any, method: str) -> bool:
    """Whether the user has left a method as it was."""
    module = getattr(getattr(value, method), "__module__", None) or ""
    return module.startswith(("stable_baselines3.", "sb3_contrib."))


class _Actor(UsersCode):
    returns = "logits"

    def __init__(self, policy: Any) -> None:
        super().__init__(policy)
        self.has_memory = hasattr(policy, "lstm_actor")
        self.takes_any_rows = not self.has_memory
        self._states: Any = None

    def forget(self) -> None:
        self._states = None

    def __call__(self, inputs: NDArray[Any], rows: Rows, deterministic: bool) -> Any:
        policy, torch = self.module, sys.modules["torch"]
        tensor = torch.as_tensor(np.ascontiguousarray(inputs), device=policy.device)
        if not self.has_memory:
            return as_array(policy.get_distribution(tensor).distribution.logits)
        if self._states is None:
            layers, _, width = policy.lstm_hidden_state_shape
            self._states = (torch.zeros(layers, len(inputs), width, device=policy.device),) * 2
        starts = torch.tensor(rows.started(), dtype=torch.float32, device=policy.device)
        distribution, self._states = policy.get_distribution(tensor, self._states, starts)
        return as_array(distribution.distribution.logits)


class _OwnPredict(Predictor):
    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """A DQN explores with the generator of its action space."""
        space = self.model.action_space
        self.model.action_space = copy.deepcopy(space)
        self.model.action_space.seed(np.random.randint(2**31))  # noqa: NPY002
        try:
            with super().borrowed():
                yield
        finally:
            self.model.action_space = space
