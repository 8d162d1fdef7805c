"""Loads policies from files and modules."""

import importlib
import importlib.util
import json
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

from cloudhop._optional import require
from cloudhop.policies.mlp import Mlp
from cloudhop.policies.onnx import OnnxModel

DATA_SUFFIXES = (".safetensors", ".onnx")
CODE_SUFFIXES = (".zip",)
"""Loading one of these runs code that it holds."""


def load_file(path: Path) -> Any:
    suffix = path.suffix.lower()
    if suffix == ".safetensors":
        return Mlp.load(path)
    return OnnxModel(path) if suffix == ".onnx" else _load_sb3(path)


def _load_sb3(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        saved = json.loads(archive.read("data"))
    if "_last_lstm_states" in saved or "n_quantiles" in saved:
        contrib = require("sb3_contrib", "this model", "sb3-contrib")
        algorithm = contrib.QRDQN if "n_quantiles" in saved else contrib.RecurrentPPO
    else:
        sb3 = require("stable_baselines3", "a .zip model", "stable-baselines3")
        algorithm = sb3.DQN if "exploration_rate" in saved else sb3.PPO
    # Only the policy is wanted: no replay buffer, and no reseeding of the caller's generators.
    unused = {"buffer_size": 1, "seed": None, "verbose": 0}
    with path.open("rb") as file:
        return algorithm.load(file, device="cpu", custom_objects=unused)


@contextmanager
def _searching_here() -> Iterator[None]:
    """A command, unlike ``python -m``, does not have the working folder on its path."""
    here = str(Path.cwd())
    sys.path.append(here)
    try:
        yield
    finally:
        sys.path.reverse()
        sys.path.remove(here)
        sys.path.reverse()


def module_file(module: str) -> Path | None:
    """Raises if there is no such module."""
    if module in sys.modules:
        origin = getattr(sys.modules[module], "__file__", None)
    else:
        with _searching_here():
            spec = importlib.util.find_spec(module)
        if spec is None:
            raise ModuleNotFoundError(f"there is no module {module!r}")
        origin = spec.origin
    return Path(origin) if origin and Path(origin).is_file() else None


def load_attribute(module: str, name: str) -> Any:
    with _searching_here():
        return reduce(getattr, name.split("."), importlib.import_module(module))
