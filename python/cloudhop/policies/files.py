"""The files of a policy: which they are, and whether they have changed."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from pathlib import Path

from cloudhop.policies.adapters import onnx, sb3_zip

DATA_SUFFIXES = (".safetensors", ".onnx")
CODE_SUFFIXES = (".zip",)
"""Loading one of these runs code that it holds."""


def parts_of(path: Path) -> tuple[Path, ...]:
    """A file with those that it needs, or all files of a folder, relative to its parent."""
    if path.is_dir():
        parts = sorted(part for part in path.rglob("*") if part.is_file())
    elif path.suffix.lower() == ".onnx":
        parts = [path, *onnx.external_files(path)]
    elif path.suffix.lower() == ".zip":
        parts = [path, *sb3_zip.statistics_file(path)]
    else:
        parts = [path]
    return tuple(part.relative_to(path.parent) for part in parts)


def digest(paths: Iterable[Path]) -> str | None:
    """None if a file cannot be read: loading it reports why."""
    running = hashlib.sha256()
    try:
        for path in paths:
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: running)
    except OSError:
        return None
    return running.hexdigest()
