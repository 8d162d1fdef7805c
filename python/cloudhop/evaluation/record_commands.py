"""The ``cloudhop record`` commands that show single episodes of an evaluation."""

from __future__ import annotations

import json
import re
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop.evaluation.protocol import Protocol
from cloudhop.evaluation.result import Result

MAPS_FILE = "maps.json"
"""In a results folder. It lets a command name any number of maps in one word."""
_LONGEST_LEVELS = 200


@dataclass(frozen=True)
class RecordCommands:
    protocol: Protocol
    manifest: dict[str, Any]
    folder: Path

    def command(self, result: Result, run_number: int, episode: int) -> str:
        """Or why there is none. It is to be run where the evaluation was."""
        manifest, protocol, run = self.manifest, self.protocol, self._runs[result.name][run_number]
        live_options = manifest["transform"] or manifest["vec_normalize"] == "live"
        if run.get("live") or (live_options and not run.get("built_in")):
            return "(it was given as Python objects, which a command cannot name)"
        level = int(protocol.levels[episode])
        flags: dict[str, Any] = {"level": level}
        flags["repeat"] = int(protocol.repeats(slice(episode, episode + 1))[0]) or None
        flags |= self._game_flags
        if not run.get("built_in"):
            flags |= self._policy_flags(run)
            if result.conduct[run_number].choice is None:
                flags |= self._batch_flags()
        words = [
            f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
            for name, value in flags.items()
            if value is not None
        ]
        source = f"./{run['source']}" if run["source"].startswith("-") else run["source"]
        name = protocol.maps.names[level] if protocol.maps else str(level)
        video = re.sub(r"[^\w.]+", "-", f"{'map' if protocol.maps else 'level'}-{name}")[:60]
        return shlex.join(["cloudhop", "record", source, *words, "-o", f"{video}.gif"])

    @cached_property
    def _runs(self) -> dict[str, list[dict[str, Any]]]:
        return {entry["name"]: entry["runs"] for entry in self.manifest["policies"]}

    @cached_property
    def _game_flags(self) -> dict[str, Any]:
        manifest = self.manifest
        flags = {"env": manifest["env_id"], "seed": manifest["seed"] or None}
        flags["sample"] = None if manifest["deterministic"] else True
        for name, value in manifest["env_keywords"].items():
            flags[name] = (
                value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
            )
        if self.protocol.maps is not None:
            flags |= {
                "map": self.folder / MAPS_FILE,
                "auto_jump": json.dumps(manifest["auto_jump"]),
            }
        return flags

    def _policy_flags(self, run: dict[str, Any]) -> dict[str, Any]:
        manifest = self.manifest
        return {
            "load": run.get("load"),
            "frame_stack": manifest["frame_stack"] if manifest["frame_stack"] > 1 else None,
            "channels_first": manifest.get("channels_first") or None,
            "vec_normalize": manifest["vec_normalize"],
        }

    def _batch_flags(self) -> dict[str, Any]:
        """A policy that chooses by itself may draw by itself, and then its batch matters."""
        manifest = self.manifest
        levels = manifest["levels"]
        if not isinstance(levels, str):
            levels = _as_ranges(self.protocol.levels)
        flags = {"levels": levels, "episodes": manifest["episodes"]}
        flags |= {"shard_size": manifest["shard_size"], "num_envs": manifest["num_envs"]}
        return flags if len(levels) <= _LONGEST_LEVELS else {}


def _as_ranges(levels: NDArray[np.int64]) -> str:
    """As ``--levels`` takes them, or more than enough of them to be too long."""
    spans = np.split(levels, np.flatnonzero(np.diff(levels) != 1)[:_LONGEST_LEVELS] + 1)
    return ",".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)
