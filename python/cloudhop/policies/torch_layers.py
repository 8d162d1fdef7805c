"""Reads the layers of PyTorch networks, and refuses any that an `Mlp` would not equal."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cloudhop._optional import require
from cloudhop.policies import sb3_history

Layers = tuple[list[tuple[Any, Any]], str]


def _leaves(module: Any, nn: Any) -> Iterator[Any]:
    if module._forward_hooks or module._forward_pre_hooks or "forward" in vars(module):
        raise ValueError(f"{type(module).__name__} has hooks, which an Mlp cannot run")
    if type(module) is nn.Sequential:
        for child in module:
            yield from _leaves(child, nn)
    elif type(module) not in (nn.Identity, nn.Flatten):
        yield module


def of_sequential(sequential: Any) -> Layers:
    nn = require("torch", "reading a PyTorch network").nn
    if not isinstance(sequential, nn.Module):
        raise TypeError(f"expected a torch.nn.Sequential, not {type(sequential).__name__}")
    modules = list(_leaves(sequential, nn))
    linears, between = modules[::2], {type(module) for module in modules[1::2]}
    if (
        len(modules) % 2 == 0
        or any(type(module) is not nn.Linear for module in linears)
        or not (between <= {nn.Tanh} or between <= {nn.ReLU})
    ):
        found = ", ".join(type(module).__name__ for module in modules)
        raise ValueError(f"an Mlp is Linear layers with all Tanh or all ReLU between, not: {found}")
    layers = [
        (layer.weight, np.zeros(layer.out_features) if layer.bias is None else layer.bias)
        for layer in linears
    ]
    return layers, "relu" if nn.ReLU in between else "tanh"


def of_sb3(model: Any) -> Layers:
    if hasattr(model, "get_env"):
        history = sb3_history.of_model(model)
        if history.shown.statistics or history.lost_statistics:
            raise ValueError(
                "an Mlp cannot hold the statistics of VecNormalize or NormalizeObservation, which "
                "it may need: evaluate the model itself, or give model.policy for the bare network"
            )
    return of_sb3_policy(getattr(model, "policy", model))


def of_sb3_policy(policy: Any) -> Layers:
    sb3 = require("stable_baselines3", "reading an SB3 model", "stable-baselines3")
    if type(policy) is sb3.common.policies.ActorCriticPolicy:
        extractor = policy.pi_features_extractor
        parts = [policy.mlp_extractor.policy_net, policy.action_net]
    elif type(policy) is sb3.dqn.MlpPolicy:
        extractor, parts = policy.q_net.features_extractor, [policy.q_net.q_net]
    else:
        raise ValueError(f"{type(policy).__name__} is not a plain MlpPolicy")
    flat = len(policy.observation_space.shape or ()) == 1 and policy.action_space.shape == ()
    if type(extractor) is not sb3.common.torch_layers.FlattenExtractor or not flat:
        raise ValueError("the policy has its own feature extractor, or spaces that are not flat")
    return of_sequential(require("torch", "reading an SB3 model").nn.Sequential(*parts))
