"""One network that plays well, in the forms of other libraries."""

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from stable_baselines3 import DQN, PPO
from torch import nn

from helpers import shipped_network

NETWORK = shipped_network()


def layers(mean=0.0, spread=1.0, frames=1):
    """Its layers, for observations that were normalised so, and stacked."""
    (weights, biases), *rest = NETWORK.layers
    weights = np.hstack([np.zeros((len(biases), 48 * (frames - 1))), weights])
    mean = np.broadcast_to(mean, 48 * frames)
    return [(weights * spread, biases + weights @ mean), *rest]


def fill(module, values):
    linears = [part for part in module.modules() if isinstance(part, nn.Linear)]
    for linear, (weights, biases) in zip(linears, values, strict=True):
        linear.weight.data[:], linear.bias.data[:] = torch.tensor(weights), torch.tensor(biases)
    return module


def sequential(*between):
    parts = []
    for weights, _ in NETWORK.layers:
        parts += [nn.Linear(*weights.shape[::-1]), nn.ReLU(), *between]
    return fill(nn.Sequential(*parts[: -1 - len(between)]), NETWORK.layers)


def sb3_model(env, values=layers, algorithm=PPO, callback=None, **settings):
    """It learns for a moment, as a real model has, and then takes `values()` as its layers."""
    shape = {"net_arch": [*NETWORK.sizes[1:-1]], "activation_fn": nn.ReLU}
    brief = {"buffer_size": 100} if algorithm is DQN else {"n_steps": 64, "n_epochs": 1}
    settings = {"policy_kwargs": shape, "seed": 0, "device": "cpu"} | brief | settings
    model = algorithm("MlpPolicy", env, **settings).learn(64, callback)
    policy = model.policy
    if algorithm is DQN:
        fill(policy.q_net, values())
    else:
        fill(nn.Sequential(policy.mlp_extractor.policy_net, policy.action_net), values())
    return model


def moments(wrapper):
    return wrapper.obs_rms.mean, np.sqrt(wrapper.obs_rms.var + wrapper.epsilon)


def save_graph(path, last=None, **saving):
    nodes, weights, name = [], [], "observations"
    for number, (matrix, biases) in enumerate(NETWORK.layers):
        weights += [
            numpy_helper.from_array(matrix.T.copy(), f"w{number}"),
            numpy_helper.from_array(biases, f"b{number}"),
        ]
        nodes.append(helper.make_node("Gemm", [name, f"w{number}", f"b{number}"], [f"g{number}"]))
        name = f"g{number}"
        if kind := last if number == len(NETWORK.layers) - 1 else "Relu":
            nodes.append(helper.make_node(kind, [name], [name := f"a{number}"]))
    given = helper.make_tensor_value_info("observations", TensorProto.FLOAT, ["N", 48])
    made = helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "network", [given], [made], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    onnx.save(model, path, **saving)
    return path
