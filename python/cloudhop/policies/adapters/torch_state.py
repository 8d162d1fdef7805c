"""Uses a torch module, and leaves it as it was found."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


@contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """In eval mode, without gradients."""
    modes = [(part, getattr(part, "training", False)) for part in module.modules()]
    changes = any(training for _, training in modes)
    try:
        if changes:
            _train(module, False)
        with sys.modules["torch"].no_grad():
            yield
    finally:
        if changes:
            _train(module, modes[0][1])
            for part, training in modes:
                part.training = training


def _train(module: Any, training: bool) -> None:
    # An exported program has its mode built in.
    with suppress(NotImplementedError):
        module.train(training)


@contextmanager
def restored(module: Any) -> Iterator[None]:
    """Puts back the tensors in which it keeps a memory, so that its training can go on."""
    torch = sys.modules["torch"]

    def tensors_in(value: Any) -> list[Any]:
        parts = value if isinstance(value, tuple | list) else [value]
        return [part for part in parts if isinstance(part, torch.Tensor)]

    saved = [(part, dict(vars(part)), dict(part._buffers.items())) for part in module.modules()]
    contents = [
        (tensor, tensor.detach().clone())
        for _, attributes, buffers in saved
        for value in (*attributes.values(), *buffers.values())
        for tensor in tensors_in(value)
    ]
    try:
        yield
    finally:
        for part, attributes, buffers in saved:
            now = vars(part)
            if any(
                now.get(name) is not attributes.get(name)
                and (tensors_in(now.get(name)) or tensors_in(attributes.get(name)))
                for name in now | attributes
            ):
                # All of them, since others may describe the memory, such as by its size.
                now.clear()
                now.update(attributes)
            for name, buffer in buffers.items():
                if part._buffers[name] is not buffer:
                    part._buffers[name] = buffer
        for tensor, before in contents:
            if tensor.layout is torch.strided and not torch.equal(tensor, before):
                tensor.data.copy_(before)
