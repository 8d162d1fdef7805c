"""Paths with fields in them, such as ``runs/{name}/seed{run}/step{step}.pt``."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

COUNT = r"(?:\d{1,3}(?:_\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:[eE]\+?\d{1,2}(?!\d)|[kKmMB](?![A-Za-z]))?"
"""A number of steps: ``500000``, ``500_000``, ``5e5``, ``500k`` or ``0.5M``."""

FIELD = re.compile(r"\{(\w*)\}")
_FIELDS = ("name", "run", "step")
_PARTS = re.compile(r"(\{\w*\}|\*\*/|\*+|\?)")
_WHOLE_COUNT = re.compile(rf"(?<!\d){COUNT}")
_FACTORS = {"k": 10**3, "m": 10**6, "b": 10**9}

Fields = dict[str, str]


def count_of(text: str) -> float:
    """An int, wherever the count is whole."""
    factor = _FACTORS.get(text[-1].lower())
    count = Decimal(text[:-1]) * factor if factor else Decimal(text)
    return int(count) if count == int(count) else float(count)


class Pattern:
    """``*``, ``?`` and ``**/`` are a glob's. All else outside the fields stands for itself."""

    def __init__(self, text: str) -> None:
        for field in set(FIELD.findall(text)) - set(_FIELDS):
            raise ValueError(
                f"{text} has the field {{{field}}}, and a pattern's are {{name}}, {{run}} and "
                "{step}: write * for any other part"
            )
        self._text = text
        self._parts = [part for part in _PARTS.split(Path(text).expanduser().as_posix()) if part]

    def matches(self) -> dict[str, Fields]:
        """Each path that fits, with the text of its fields."""
        wildcards = "".join(
            "?*" if FIELD.fullmatch(part) else part if _PARTS.fullmatch(part) else glob.escape(part)
            for part in self._parts
        )
        # Two stars in a row would match folders too.
        paths = glob.glob(re.sub(r"(?<=[^/])\*\*+", "*", wildcards), recursive=True)  # noqa: PTH207
        found = {path: self._fields(Path(path).as_posix()) for path in paths}
        return {path: fields for path, fields in found.items() if fields is not None}

    def _fields(self, path: str) -> Fields | None:
        """Of several readings, the one with the longest step, and then with the shortest run."""

        def rank(fields: Fields) -> tuple[int, int, int]:
            run = fields.get("run", "")
            return len(fields.get("step", "")), -len(run), len(fields.get("name", ""))

        readings = sorted(self._readings(path, 0, 0, {}), key=rank, reverse=True)
        for other in readings:
            if rank(other) == rank(readings[0]) and other != readings[0]:
                raise ValueError(
                    f"{self._text} reads {path} both as {readings[0]} and as {other}: write out "
                    "more of the name"
                )
        return readings[0] if readings else None

    def _readings(self, path: str, start: int, number: int, fields: Fields) -> Iterator[Fields]:
        """All the ways in which the parts from `number` on fit the path from `start` on."""
        if number == len(self._parts):
            if start == len(path):
                yield fields
            return
        part = self._parts[number]
        field = part[1:-1] if FIELD.fullmatch(part) else None
        for end in _ends(fields.get(field or "", part), path, start, literal=field in fields):
            known = fields | {field: path[start:end]} if field else fields
            yield from self._readings(path, end, number + 1, known)


def _ends(part: str, path: str, start: int, literal: bool) -> list[int]:
    """Where a part that begins at `start` could end."""
    if literal or not _PARTS.fullmatch(part):
        return [start + len(part)] if path.startswith(part, start) else []
    if part == "**/":
        return [start, *(end + 1 for end in range(start, len(path)) if path[end] == "/")]
    last = (path + "/").index("/", start)
    if part == "?":
        return [start + 1] if start < last else []
    if part.startswith("*"):
        return [*range(start, last + 1)]

    def splits_a_number(place: int) -> bool:
        return path[max(place - 1, 0) : place + 1].isdecimal() and 0 < place < len(path)

    ends = [end for end in range(start + 1, last + 1) if not splits_a_number(end)]
    if part == "{step}":
        return [end for end in ends if _WHOLE_COUNT.fullmatch(path, start, end)]
    return [] if splits_a_number(start) else ends
