"""Describes an evaluation closely enough that no other is ever taken for it."""

from __future__ import annotations

import hashlib
import os
import uuid
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cloudhop.evaluation.assembly import Entry
from cloudhop.policies.description import Options
from cloudhop.policies.mlp import Mlp
from cloudhop.policies.normalization import Statistics
from cloudhop.policies.source import Source


def entries_of(policies: Any, identify: bool) -> tuple[list[Entry], list[Source]]:
    """Each policy as a manifest lists it, and all runs in order."""
    if not isinstance(policies, Mapping | list | tuple):
        raise TypeError(f"policies must be a dict or a list of policies, not {policies!r}")
    named = (
        policies.items()
        if isinstance(policies, Mapping)
        else [(None, policy) for policy in policies]
    )
    entries: list[Entry] = []
    sources: list[Source] = []
    for name, policy in named:
        listed = isinstance(policy, list | tuple)
        runs = [Source.of(run) for run in (policy if listed else [policy])]
        if not runs or not isinstance(name, str | None):
            raise ValueError(f"policy {name!r} needs a string for a name, and at least one run")
        label = runs[0].name if name is None else name
        for number, run in enumerate(runs):
            if run.is_live:
                runs[number] = replace(run, name=f"{label}[{number}]" if listed else label)
        entries.append(
            {"name": label, "listed": listed, "runs": [_run(run, identify) for run in runs]}
        )
        sources += runs
    if not entries:
        raise ValueError("there are no policies to compare")
    for name, count in Counter(entry["name"] for entry in entries).items():
        if count > 1:
            raise ValueError(f"{count} policies are called {name!r}: give each its own name")
    return entries, sources


def _run(source: Source, identify: bool) -> dict[str, Any]:
    """A run is ``live`` if no command can name it."""
    run: dict[str, Any] = {"source": source.name}
    if source.built_in:
        run["built_in"] = True
    elif source.is_live:
        run["live"] = identify and _identity(source.value)
    else:
        run["sha256"] = source.sha256
    if source.loader:
        run |= {"load": source.loader.name, "load_sha256": source.loader.sha256}
        if source.loader.is_live:
            run["live"] = True
    if identify and (stated := source.stated.settled()):
        run["options"] = {name: _plain(name, value) for name, value in stated.items()}
        run["live"] = run.get("live") or True
    return run


def _identity(live: Any) -> str:
    if isinstance(live, Mlp):
        return hashlib.sha256(live._network.to_bytes()).hexdigest()
    # An object that cannot be told from another is never taken for the same, so never resumed.
    return uuid.uuid4().hex


def _plain(option: str, value: Any) -> Any:
    if option == "statistics":
        return _digest(value)
    if option == "games":
        # They only decide whether it may play.
        return True
    return _identity(value) if option in ("transform", "memory") else value


def _digest(statistics: tuple[Statistics, ...] | None) -> str | None:
    numbers = [np.append([mean, spread], clip) for mean, spread, clip, _ in statistics or ()]
    return hashlib.sha256(np.concatenate(numbers).tobytes()).hexdigest() if numbers else None


def preprocessing(options: Options, vec_normalize: Any) -> dict[str, Any]:
    named = isinstance(vec_normalize, str | os.PathLike)
    return {
        "deterministic": options.deterministic,
        "frame_stack": options.frame_stack or 1,
        "channels_first": bool(options.channels_first),
        "transform": None if options.transform is None else _identity(options.transform),
        "vec_normalize": os.fspath(vec_normalize) if named else vec_normalize and "live",
        "vec_normalize_sha256": _digest(options.statistics),
    }
