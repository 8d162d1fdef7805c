"""`sweep`: one comparison for each cell of a grid."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from cloudhop import _checks
from cloudhop.evaluation.api import (
    MOST_EPISODES_IN_ALL,
    Evaluation,
    check_address,
    play_all,
    prepare,
)
from cloudhop.evaluation.comparison import Comparison
from cloudhop.evaluation.outputs import UnsavedResults
from cloudhop.evaluation.runner import Progress
from cloudhop.studies import sweep_folder
from cloudhop.studies.grid import Cell, cells_of, checked_axes, describe_cell
from cloudhop.studies.options import game_of, with_maps_read
from cloudhop.studies.sweep_result import Sweep

_Preparer = Callable[..., AbstractContextManager[Evaluation]]

# Enough to keep a cluster busy, and few enough for the open files that a process may have.
_CELLS_AT_ONCE = 128


class UnsavedSweep(OSError):
    """Every cell was played, but not all could be written. The figures are in `sweep`."""

    sweep: Sweep


def sweep(
    policies: Mapping[str, Any] | Sequence[Any],
    grid: Mapping[str, Iterable[Any]],
    episodes: int | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Sweep:
    """Compares the policies in every combination of the values in `grid`, on the same levels.

    The keys of `grid` are ``env_id`` and keywords of the environment. A cell whose rules are
    invalid is listed with its reason, and the others are played. All else is as in `compare`.
    """
    check_address(ray)
    axes, options = checked_axes(grid, options), with_maps_read(options)
    cells = cells_of(axes)
    reasons = _reasons(cells, options)
    folder = None if out is None else Path(out).expanduser()
    # A built-in that cannot play one cell, as the expert a map, may still play the others.
    options = dict(**options, keep_actions=False, refuse_built_ins=not options.get("keep_going"))
    preparers = {
        number: partial(prepare, policies, episodes, **options, **cells[number])
        for number, reason in enumerate(reasons)
        if reason is None
    }
    tally = _Tally(_checked_total(preparers.values()), progress)
    with sweep_folder.claimed(folder, axes, reasons) if folder else nullcontext():
        played, unsaved = _play(preparers, folder, ray, tally)
        found = Sweep(axes, [reason or played[number] for number, reason in enumerate(reasons)])
        try:
            if folder:
                sweep_folder.write_outputs(found, folder)
        except OSError as error:
            unsaved = unsaved or error
    if unsaved:
        failure = UnsavedSweep(str(unsaved))
        failure.sweep = found
        raise failure from unsaved
    return found


def _reasons(cells: list[Cell], options: dict[str, Any]) -> list[str | None]:
    """Why each cell is invalid, if it is. If all are, it is the call that is wrong."""
    errors: list[Exception | None] = []
    for cell in cells:
        try:
            game_of(options | cell)
        except (ValueError, TypeError) as error:
            errors.append(error.with_traceback(None))
        else:
            errors.append(None)
    if all(errors):
        kind = TypeError if isinstance(errors[0], TypeError) else ValueError
        raise kind(f"no cell of the grid is valid. At {describe_cell(cells[0])}: {errors[0]}")
    return [None if error is None else str(error) for error in errors]


def _checked_total(preparers: Collection[_Preparer]) -> int:
    """Counts the episodes. A mistake in any cell shows here, before any play or any folder."""
    sizes = []
    for preparer in preparers:
        with preparer() as evaluation:
            sizes.append(len(evaluation.runs) * len(evaluation.protocol.levels))
        most = len(preparers) * sizes[-1]
        _checks.integer("cells × policies × episodes", most, 1, MOST_EPISODES_IN_ALL)
    return sum(sizes)


def _play(
    preparers: Mapping[int, _Preparer], folder: Path | None, ray: str | None, tally: _Tally
) -> tuple[dict[int, Comparison], OSError | None]:
    """Each cell's comparison by its number, and why some could not be saved, if so."""
    numbers, played, unsaved = [*preparers], {}, None
    for start in range(0, len(numbers), _CELLS_AT_ONCE):
        with ExitStack() as stack:
            evaluations = {}
            for number in numbers[start : start + _CELLS_AT_ONCE]:
                out = folder and sweep_folder.cell_folder(folder, number)
                prepared = preparers[number](out=out, progress=partial(tally.update, number))
                evaluations[number] = stack.enter_context(prepared)
            play_all([*evaluations.values()], ray)
            for number, evaluation in evaluations.items():
                try:
                    played[number] = evaluation.finish()
                except UnsavedResults as error:
                    played[number], unsaved = error.comparison, error
    return played, unsaved


@dataclass
class _Tally:
    """Adds up the progress of all cells."""

    total: int
    progress: Progress | None
    done: int = 0
    done_by_cell: dict[int, int] = field(default_factory=dict)

    def update(self, cell: int, done: int, _total: int) -> None:
        self.done += done - self.done_by_cell.get(cell, 0)
        self.done_by_cell[cell] = done
        if self.progress:
            self.progress(self.done, self.total)
