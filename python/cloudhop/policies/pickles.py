"""Reads pickles without running the code that they name."""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Inert:
    """Takes the place of a class or function of a pickle, and only notes what it is given."""

    name = ""
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __call__(self, *arguments: Any) -> Inert:
        return self

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def extend(self, values: Any) -> None:
        pass


def load(data: bytes, may_import: Callable[[str], bool] = lambda _: False) -> Any:
    """All that is not from a module that it `may_import`, or is not there, comes out `Inert`."""

    class Reader(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            try:
                if may_import(module):
                    return super().find_class(module, name)
            except (ImportError, AttributeError):
                pass
            return type("Inert", (Inert,), {"name": f"{module}.{name}"})

    return Reader(io.BytesIO(data)).load()


def first_inert(value: Any) -> str | None:
    """The name of something in `value` that `load` could not make."""
    if isinstance(value, Inert) or (isinstance(value, type) and issubclass(value, Inert)):
        return value.name
    parts = value.values() if isinstance(value, dict) else value
    if isinstance(value, dict | list | tuple):
        return next(filter(None, map(first_inert, parts)), None)
    return None


def numbers(pickled: Any) -> NDArray[Any]:
    """The array of a NumPy array or scalar that was read as `Inert`, or of a plain number."""
    if not isinstance(pickled, Inert):
        return np.array(float(pickled))
    axes: list[Any] = []
    match pickled.name.rpartition(".")[2], pickled.arguments, pickled.state:
        case "_frombuffer", (data, dtype, shape, order, *axes), _:
            pass
        case "_reconstruct", _, (_, shape, dtype, is_fortran, data):
            order = "F" if is_fortran else "C"
        case "scalar", (dtype, data), _:
            shape, order = (), "C"
        case _:
            raise ValueError(f"{pickled.name} is not an array")
    # `frombuffer` refuses any type that holds objects.
    flat = np.frombuffer(data, np.dtype(dtype.arguments[0]).newbyteorder(dtype.state[1]))
    if order == "K":
        return flat.reshape(shape).transpose(*axes)
    return np.asarray(flat.reshape(shape, order=order))
