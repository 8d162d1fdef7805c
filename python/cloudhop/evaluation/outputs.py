"""What a results folder holds for people and other programs: episodes, a summary and a report."""

from __future__ import annotations

import csv
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cloudhop._files import replacing
from cloudhop._optional import require
from cloudhop.evaluation.comparison import Comparison
from cloudhop.evaluation.report import report
from cloudhop.evaluation.store import Store

FORMATS = ("csv", "parquet")
_ROWS_AT_ONCE = 1 << 16


def as_json(comparison: Comparison) -> str:
    def finite(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """JSON has no NaN, which is the interval of a single episode."""
        return [
            {
                key: None if isinstance(value, float) and math.isnan(value) else value
                for key, value in row.items()
            }
            for row in rows
        ]

    document = comparison.protocol.to_json() | {
        "deterministic": comparison.deterministic,
        "policies": finite(comparison.summary()),
        "pairs": finite(comparison.pairs()),
        "failures": comparison.failures,
    }
    return json.dumps(document, indent=1)


def write_outputs(comparison: Comparison, store: Store, file_format: str) -> None:
    with replacing(store.folder / f"episodes.{file_format}") as partial:
        write = _write_csv if file_format == "csv" else _write_parquet
        write(
            comparison,
            partial,
            ["run", "level", "height", "steps", "outcome"] + ["regret"] * store.manifest["regret"],
        )
    for name, text in [
        ("summary.json", as_json(comparison)),
        ("report.html", report(comparison, store.manifest)),
    ]:
        with replacing(store.folder / name) as partial:
            partial.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")


def _pieces(comparison: Comparison, names: list[str]) -> Iterator[tuple[str, list[Any]]]:
    for policy, result in comparison.items():
        for first in range(0, len(result.episodes), _ROWS_AT_ONCE):
            rows = result.episodes[first : first + _ROWS_AT_ONCE]
            present = rows.dtype.names or ()
            yield (
                policy,
                [
                    rows[name] if name in present else np.zeros(len(rows), np.int32)
                    for name in names
                ],
            )


def _as_text(name: str) -> str:
    """A spreadsheet takes a cell that starts like a formula for one, unless a quote comes first."""
    risky = name[:1] in "\t\r\n" or name.lstrip()[:1] in "=+-@"
    return "'" + name if risky else name


def _write_csv(comparison: Comparison, path: Path, names: list[str]) -> None:
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        # Quoted, so that a semicolon or tab in a name starts no new cell in any locale.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["policy", *names])
        for policy, columns in _pieces(comparison, names):
            lists = [column.tolist() for column in columns]
            writer.writerows(zip([_as_text(policy)] * len(lists[0]), *lists, strict=True))


def _write_parquet(comparison: Comparison, path: Path, names: list[str]) -> None:
    arrow, parquet = require("pyarrow", "Parquet"), require("pyarrow.parquet", "Parquet")
    types = {"run": "int32", "height": "double", "outcome": "int8", "regret": "double"}
    schema = arrow.schema(
        [("policy", "string"), *((name, types.get(name, "int64")) for name in names)]
    )
    with parquet.ParquetWriter(path, schema) as writer:
        for policy, columns in _pieces(comparison, names):
            writer.write_table(
                arrow.table([arrow.repeat(policy, len(columns[0])), *columns], schema=schema)
            )
