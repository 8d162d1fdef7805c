"""Finds learning curves among files that no pattern describes, where their names leave no doubt."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from cloudhop.evaluation.patterns import COUNT, count_of

_NUMBER = re.compile(f"({COUNT})")
# What a number is, by the word beside it. Steps come before other measures of progress.
_PROGRESS = [
    re.compile(r"(?:global|env|time)?steps?|frames?"),
    re.compile(r"epochs?|iter(?:ation)?s?|updates?|gen(?:eration)?s?|episodes?|checkpoint|ckpt"),
]
_RUN = re.compile(r"seed|run|trial|s|r")
_SCORE = re.compile(r"rewards?|returns?|score|loss|height|mean|acc(?:uracy)?")
_MODEL = re.compile(r"|model|net(?:work)?|policy|agent|actor|weights|ppo|dqn")


class Series(NamedTuple):
    """Files whose names differ only in their numbers."""

    pattern: str
    """What the user could write for them."""
    steps: dict[str, float] | None
    """Each file's. None if they are in doubt."""


class _Column(NamedTuple):
    """A number that differs from file to file."""

    place: int
    counts: list[float]
    before: str
    after: str
    """The words on either side of it, within one name."""


def find_series(files: Sequence[str]) -> list[Series]:
    alike: dict[tuple[str, ...], list[list[str]]] = defaultdict(list)
    for file in files:
        pieces = _NUMBER.split(file)
        alike[tuple(pieces[::2])].append(pieces)
    return [_series(names) for names in alike.values() if len(names) > 1]


def _series(names: list[list[str]]) -> Series:
    """Each name is cut into text and numbers, which take turns."""
    pieces = [*names[0]]
    columns = [
        _column(names, place)
        for place in range(1, len(pieces), 2)
        if len({name[place] for name in names}) > 1
    ]
    step = _stated_step(columns)
    others = [column for column in columns if column is not step]
    certain = (
        step is not None
        and len(set(step.counts)) == len(names)
        and all(_SCORE.fullmatch(other.before) or _progress(other) is not None for other in others)
    )
    runs = [column for column in others if _RUN.fullmatch(column.before)]
    # For the suggestion alone, the last number that could be the step will do.
    step = step or next((column for column in reversed(others) if column not in runs), None)
    if not (certain or runs):
        runs = [column for column in others if column is not step]
    for column in columns:
        pieces[column.place] = (
            "{step}" if column is step else "{run}" if column in runs[:1] else "*"
        )
    steps = dict(zip(map("".join, names), step.counts, strict=True)) if certain and step else None
    return Series("".join(pieces), steps)


def _column(names: list[list[str]], place: int) -> _Column:
    before = re.search(r"([a-z]*)[-_=. ]*$", names[0][place - 1].lower())
    after = re.match(r"[-_ ]*([a-z]*)", names[0][place + 1].lower())
    assert before and after  # noqa: PT018
    # A word that has a number of its own does not describe this one.
    is_taken = place + 2 < len(names[0]) and not names[0][place + 1][after.end() :].strip("-_=")
    counts = [count_of(name[place]) for name in names]
    return _Column(place, counts, before[1], "" if is_taken else after[1])


def _progress(column: _Column) -> int | None:
    """Which measure of progress the name says that it is."""
    for rank, words in enumerate(_PROGRESS):
        if words.fullmatch(column.before) or words.fullmatch(column.after):
            return rank
    return None


def _stated_step(columns: list[_Column]) -> _Column | None:
    for rank in range(len(_PROGRESS)):
        if stated := [column for column in columns if _progress(column) == rank]:
            return stated[0] if len(stated) == 1 else None
    if len(columns) > 1 or _RUN.fullmatch(columns[0].before):
        return None
    # Checkpoints are saved at a fixed interval, which seeds, dates and sizes do not share.
    counts = columns[0].counts
    interval = math.gcd(*map(int, counts))
    least = 100 if _MODEL.fullmatch(columns[0].before) else 10_000
    return columns[0] if interval >= least and max(counts) >= 1000 else None
