"""From the words of a command line to named policies, with folders and globs expanded."""

import glob
import re
import sys
from pathlib import Path

from cloudhop.evaluation.table import printable
from cloudhop.policies.files import CODE_SUFFIXES, DATA_SUFFIXES
from cloudhop.policies.source import BUILT_IN

_RUN_SET_NAME = re.compile(r"[^/\\*?]+")
_NUMBER = re.compile(r"\d+")

Policies = dict[str, str | list[str]]
Checkpoints = dict[str, tuple[str, float]]


def expand(words: list[str]) -> tuple[Policies, Checkpoints]:
    """``NAME=A,B`` is a set of training runs. A folder or glob gives one policy a file."""
    policies: Policies = {}
    series: dict[str, list[str]] = {}
    for word in words:
        name, equals, listed = word.partition("=")
        if equals and _RUN_SET_NAME.fullmatch(name) and not Path(word).exists():
            runs = [run for part in listed.split(",") for run in _files(part) or [part]]
            found: Policies = {name: runs if len(runs) > 1 else runs[0]}
        elif files := _files(word):
            found, series[word] = {file: file for file in files}, files
        else:
            found = {word: word}
            # The shell may have expanded a glob: files that differ only in numbers are one series.
            if Path(word).is_file():
                series.setdefault(
                    str(Path(word).with_name(_NUMBER.sub("*", Path(word).name))), []
                ).append(word)
        for twice in found.keys() & policies.keys():
            raise ValueError(f"policy {twice!r} is named twice")
        policies |= found
    return policies, {
        file: (label, step)
        for label, files in series.items()
        for file, step in zip(files, _steps(files), strict=True)
    }


def _files(word: str) -> list[str]:
    """The checkpoints of a folder or glob. Those that hold code count only if the glob says so."""
    path = Path(word).expanduser()
    if word in BUILT_IN or path.is_file():
        return []
    if path.is_dir():
        matches = [str(child) for child in path.iterdir()]
    elif glob.escape(word) != word:
        matches = glob.glob(str(path), recursive=True)  # noqa: PTH207
    else:
        return []
    matches = [match for match in matches if not Path(match).name.startswith(".")]
    named = word.lower().endswith(CODE_SUFFIXES) and not path.is_dir()
    files = [
        match for match in matches if match.lower().endswith(DATA_SUFFIXES + CODE_SUFFIXES * named)
    ]
    skipped = not named and any(match.lower().endswith(CODE_SUFFIXES) for match in matches)
    advice = "its .zip files run code when loaded, so name them with a glob that ends in .zip"
    if not files:
        raise FileNotFoundError(
            f"{word} has no checkpoints to load" + (f": {advice}" if skipped else "")
        )
    if skipped:
        print(f"cloudhop: from {printable(word)}, {advice}", file=sys.stderr)
    return sorted(files, key=lambda file: _NUMBER.sub(lambda digits: digits[0].zfill(30), file))


def _steps(files: list[str]) -> list[float]:
    """The last number in the names that differs from file to file, or else their order."""
    numbers = [[float(digits) for digits in _NUMBER.findall(file)][::-1] for file in files]
    for column in zip(*numbers, strict=False):
        if len(set(column)) == len(files):
            return [*column]
    return [float(place) for place in range(1, len(files) + 1)]
