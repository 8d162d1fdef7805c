"""A results folder: a manifest that says which evaluation it is, and one file a finished shard."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from cloudhop._files import PARTIAL_PREFIX, replacing
from cloudhop.evaluation.assembly import Assembly
from cloudhop.evaluation.comparison import Comparison
from cloudhop.evaluation.play import ENDING, Endings
from cloudhop.evaluation.protocol import Protocol
from cloudhop.evaluation.result import fill

FORMAT_VERSION = 1
_MANIFEST = "manifest.json"
_OUTPUTS = ("shards", "summary.json", "report.html", "episodes.csv", "episodes.parquet")


class Store:
    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self.folder, self.manifest = folder, manifest
        # In each shard's name, so that not even two commands started at once can mix theirs.
        self._tag = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()[:8]

    @staticmethod
    def claim(folder: Path, manifest: dict[str, Any]) -> Store:
        """Starts a folder for this evaluation, or resumes it there. Refuses any other's."""
        manifest = {"format_version": FORMAT_VERSION} | manifest
        if (folder / _MANIFEST).exists():
            found = _read_manifest(folder)
            differing = [key for key in manifest | found if manifest.get(key) != found.get(key)]
            if differing:
                raise FileExistsError(
                    f"{folder} holds another run's results (with another {', '.join(differing)}): "
                    "choose another folder"
                )
        else:
            for name in _OUTPUTS:
                if (folder / name).exists():
                    raise FileExistsError(
                        f"{folder} holds a {name} that is not this run's: choose another folder"
                    )
            folder.mkdir(parents=True, exist_ok=True)
            with replacing(folder / _MANIFEST) as partial:
                partial.write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
        (folder / "shards").mkdir(exist_ok=True)
        for leftover in [
            *folder.glob(f"{PARTIAL_PREFIX}*"),
            *folder.glob(f"shards/{PARTIAL_PREFIX}*"),
        ]:
            leftover.unlink(missing_ok=True)
        return Store(folder, manifest)

    def _shard(self, run: int, first: int) -> Path:
        return self.folder / "shards" / f"{self._tag}-{run}-{first}.npz"

    def write_shard(self, run: int, first: int, endings: Endings) -> None:
        with replacing(self._shard(run, first)) as partial:
            np.savez(partial, endings=endings)

    def read_shard(self, run: int, first: int) -> Endings | None:
        """None if it is not finished. The archive's checksum catches damage."""
        path = self._shard(run, first)
        if not path.exists():
            return None
        count = min(self.manifest["shard_size"], self.manifest["episodes"] - first)
        try:
            with path.open("rb") as file:
                endings: Endings = np.load(file)["endings"]
        except Exception as error:
            raise ValueError(f"{path} is damaged ({error}): delete it to play it again") from None
        if endings.dtype != ENDING or endings.shape != (count,):
            raise ValueError(f"{path} is not this run's shard: delete it to play it again")
        return endings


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
    store, causes = Store(Path(folder), manifest), {}
    assembly = Assembly(Protocol.from_json(manifest), manifest["policies"], manifest["regret"])
    for run, episodes in enumerate(assembly.rows):
        for first in range(0, manifest["episodes"], manifest["shard_size"]):
            endings = store.read_shard(run, first)
            if endings is None:
                causes[run] = f"not finished: the episodes from {first} are missing"
                break
            fill(episodes, first, endings)
    return assembly.finish(causes, manifest["deterministic"])
