"""A policy as the user named it: checked and identified, but not yet loaded."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cloudhop.policies import adapters, files
from cloudhop.policies.description import Options, Policy
from cloudhop.policies.mlp import Mlp
from cloudhop.policies.modules import Reference, importing_from

BUILT_IN = ("random", "greedy", "expert", "ppo", "solver")


@dataclass(frozen=True)
class Loadable:
    """A checkpoint in a format of the user's own, with the function that makes a policy of it."""

    path: str
    load: Callable[[Path], Any] | str
    """The function, or its ``module:name``."""


class HasSource:
    """What ``policy(...)`` returns. An evaluation takes its source, and binds that afresh."""

    source: Source


@dataclass(frozen=True)
class Source:
    name: str
    value: Any
    """A built-in's name, a `Path`, a `Reference`, a live object or a described `Policy`."""
    sha256: str | None = None
    """Of the files that it is loaded from."""
    parts: tuple[Path, ...] = ()
    """For a path, those files, relative to its parent."""
    loader: Source | None = None
    """The user's function from the path to a policy."""
    stated: Options = field(default_factory=Options)

    @staticmethod
    def of(policy: Any) -> Source:
        if isinstance(policy, HasSource):
            return policy.source
        if isinstance(policy, Loadable):
            return replace(Source._of_path(policy.path), loader=Source._of_loader(policy.load))
        if not isinstance(policy, str | os.PathLike):
            if not (callable(policy) or hasattr(policy, "predict")) or isinstance(policy, type):
                kind = "class" if isinstance(policy, type) else type(policy).__name__
                raise TypeError(
                    f"a policy must be a name, a path, a function or a model, not a {kind}"
                )
            return Source(getattr(policy, "__name__", type(policy).__name__), policy)
        name = os.fspath(policy)
        if policy in BUILT_IN:
            return Source(name, name)
        is_file = Path(name).suffix.lower() in files.DATA_SUFFIXES + files.CODE_SUFFIXES
        if is_file:
            return Source._of_path(name)
        if isinstance(policy, str) and (reference := Reference.of(name)):
            return Source._of_reference(reference)
        raise ValueError(
            f"policy {name!r} is not built in ({', '.join(BUILT_IN)}), a .safetensors, .onnx or "
            ".zip file, or module:name"
        )

    @staticmethod
    def _of_path(name: str) -> Source:
        path = Path(name).expanduser().absolute()
        if not os.path.lexists(path):
            raise FileNotFoundError(f"policy {name!r}: there is no such file")
        return Source(name, path, parts=files.parts_of(path))._hashed()

    @staticmethod
    def _of_reference(reference: Reference) -> Source:
        return Source(reference.text, reference)._hashed()

    @staticmethod
    def _of_loader(load: Any) -> Source:
        if callable(load):
            return Source(getattr(load, "__qualname__", type(load).__name__), load)
        if isinstance(load, str) and (reference := Reference.of(load)):
            return Source._of_reference(reference)
        raise TypeError(f"load must be a function or its module:name, not {load!r}")

    @property
    def built_in(self) -> str | None:
        return self.value if isinstance(self.value, str) else None

    @property
    def is_live(self) -> bool:
        return not isinstance(self.value, str | Path | Reference)

    @property
    def runs_code(self) -> bool:
        """Whether loading it may run the user's code."""
        return not (self.built_in or isinstance(self.value, Mlp))

    def digest(self) -> str | None:
        """Of its files as they are now."""
        if isinstance(self.value, Path):
            return files.digest(self.value.parent / part for part in self.parts)
        file = self.value.file() if isinstance(self.value, Reference) else None
        return files.digest([file]) if file else None

    def _hashed(self) -> Source:
        return replace(self, sha256=self.digest())

    def describe(self, num_threads: int) -> Policy:
        """Loads it, with the adapter of its format."""
        self._check_unchanged()
        code = self.loader or self
        if code is self and not isinstance(self.value, Reference):
            policy = self._adapted(num_threads)
        else:
            folder = code.value.folder if isinstance(code.value, Reference) else None
            with importing_from(folder):
                if self.loader:
                    self.loader._check_unchanged()
                found = code.value.load() if folder else code.value
                inner = Source.of(found(self.value) if self.loader else found)
                inner = replace(inner, stated=self.stated.over(inner.stated))
                policy = inner.describe(num_threads)
            policy = replace(policy, folder=policy.folder or folder)
        stated = self.stated.over(policy.stated)
        return policy if stated is policy.stated else replace(policy, stated=stated)

    def _adapted(self, num_threads: int) -> Policy:
        if isinstance(self.value, Policy):
            return self.value
        if self.is_live:
            return adapters.of_object(self.value, self.stated.memory)
        if self.stated.memory is not None:
            raise ValueError("memory is for a function or a torch module")
        if self.built_in:
            return Policy(self.built_in)
        return adapters.of_file(self.value, self.name, self.parts[1:], num_threads)

    def _check_unchanged(self) -> None:
        if self.digest() != self.sha256:
            raise ValueError("its file is not the one that was there when the evaluation began")
