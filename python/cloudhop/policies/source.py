"""A policy as the user named it: checked and identified, but not yet loaded."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cloudhop.policies import files

BUILT_IN = ("random", "greedy", "expert", "ppo", "solver")
_ATTRIBUTE = re.compile(r"([^\W\d][\w.]*):([^\W\d][\w.]*)")


@dataclass(frozen=True)
class Loadable:
    """A checkpoint in a format of the user's own, with the function that makes a policy of it."""

    path: str
    load: Callable[[Path], Any] | str
    """The function, or its ``module:name``."""


@dataclass(frozen=True)
class Source:
    name: str
    value: Any
    """A built-in's name, a `Path`, ``module:name`` or a live object."""
    sha256: str | None = None
    """Of the file that it is loaded from."""

    @staticmethod
    def of(policy: Any) -> Source:
        if not isinstance(policy, str | os.PathLike):
            if not (callable(policy) or hasattr(policy, "predict")) or isinstance(policy, type):
                raise TypeError(
                    f"a policy must be a name, a path, a function or a model, not {policy!r}"
                )
            return Source(getattr(policy, "__name__", type(policy).__name__), policy)
        name = os.fspath(policy)
        if policy in BUILT_IN:
            return Source(name, name)
        path = Path(name).expanduser()
        if path.suffix.lower() in files.DATA_SUFFIXES + files.CODE_SUFFIXES:
            if not os.path.lexists(path):
                raise FileNotFoundError(f"policy {name!r}: there is no such file")
            return Source(name, path.absolute(), _digest(path))
        if isinstance(policy, str) and _ATTRIBUTE.fullmatch(name):
            return Source(name, name, _digest(files.module_file(name.partition(":")[0])))
        raise ValueError(
            f"policy {name!r} is not built in ({', '.join(BUILT_IN)}), a .safetensors, .onnx or "
            ".zip file, or module:name"
        )

    @property
    def built_in(self) -> str | None:
        return self.value if isinstance(self.value, str) and self.value in BUILT_IN else None

    @property
    def is_live(self) -> bool:
        return not isinstance(self.value, str | Path)

    def load(self) -> Any:
        if self.is_live:
            return self.value
        if isinstance(self.value, Path):
            self._check_unchanged(self.value)
            return files.load_file(self.value)
        module, _, name = self.value.partition(":")
        self._check_unchanged(files.module_file(module))
        return files.load_attribute(module, name)

    def _check_unchanged(self, path: Path | None) -> None:
        if _digest(path) != self.sha256:
            raise ValueError("its file is not the one that was there when the evaluation began")


def parts_of(path: Path) -> list[Path]:
    """A file, and the weights that PyTorch's exporter puts beside it."""
    weights = path.with_name(f"{path.name}.data")
    return [path, weights] if weights.is_file() else [path]


def _digest(path: Path | None) -> str | None:
    """None for a file that cannot be read: loading it reports why."""
    if path is None:
        return None
    digest = hashlib.sha256()
    try:
        for part in parts_of(path):
            with part.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
    except OSError:
        return None
    return digest.hexdigest()
