"""An exported network, run by ONNX Runtime."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop._optional import require
from cloudhop.policies.description import Network, Rows

_RANDOM = ("Random", "Multinomial", "Bernoulli")
_KEEP_VALUES = {"Cast", "DequantizeLinear", "Flatten", "Identity", "Reshape", "Squeeze"}


class Graph(Network):
    """One input. The first output holds actions, or for each action a logit or a probability."""

    def __init__(self, path: Path, num_threads: int) -> None:
        runtime, onnx = require("onnxruntime", "an .onnx model"), require("onnx", "an .onnx model")
        options = runtime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = num_threads
        self._session = runtime.InferenceSession(path, options, ["CPUExecutionProvider"])
        inputs = self._session.get_inputs()
        if len(inputs) != 1:
            raise ValueError(f"it has {len(inputs)} inputs, and only the observation can be given")
        self._input, self._output = inputs[0], self._session.get_outputs()[0].name
        self._batch, *sides = (side if isinstance(side, int) else None for side in inputs[0].shape)
        self.input_shape, self.takes_any_rows = tuple(sides), True
        element = self._input.type.removeprefix("tensor(").rstrip(")").upper()
        self._dtype = onnx.helper.tensor_dtype_to_np_dtype(getattr(onnx.TensorProto, element))

        model = onnx.load(path, load_external_data=False)
        makers = {name: node for node in model.graph.node for name in node.output}
        if drawing := _drawing_node(model, makers, self._output):
            raise ValueError(
                f"its graph draws random numbers ({drawing}), which no seed of ours reaches: "
                "export its logits, or for an SB3 policy its call with deterministic=True"
            )
        self.returns = _ending_of(makers, self._output)

    def __call__(self, inputs: NDArray[Any], rows: Rows, deterministic: bool) -> Any:
        inputs = np.ascontiguousarray(inputs, self._dtype)
        if self._batch is None:
            output = self._run(inputs)
        else:
            batches = -(-len(inputs) // self._batch)
            padded = np.resize(inputs, (batches, self._batch, *inputs.shape[1:]))
            output = np.concatenate([self._run(batch) for batch in padded])[: len(inputs)]
        if output.dtype.kind == "f":
            return output
        if not deterministic:
            raise ValueError("it gives integers and not logits, so it cannot be sampled")
        return output[:, 0] if output.shape[1:] == (1,) else output

    def _run(self, inputs: NDArray[Any]) -> NDArray[Any]:
        return np.atleast_1d(self._session.run([self._output], {self._input.name: inputs})[0])


def _ending_of(makers: dict[str, Any], output: str) -> str | None:
    """``"probabilities"`` after a softmax, however coarsely they were then rounded."""
    node = makers.get(output)
    while node is not None and node.op_type in _KEEP_VALUES | {"QuantizeLinear"}:
        node = makers.get(node.input[0])
    is_softmax = node is not None and node.op_type in ("Softmax", "QLinearSoftmax")
    return "probabilities" if is_softmax else None


def _with_inner(nodes: Any) -> Iterator[Any]:
    """Nodes, with those in their branches and loops."""
    for node in nodes:
        yield node
        for attribute in node.attribute:
            for graph in (attribute.g, *attribute.graphs):
                yield from _with_inner(graph.node)


def _drawing_node(model: Any, makers: dict[str, Any], output: str) -> str | None:
    """The kind of a node that draws random numbers on which `output` depends."""
    onnx = require("onnx", "an .onnx model")
    functions = {function.name: function.node for function in model.functions}
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    constants |= {
        name: node.attribute[0].t for name, node in makers.items() if node.op_type == "Constant"
    }

    def is_training_dropout(node: Any) -> bool:
        if node.op_type != "Dropout" or not any(node.input[2:]):
            return False
        mode = constants.get(node.input[2])
        return mode is None or bool(onnx.numpy_helper.to_array(mode))

    waiting, seen = [makers[output]] if output in makers else [], {output}
    while waiting:
        for node in _with_inner([waiting.pop()]):
            if node.op_type.startswith(_RANDOM) or is_training_dropout(node):
                return str(node.op_type)
            waiting += functions.pop(node.op_type, [])
            waiting += [makers[name] for name in (set(node.input) - seen) & makers.keys()]
            seen.update(node.input)
    return None


def external_files(path: Path) -> list[Path]:
    """The files in which a graph keeps its weights."""
    try:
        graph = require("onnx", "an .onnx model").load(path, load_external_data=False).graph
    except Exception:
        # Loading the policy reports it, and then `keep_going` can go on to the next.
        return []
    attributes = [attribute for node in _with_inner(graph.node) for attribute in node.attribute]
    tensors = [*graph.initializer]
    for attribute in attributes:
        tensors += [attribute.t, *attribute.g.initializer]
    entries = (entry for tensor in tensors for entry in tensor.external_data)
    locations = sorted({Path(entry.value) for entry in entries if entry.key == "location"})
    # ONNX Runtime refuses a location outside the graph's folder, so none is read or sent here.
    return [path.parent / part for part in locations if not part.anchor and ".." not in part.parts]
