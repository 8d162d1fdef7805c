"""Any ``torch.nn.Module``."""

from __future__ import annotations

import inspect
import itertools
import sys
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop.policies.adapters.function import Function, parameters_of
from cloudhop.policies.adapters.native import NativeNetwork
from cloudhop.policies.description import Network, Rows
from cloudhop.policies.mlp import Mlp


def network_of(module: Any, memory: Any) -> Network:
    network = Module(module, memory)
    if memory is None and network.is_float32_on_cpu:
        # Anything that an Mlp would not equal runs in torch.
        with suppress(ValueError):
            return NativeNetwork(Mlp.from_torch(module))
    return network


class Module(Function):
    def __init__(self, module: Any, memory: Any) -> None:
        torch = sys.modules["torch"]
        eager = getattr(module, "_orig_mod", module)
        if schema := getattr(eager.forward, "schema", None):
            kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
            names = [argument.name for argument in schema.arguments[1:]]
            parameters: Any = {name: inspect.Parameter(name, kind) for name in names}
        else:
            parameters = parameters_of(eager.forward)
        super().__init__(module, memory, module, parameters)
        self._asks |= {"deterministic"} & parameters.keys()
        tensors = [*itertools.chain(module.parameters(), module.buffers())]
        floats = (tensor.dtype for tensor in tensors if tensor.is_floating_point())
        self._device = tensors[0].device if tensors else torch.device("cpu")
        self._dtype = next(floats, torch.float32)
        self.is_float32_on_cpu = self._device.type == "cpu" and self._dtype is torch.float32
        # Compiled code would be compiled again for each number of rows.
        is_compiled = eager is not module or schema or isinstance(module, torch.fx.GraphModule)
        self.takes_any_rows = not (self.has_memory or is_compiled)
        self._wants_floats: bool | None = None
        self._is_plain = self.is_float32_on_cpu and not (self.has_memory or self._asks)
        self._tensor, self._from_numpy = torch.Tensor, torch.from_numpy

    def __call__(self, inputs: NDArray[Any], rows: Rows, deterministic: bool) -> Any:
        if self._is_plain and inputs.dtype == np.float32 and inputs.flags.c_contiguous:
            # A small network takes only microseconds, so the common case has a short way.
            output = self.module(self._from_numpy(inputs))
            if type(output) is self._tensor and output.dtype is self._dtype and output.is_cpu:
                return output.numpy(force=output.requires_grad)
            output = self.first_of(output)
        else:
            output = super().__call__(inputs, rows, deterministic)
        # As `multinomial` and `argmax(keepdim=True)` give actions.
        return output[:, 0] if output.shape[1:] == (1,) and output.dtype.kind == "i" else output

    def call(self, inputs: NDArray[Any], more: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        tensor = self.convert(inputs)
        if inputs.dtype.kind == "f" or self._wants_floats is False:
            return self.module(tensor, *more, **keywords)
        if self._wants_floats is None:
            # Pixels go in as the environment gives them, unless the module cannot take bytes.
            with suppress(RuntimeError):
                output = self.module(tensor, *more, **keywords)
                self._wants_floats = False
                return output
            self._wants_floats = True
        return self.module(tensor.to(self._dtype), *more, **keywords)

    def convert(self, array: Any) -> Any:
        tensor = self._from_numpy(np.ascontiguousarray(array))
        if self.is_float32_on_cpu and array.dtype == np.float32:
            return tensor
        return tensor.to(self._device, self._dtype if array.dtype.kind == "f" else None)
