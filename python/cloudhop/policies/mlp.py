"""A network that runs inside the native rollout loop."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cloudhop import _checks, _core
from cloudhop._files import replacing
from cloudhop.policies import torch_layers

Floats = NDArray[np.float32]


class Mlp:
    """Dense layers with `activation` (``"tanh"`` or ``"relu"``) after all but the last.

    Each layer is ``(weights, biases)``, with weights of shape (outputs, inputs) as in PyTorch.
    The parameters are copied, as 32-bit floats.
    """

    def __init__(
        self, layers: Iterable[tuple[ArrayLike, ArrayLike]], activation: str = "tanh"
    ) -> None:
        sizes: list[int] = []
        parts = [np.empty(0, np.float32)]
        for number, (raw_weights, raw_biases) in enumerate(layers):
            weights, biases = _floats(raw_weights), _floats(raw_biases)
            if weights.ndim != 2 or biases.shape != weights.shape[:1]:
                raise ValueError(
                    f"layer {number} needs weights of shape (outputs, inputs) and biases of shape "
                    f"(outputs,), not {weights.shape} and {biases.shape}"
                )
            outputs, inputs = weights.shape
            if sizes and inputs != sizes[-1]:
                raise ValueError(f"layer {number} takes {inputs} inputs, but is given {sizes[-1]}")
            sizes += [outputs] if sizes else [inputs, outputs]
            parts += [weights.ravel(), biases]
        self._network = _core.Mlp(np.concatenate(parts), sizes, activation)

    @classmethod
    def _of(cls, network: _core.Mlp) -> Mlp:
        mlp = cls.__new__(cls)
        mlp._network = network
        return mlp

    @classmethod
    def from_flat(cls, flat: ArrayLike, sizes: Sequence[int], activation: str = "tanh") -> Mlp:
        """From one vector: each layer's weights, row by row, and then its biases.

        That is the order of PyTorch's ``parameters_to_vector``. `sizes` starts with the input's.
        """
        vector = _floats(flat)
        if vector.ndim != 1:
            raise ValueError(f"flat must be one vector, not of shape {vector.shape}")
        return cls._of(_core.Mlp(vector, _checks.integers("sizes", sizes).tolist(), activation))

    @classmethod
    def from_torch(cls, sequential: Any) -> Mlp:
        """From a ``torch.nn.Sequential`` of ``Linear`` layers with ``Tanh`` or ``ReLU`` between."""
        return cls(*torch_layers.of_sequential(sequential))

    @classmethod
    def from_sb3(cls, model: Any) -> Mlp:
        """From the actor or Q-network of a Stable-Baselines3 ``MlpPolicy``, or of its model."""
        return cls(*torch_layers.of_sb3(model))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Mlp:
        """Reads what `save` wrote. The file holds no code."""
        try:
            return _from_bytes(Path(path).read_bytes())
        except ValueError as error:
            raise ValueError(f"cannot load {path}: {error}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a safetensors file, atomically."""
        with replacing(Path(path)) as partial:
            partial.write_bytes(self._network.to_bytes())

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(self._network.sizes)

    @property
    def activation(self) -> str:
        return self._network.activation

    @property
    def flat(self) -> Floats:
        """A copy of the parameters, as `from_flat` takes them."""
        return self._network.flat()

    @property
    def layers(self) -> list[tuple[Floats, Floats]]:
        """A copy of the parameters, as the constructor takes them."""
        rest, layers = self.flat, []
        for inputs, outputs in itertools.pairwise(self.sizes):
            weights, biases, rest = np.split(rest, [inputs * outputs, (inputs + 1) * outputs])
            layers.append((weights.reshape(outputs, inputs), biases))
        return layers

    def logits(self, observations: ArrayLike) -> Floats:
        """The scores of one observation, or of each along the last axis."""
        inputs = _floats(observations)
        scores = self._network.logits(inputs.reshape(-1, inputs.shape[-1]))
        return scores.reshape(*inputs.shape[:-1], scores.shape[1])

    def __call__(self, observations: ArrayLike) -> Any:
        """The action with the highest score."""
        return self.logits(observations).argmax(-1)

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (self._network.to_bytes(),)

    def __repr__(self) -> str:
        return f"Mlp({'-'.join(map(str, self.sizes))}, {self.activation})"


def _from_bytes(contents: bytes) -> Mlp:
    return Mlp._of(_core.Mlp.from_bytes(contents))


def _floats(values: Any) -> Floats:
    if hasattr(values, "detach"):
        values = values.detach().cpu().float().numpy()
    return np.ascontiguousarray(values, np.float32)
