"""One adapter a format, each of which makes a `Policy`."""

from __future__ import annotations

import inspect
import sys
from pathlib import Path
from typing import Any

from cloudhop.policies.adapters import function, onnx, sb3_model, sb3_zip, torch_module
from cloudhop.policies.adapters.native import NativeNetwork
from cloudhop.policies.description import Policy
from cloudhop.policies.mlp import Mlp


def of_file(path: Path, name: str, others: tuple[Path, ...], num_threads: int) -> Policy:
    """`others` are the files beside it that belong to it."""
    suffix = path.suffix.lower()
    if suffix == ".safetensors":
        return Policy(NativeNetwork(Mlp.load(path)))
    if suffix == ".onnx":
        return Policy(onnx.Graph(path, num_threads))
    return sb3_zip.describe(path, name, next(iter(others), None))


def of_object(value: Any, memory: Any) -> Policy:
    owner: Any = value.__self__ if inspect.ismethod(value) else None
    if sb3_model.is_sb3(owner) and value == owner.predict:
        value = owner
    if _is_module(owner) and value in (owner.forward, owner.__call__):
        value = owner
    has_predict = hasattr(value, "predict") and (
        not callable(value) or sb3_model.is_sb3(value) or function.has_sb3_predict(value)
    )
    if memory is not None and (has_predict or isinstance(value, Mlp)):
        raise ValueError("memory is for a function or a torch module")
    if isinstance(value, Mlp):
        return Policy(NativeNetwork(value))
    if sb3_model.is_sb3(value):
        return sb3_model.describe(value)
    if has_predict:
        return Policy(function.Predictor(value, value if _is_module(value) else None))
    if _is_module(value):
        return Policy(torch_module.network_of(value, memory))
    return Policy(function.Function(value, memory, owner if _is_module(owner) else None))


def _is_module(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)
