"""Plays an evaluation's shards as Ray tasks."""

from __future__ import annotations

import dataclasses
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cloudhop import _core
from cloudhop._optional import require
from cloudhop.evaluation.play import Endings, Episodes, Stage
from cloudhop.evaluation.runner import Runner
from cloudhop.policies.agent import PolicyError, blamed_on
from cloudhop.policies.source import Source, parts_of

_RETRIES = 5
# Enough to keep a large cluster busy without holding every shard's levels at once.
_TASKS_IN_FLIGHT = 4096

Parcel = tuple[Source, dict[str, bytes]]
"""A policy with the contents of its files, so that nodes need no shared file system."""


def _pack(source: Source) -> Parcel:
    with blamed_on(source.name):
        paths = parts_of(source.value) if isinstance(source.value, Path) else []
        return source, {path.name: path.read_bytes() for path in paths}


def _play(version: str, stage: Stage, parcel: Parcel, episodes: Episodes) -> Endings | PolicyError:
    if version != _core.VERSION:
        raise RuntimeError(f"a Ray node has cloudhop {_core.VERSION}, and the driver {version}")
    source, contents = parcel
    with tempfile.TemporaryDirectory() as folder:
        for name, data in contents.items():
            Path(folder, name).write_bytes(data)
        if contents:
            source = dataclasses.replace(source, value=Path(folder, source.value.name))
        try:
            return stage.play(stage.load(source), episodes)
        except PolicyError as error:
            return error


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Uses the caller's connection if there is one."""
    ray = require("ray", "running on Ray")
    if ray.is_initialized():
        yield ray
        return
    with ray.init(address=address, log_to_driver=False, logging_level="error"):
        yield ray


def play_on_ray(runner: Runner, address: str) -> None:
    if not any(run.missing for run in runner.runs):
        return
    with _connected(address) as ray:
        play = ray.remote(num_cpus=1, max_retries=_RETRIES)(_play)
        stage = ray.put(dataclasses.replace(runner.stage, num_threads=1))
        flying: dict[Any, tuple[int, int]] = {}

        def gather(down_to: int) -> None:
            while len(flying) > down_to:
                for task in ray.wait([*flying], timeout=0.2)[0]:
                    (number, first), outcome = flying.pop(task), ray.get(task)
                    if isinstance(outcome, PolicyError):
                        runner.fail(number, outcome)
                    elif runner.runs[number].failure is None:
                        runner.finish(number, first, outcome)

        try:
            for number, run in enumerate(runner.runs):
                try:
                    parcel = ray.put(_pack(run.source)) if run.missing else None
                except PolicyError as error:
                    runner.fail(number, error)
                for first in [*run.missing]:
                    task = play.remote(_core.VERSION, stage, parcel, runner.episodes(first))
                    flying[task] = number, first
                    gather(_TASKS_IN_FLIGHT)
            gather(0)
        finally:
            for task in flying:
                ray.cancel(task)
