"""The global random generators of Python, NumPy and PyTorch."""

# ruff: noqa: NPY002  (the legacy global generator is the one that policies draw from)

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np


def _gpus(torch: Any) -> range:
    return range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)


def reseed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)
        for gpu in _gpus(torch):
            torch.cuda.default_generators[gpu].manual_seed(seed)


def _unseed_torch() -> None:
    """If a policy was the first to import torch, the caller must not inherit its seed."""
    if torch := sys.modules.get("torch"):
        torch.default_generator.seed()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Makes a policy's own draws repeatable, and leaves the caller's generators as they were."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state(legacy=False))
        if torch := sys.modules.get("torch"):
            stack.enter_context(torch.random.fork_rng(_gpus(torch), device_type="cuda"))
        else:
            stack.callback(_unseed_torch)
        reseed(seed)
        yield
