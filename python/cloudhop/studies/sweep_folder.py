"""A sweep's folder: what the grid is, a results folder for each cell, a summary and a report."""

from __future__ import annotations

import csv
import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cloudhop import _core
from cloudhop._files import remove_leftovers, replacing
from cloudhop.evaluation.outputs import json_text, spreadsheet_text
from cloudhop.evaluation.store import load_results, locked
from cloudhop.studies.grid import Axes, as_plain, as_text
from cloudhop.studies.sweep_report import report
from cloudhop.studies.sweep_result import Sweep

_FORMAT_VERSION = 1
_GRID = "sweep.json"
_OUTPUTS = ("cells", "summary.json", "summary.csv", "report.html")


def cell_folder(folder: Path, number: int) -> Path:
    return folder / "cells" / str(number)


@contextmanager
def claimed(folder: Path, axes: Axes, reasons: list[str | None]) -> Iterator[None]:
    """Starts a folder for this grid, or refuses another's. Each cell's manifest checks the rest.

    `reasons` says for each cell why it is invalid, if it is.
    """
    grid = {"format_version": _FORMAT_VERSION, "axes": as_plain(axes), "invalid": reasons}
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        _start_or_resume(folder, grid)
        yield


def _start_or_resume(folder: Path, grid: dict[str, Any]) -> None:
    is_resumed = (folder / _GRID).exists()
    for name in ("manifest.json", *(() if is_resumed else _OUTPUTS)):
        if (folder / name).exists():
            raise FileExistsError(
                f"{folder} holds a {name} that is not this sweep's: choose another folder"
            )
    if not is_resumed:
        _write(folder / _GRID, json.dumps(grid, indent=1))
    # As text, since the order of the axes numbers the cells.
    elif json.dumps(_read_grid(folder)) != json.dumps(grid):
        raise FileExistsError(f"{folder} holds a sweep of another grid: choose another folder")


def _read_grid(folder: Path) -> dict[str, Any]:
    path = folder / _GRID
    try:
        grid: dict[str, Any] = json.loads(path.read_bytes())
        version = grid["format_version"]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged: {error!r}") from None
    if version != _FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this release reads "
            f"{_FORMAT_VERSION}: upgrade"
        )
    return grid


def load_sweep(folder: str | os.PathLike[str]) -> Sweep:
    """Reads the folder of a finished sweep. It loads no policy and runs no code."""
    folder = Path(folder).expanduser()
    grid = _read_grid(folder)
    cells = [cell_folder(folder, number) for number in range(len(grid["invalid"]))]
    pairs = [*zip(grid["invalid"], cells, strict=True)]
    if not all(reason or cell.exists() for reason, cell in pairs):
        raise FileNotFoundError(f"{folder} is not finished: the same call goes on with it")
    return Sweep(grid["axes"], [reason or load_results(cell) for reason, cell in pairs])


def as_json(sweep: Sweep) -> str:
    document = {
        "cloudhop_version": _core.VERSION,
        "axes": sweep.axes,
        "rows": sweep.summary(),
        "invalid": [skipped._asdict() for skipped in sweep.invalid],
        "failures": [skipped._asdict() for skipped in sweep.failures],
    }
    return json_text(as_plain(document))


def write_outputs(sweep: Sweep, folder: Path) -> None:
    _write(folder / "summary.json", as_json(sweep))
    _write(folder / "summary.csv", _as_csv(sweep.summary()))
    _write(folder / "report.html", report(sweep))


def _as_csv(rows: list[dict[str, Any]]) -> str:
    def field(value: Any) -> Any:
        is_number = isinstance(value, int | float | None)
        return value if is_number else spreadsheet_text(as_text(value))

    names, text = [*{name: None for row in rows for name in row}], io.StringIO()
    # Quoted, so that a semicolon or tab in a name starts no new cell in any locale.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(map(field, names))
    writer.writerows([field(row.get(name)) for name in names] for row in rows)
    return text.getvalue().removesuffix("\n")


def _write(path: Path, text: str) -> None:
    remove_leftovers(path)
    with replacing(path) as partial:
        partial.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")
