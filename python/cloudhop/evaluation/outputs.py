"""What a results folder holds for people and other programs: episodes, a summary and a report."""

from __future__ import annotations

import csv
import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cloudhop._files import replacing
from cloudhop._optional import require
from cloudhop.evaluation.comparison import Comparison
from cloudhop.evaluation.record_commands import MAPS_FILE, RecordCommands
from cloudhop.evaluation.report import report
from cloudhop.evaluation.store import Store

FORMATS = ("csv", "parquet")
_ROWS_AT_ONCE = 1 << 16


class UnsavedResults(OSError):
    """Every episode was played, but not all could be written. The figures are in `comparison`."""

    def __init__(self, comparison: Comparison, error: OSError) -> None:
        super().__init__(f"the results could not all be saved: {error}")
        self.comparison, self._error = comparison, error

    def __reduce__(self) -> tuple[Any, ...]:
        return UnsavedResults, (self.comparison, self._error)


def json_text(document: Any) -> str:
    """JSON has neither NaN nor infinity, so they become null."""

    def finite(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: finite(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [*map(finite, value)]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return json.dumps(finite(document), indent=1)


def as_json(comparison: Comparison) -> str:
    figures = {
        "deterministic": comparison.deterministic,
        "policies": comparison.summary(),
        "pairs": comparison.pairs(),
        "curves": comparison._curve_points(),
        "failures": comparison.failures,
    }
    return json_text(comparison.protocol.to_json() | figures)


def write_outputs(comparison: Comparison, store: Store, file_format: str) -> None:
    """The small files come first, in case the episodes fill the disk."""
    folder, maps = store.folder, comparison.protocol.maps
    names = ["run", "level", "height", "steps", "outcome"]
    names += ["regret"] * store.manifest["regret"] + ["map"] * (maps is not None)
    commands = RecordCommands(comparison.protocol, store.manifest, folder)
    texts = {"summary.json": as_json(comparison), "report.html": report(comparison, commands)}
    try:
        for name, text in texts.items():
            with replacing(folder / name) as partial:
                partial.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")
        if maps is not None:
            maps.save(folder / MAPS_FILE)
        with replacing(folder / f"episodes.{file_format}") as partial:
            (_write_csv if file_format == "csv" else _write_parquet)(comparison, partial, names)
    except OSError as error:
        raise UnsavedResults(comparison, error) from error


def _pieces(
    comparison: Comparison, names: list[str], as_cell: Callable[[str], str] = str
) -> Iterator[list[Any]]:
    """Some rows at a time, as columns: the policy, and those of `names`."""
    maps = comparison.protocol.maps
    map_names = np.array([*map(as_cell, maps.names if maps else ())], object)
    for policy, result in comparison.items():
        for first in range(0, len(result.episodes), _ROWS_AT_ONCE):
            rows = result.episodes[first : first + _ROWS_AT_ONCE]
            columns = {"run": np.zeros(len(rows), np.int32)}
            columns |= {name: rows[name] for name in rows.dtype.names or ()}
            columns |= {"map": map_names[rows["level"]]} if maps else {}
            yield [np.full(len(rows), as_cell(policy), object), *(columns[name] for name in names)]


def spreadsheet_text(name: str) -> str:
    """A spreadsheet takes a cell that starts like a formula for one, unless a quote comes first."""
    risky = name[:1] in "\t\r\n" or name.lstrip()[:1] in "=+-@"
    return "'" + name if risky else name


def _write_csv(comparison: Comparison, path: Path, names: list[str]) -> None:
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        # Quoted, so that a semicolon or tab in a name starts no new cell in any locale.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["policy", *names])
        for columns in _pieces(comparison, names, spreadsheet_text):
            writer.writerows(zip(*(column.tolist() for column in columns), strict=True))


def _write_parquet(comparison: Comparison, path: Path, names: list[str]) -> None:
    arrow, parquet = require("pyarrow", "Parquet"), require("pyarrow.parquet", "Parquet")
    types = {"policy": "string", "run": "int32", "height": "double", "outcome": "int8"}
    types |= {"regret": "double", "map": "string"}
    schema = arrow.schema([(name, types.get(name, "int64")) for name in ["policy", *names]])
    with parquet.ParquetWriter(path, schema) as writer:
        for columns in _pieces(comparison, names):
            writer.write_table(arrow.table(columns, schema=schema))
