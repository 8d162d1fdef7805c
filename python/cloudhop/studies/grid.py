"""The cells of a sweep: every combination of the values on its axes."""

from __future__ import annotations

import itertools
import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np

from cloudhop import _checks
from cloudhop.maps import Suite
from cloudhop.studies.options import EVALUATION_OPTIONS

Axes = dict[str, list[Any]]
Cell = dict[str, Any]
"""A value from each axis."""

MOST_CELLS = 10_000
_OPTIONS_OF_THE_GAME = {"env_id", "frame_stack", "channels_first"}


def checked_axes(grid: object, options: dict[str, Any]) -> Axes:
    if not isinstance(grid, Mapping):
        raise TypeError(
            f"the grid must be a dict such as {{'gravity': [1200, 1500]}}, not {grid!r}"
        )
    if not grid:
        raise ValueError("the grid needs an axis, as in {'gravity': [1200, 1500]}")
    for name in grid:
        if not isinstance(name, str) or name in EVALUATION_OPTIONS - _OPTIONS_OF_THE_GAME:
            raise ValueError(
                f"{name!r} cannot be an axis: those are env_id and the game's keywords"
            )
        if name in options:
            raise TypeError(f"{name} is given both as an axis and as a keyword")
    axes = {name: _values(name, values) for name, values in grid.items()}
    _checks.integer("the number of cells", math.prod(map(len, axes.values())), 1, MOST_CELLS)
    return axes


def _values(name: str, given: object) -> list[Any]:
    # A set is refused because its order, and so a folder's, would change from run to run.
    if isinstance(given, str | bytes | Mapping | Set) or not isinstance(given, Iterable):
        raise TypeError(f"the axis {name} must be a list of values, not {given!r}")
    values = [
        [*value] if isinstance(value, Iterator) else _without_numpy(value)
        for value in itertools.islice(given, MOST_CELLS + 1)
    ]
    _checks.integer(f"the number of values of {name}", len(values), 1, MOST_CELLS)
    seen = set()
    for text in map(as_text, values):
        if text in seen:
            raise ValueError(f"the axis {name} has {text} twice")
        seen.add(text)
    return values


def _without_numpy(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def cells_of(axes: Axes) -> list[Cell]:
    """The last axis changes fastest."""
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def as_plain(value: Any) -> Any:
    """The value as JSON would give it back."""

    def convert(other: Any) -> Any:
        if isinstance(other, Suite):
            return other.given or dict(zip(other.names, other.texts, strict=True))
        if isinstance(other, np.generic | np.ndarray):
            return other.tolist()
        return os.fspath(other) if isinstance(other, os.PathLike) else repr(other)

    return json.loads(json.dumps(value, default=convert))


def as_text(value: Any) -> str:
    plain = as_plain(value)
    return plain if isinstance(plain, str) else str(plain)


def as_label(value: Any) -> str:
    """Short enough for a table or a chart."""
    text = f"{value:.10g}" if isinstance(value, float) else as_text(value)
    return text if len(text) <= 40 else f"{text[:19]}…{text[-20:]}"


def describe_cell(cell: Cell) -> str:
    return ", ".join(f"{name}={as_label(value)}" for name, value in cell.items())
