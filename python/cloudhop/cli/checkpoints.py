"""From the words of a command line to named policies."""

import glob
import re
from pathlib import Path
from typing import Any

from cloudhop.evaluation.checkpoints import (
    checkpoints,
    files_of,
    joined,
    one_policy_each,
    renamed,
    with_loader,
)
from cloudhop.evaluation.patterns import FIELD
from cloudhop.policies.source import BUILT_IN, Loadable

_NAMED = re.compile(r"([^/\\*?{=]+)=(.*)", re.DOTALL)


def expand(words: list[str], load: str | None = None) -> dict[str, Any]:
    """``NAME=A,B`` is a set of training runs. A folder, glob or pattern gives checkpoints."""
    if not words:
        raise ValueError("name at least one policy, as in: cloudhop eval expert greedy random")
    # The shell may have expanded a glob, so single files are looked at together.
    files = one_policy_each([*dict.fromkeys(filter(_is_file, words))], load)
    policies = joined(
        {word: files[word]} if word in files else _policies(word, load) for word in words
    )
    sets = (policy if isinstance(policy, list) else [policy] for policy in policies.values())
    if load and not any(isinstance(run, Loadable) for runs in sets for run in runs):
        raise ValueError(f"--load {load} has nothing to load: no policy is a file that exists")
    return policies


def one_policy(word: str, load: str | None) -> str | Loadable:
    """A loader is for files, and for folders that are one checkpoint."""
    return word if word in BUILT_IN or not _path(word).exists() else with_loader(word, load)


def _policies(word: str, load: str | None) -> dict[str, Any]:
    named = _NAMED.fullmatch(word)
    if named and not _is_on_disk(word):
        name, listed = named.groups()
        if FIELD.search(listed) and not _path(listed).exists():
            return renamed(checkpoints(listed, load), name)
        parts = [listed] if _path(listed).exists() else listed.split(",")
        runs = [run for part in parts for run in _runs(part, load)]
        return {name: runs if len(runs) > 1 else runs[0]}
    return checkpoints(word, load) if _is_many(word) else {word: word}


def _runs(word: str, load: str | None) -> list[str | Loadable]:
    if not word:
        raise ValueError("NAME=A,B needs a policy after the = and after each comma")
    if not _is_many(word):
        return [one_policy(word, load)]
    return [with_loader(file, load) for file in files_of(word, load)]


def _path(word: str) -> Path:
    return Path(word).expanduser()


def _is_file(word: str) -> bool:
    return word not in BUILT_IN and _path(word).is_file()


def _is_many(word: str) -> bool:
    if not word or word in BUILT_IN or _is_file(word):
        return False
    return _path(word).is_dir() or glob.escape(word) != word or bool(FIELD.search(word))


def _is_on_disk(word: str) -> bool:
    """Whether a word with a = in it is a path, as in ``lr=0.1/*.onnx``."""
    if _path(word).exists():
        return True
    return next(glob.iglob(FIELD.sub("*", word), recursive=True), None) is not None  # noqa: PTH207
