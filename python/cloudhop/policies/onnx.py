"""An exported network, run by ONNX Runtime."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop._optional import require

_TYPES = {"float": np.float32, "double": np.float64, "float16": np.float16, "uint8": np.uint8}


class OnnxModel:
    """One input. The first output holds actions, or for each action a logit or a probability."""

    def __init__(self, path: Path) -> None:
        runtime = require("onnxruntime", "an .onnx model")
        options = runtime.SessionOptions()
        options.log_severity_level = 4
        self._session = runtime.InferenceSession(path, options, ["CPUExecutionProvider"])
        inputs = self._session.get_inputs()
        if len(inputs) != 1:
            raise ValueError(f"it has {len(inputs)} inputs, and only the observation can be given")
        self._input = inputs[0]
        self._output = self._session.get_outputs()[0].name
        self.input_shape = tuple(
            side if isinstance(side, int) else None for side in self._input.shape[1:]
        )

    def run(self, observations: NDArray[Any]) -> NDArray[Any]:
        """Actions as integers, or logits as floats."""
        dtype = _TYPES.get(self._input.type.removeprefix("tensor(").rstrip(")"), np.float32)
        inputs = observations.astype(dtype, copy=False)
        fixed = self._input.shape[0]
        if isinstance(fixed, int):
            padded = np.resize(inputs, (-(-len(inputs) // fixed), fixed, *inputs.shape[1:]))
            output = np.concatenate([self._run(batch) for batch in padded])[: len(inputs)]
        else:
            output = self._run(inputs)
        if output.dtype.kind != "f":
            return output[:, 0] if output.shape[1:] == (1,) else output
        if (output >= 0).all() and np.allclose(output.sum(-1), 1.0, atol=1e-3):
            with np.errstate(divide="ignore"):
                return np.asarray(np.log(output))
        return output

    def _run(self, inputs: NDArray[Any]) -> NDArray[Any]:
        return np.atleast_1d(self._session.run([self._output], {self._input.name: inputs})[0])
