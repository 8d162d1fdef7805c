"""A results folder: a manifest that says which evaluation it is, and one file a finished shard."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from cloudhop._files import PARTIAL_PREFIX, replacing
from cloudhop.evaluation.assembly import Assembly
from cloudhop.evaluation.comparison import Comparison
from cloudhop.evaluation.play import ENDING, Shard
from cloudhop.evaluation.protocol import Protocol
from cloudhop.evaluation.record_commands import MAPS_FILE
from cloudhop.evaluation.result import fill
from cloudhop.policies.conduct import Conduct

FORMAT_VERSION = 1
_MANIFEST = "manifest.json"
_LOCK = ".cloudhop-lock"
_OUTPUTS = ("shards", "summary.json", "report.html", "episodes.csv", "episodes.parquet")


class Store:
    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self.folder, self.manifest = folder, manifest
        # In each shard's name, so that no shard of another evaluation is taken for one of this.
        self._tag = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()[:8]

    @staticmethod
    @contextmanager
    def claimed(folder: Path, manifest: dict[str, Any]) -> Iterator[Store]:
        """Starts a folder for this evaluation, or resumes it there. Refuses any other's."""
        store = Store(folder, {"format_version": FORMAT_VERSION} | manifest)
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            if (folder / _MANIFEST).exists():
                store._check_is_the_same()
            else:
                store._start()
            (folder / "shards").mkdir(exist_ok=True)
            for pattern in (f"{PARTIAL_PREFIX}*", f"shards/{PARTIAL_PREFIX}*"):
                for leftover in [*folder.glob(pattern)]:
                    leftover.unlink()
            yield store

    def _check_is_the_same(self) -> None:
        ours, found = self.manifest, _read_manifest(self.folder)
        if differing := [key for key in ours | found if ours.get(key) != found.get(key)]:
            raise FileExistsError(
                f"{self.folder} holds another run's results (with another {', '.join(differing)}): "
                "choose another folder"
            )

    def _start(self) -> None:
        for name in _OUTPUTS + (MAPS_FILE,) * bool(self.manifest["maps"]):
            if (self.folder / name).exists():
                raise FileExistsError(
                    f"{self.folder} holds a {name} that is not this run's: choose another folder"
                )
        with replacing(self.folder / _MANIFEST) as partial:
            partial.write_text(json.dumps(self.manifest, indent=1) + "\n", encoding="utf-8")

    def _shard(self, run: int, first: int) -> Path:
        return self.folder / "shards" / f"{self._tag}-{run}-{first}.npz"

    def write_shard(self, run: int, first: int, shard: Shard) -> None:
        with replacing(self._shard(run, first)) as partial:
            np.savez(partial, endings=shard.endings, conduct=json.dumps(shard.conduct))

    def read_shard(self, run: int, first: int) -> Shard | None:
        """None if it is not finished. The archive's checksum catches damage."""
        path = self._shard(run, first)
        if not path.exists():
            return None
        count = min(self.manifest["shard_size"], self.manifest["episodes"] - first)
        try:
            with path.open("rb") as file:
                archive = np.load(file)
                endings = archive["endings"]
                conduct = json.loads(archive["conduct"].item()) if "conduct" in archive else ()
        except Exception as error:
            raise ValueError(f"{path} is damaged ({error}): delete it to play it again") from None
        if endings.dtype != ENDING or endings.shape != (count,):
            raise ValueError(f"{path} is not this run's shard: delete it to play it again")
        return Shard(endings, Conduct(*conduct))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The operating system holds the lock, so it ends with the process, however that ends."""
    # Only here, since importing it takes as long as a small evaluation.
    import filelock

    lock = filelock.FileLock(folder / _LOCK, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise FileExistsError(
            f"{folder} is in use by another evaluation: wait for it, or choose another folder"
        ) from None
    try:
        yield
    finally:
        # While it is held: whoever has opened the file meanwhile then sees that it is gone.
        with suppress(OSError):
            (folder / _LOCK).unlink()
        lock.release()


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / _MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    if not isinstance(manifest, dict) or "cloudhop_version" not in manifest:
        raise FileExistsError(f"{path} is not the manifest of a Cloud Hop evaluation")
    return manifest


def load_results(folder: str | os.PathLike[str]) -> Comparison:
    """Reads a folder that ``out=`` or ``--out`` wrote. It loads no policy and runs no code.

    A policy whose shards are not all there is listed in ``failures``.
    """
    manifest = _read_manifest(Path(folder))
    if manifest["format_version"] != FORMAT_VERSION:
        raise ValueError(
            f"{folder} has format version {manifest['format_version']}, and this release reads "
            f"{FORMAT_VERSION}: upgrade"
        )
    store, causes, conduct = Store(Path(folder), manifest), {}, {}
    protocol = Protocol.from_json(manifest)
    assembly = Assembly(protocol, manifest["policies"], manifest["regret"], manifest["checkpoints"])
    for run, episodes in enumerate(assembly.rows):
        for first in range(0, manifest["episodes"], manifest["shard_size"]):
            shard = store.read_shard(run, first)
            if shard is None:
                causes[run] = f"not finished: the episodes from {first} are missing"
                break
            fill(episodes, first, shard.endings)
            conduct[run] = shard.conduct
    return assembly.finish(causes, manifest["deterministic"], conduct)
