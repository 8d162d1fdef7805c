"""Checks of arguments, with errors that name them."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop import _core


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def integer(name: str, value: Any, low: int = 0, high: int = 2**64 - 1) -> int:
    if isinstance(value, bool | np.bool_) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    number = operator.index(value)
    if not low <= number <= high:
        raise ValueError(f"{name} must be from {low:,} to {high:,}, not {number:,}")
    return number


def integers(name: str, values: Any, high: int = _core.MAX_LEVEL) -> NDArray[np.uint64]:
    """A sequence of integers from 0 to `high`, as an array of its own."""
    if isinstance(values, range) and values:
        for end in (values[0], values[-1]):
            integer(name, end, high=high)
        step = values.step if len(values) > 1 else 0
        return (values[0] + step * np.arange(len(values))).astype(np.uint64)
    array = np.asarray(values)
    if array.ndim != 1:
        raise ValueError(f"{name} must be a flat sequence of integers, not of shape {array.shape}")
    if array.dtype.kind not in "iu":
        # NumPy also turns to floats or objects for integers that share no type.
        return np.array([integer(name, value, high=high) for value in values], np.uint64)
    if array.size:
        integer(name, array.min(), high=high)
        integer(name, array.max(), high=high)
    return array.astype(np.uint64)


def choice(name: str, value: Any, choices: Sequence[str | None]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def thread_count(num_threads: object) -> int:
    if num_threads is None:
        return _core.usable_cores()
    return integer("num_threads", num_threads, 1, _core.MAX_THREADS)
