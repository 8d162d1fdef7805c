"""Plays an evaluation's shards as Ray tasks."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from cloudhop import _core
from cloudhop._optional import require
from cloudhop.evaluation.play import Episodes, Evaluator, Shard
from cloudhop.evaluation.runner import Runner
from cloudhop.policies.errors import PolicyError, blamed_on
from cloudhop.policies.source import Source

_RETRIES = 5
# Enough to keep a large cluster busy without holding every shard's levels at once.
_TASKS_IN_FLIGHT = 4096

Parcel = tuple[Source, dict[Path, bytes]]
"""A policy with the contents of its files, so that nodes need no shared file system."""


def _pack(source: Source, evaluator: Evaluator) -> Parcel:
    if source.is_live:
        # A model's environment, which may be processes, stays here.
        return replace(source, value=evaluator.describe(source)), {}
    return source, {part: (source.value.parent / part).read_bytes() for part in source.parts}


def _play(
    version: str, evaluator: Evaluator, parcel: Parcel, episodes: Episodes
) -> Shard | PolicyError:
    if version != _core.VERSION:
        raise RuntimeError(f"a Ray node has cloudhop {_core.VERSION}, and the driver {version}")
    source, contents = parcel
    with tempfile.TemporaryDirectory() as folder:
        # A loader may read what lies beside its file, so the original serves where it is at hand.
        if contents and not (source.loader and source.digest() == source.sha256):
            for part, data in contents.items():
                Path(folder, part).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, part).write_bytes(data)
            source = replace(source, value=Path(folder, source.value.name))
        try:
            return evaluator.play(evaluator.bind(source), episodes)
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


def play_on_ray(runners: Sequence[Runner], address: str) -> None:
    if not any(run.missing for runner in runners for run in runner.runs):
        return
    with _connected(address) as ray:
        play = ray.remote(num_cpus=1, max_retries=_RETRIES)(_play)
        flying: dict[Any, tuple[Runner, int, int]] = {}

        def gather(down_to: int) -> None:
            while len(flying) > down_to:
                for task in ray.wait([*flying], timeout=0.2)[0]:
                    (runner, number, first), outcome = flying.pop(task), ray.get(task)
                    if isinstance(outcome, PolicyError):
                        runner.fail(number, outcome)
                    elif runner.runs[number].failure is None:
                        runner.finish(number, first, outcome)

        try:
            for runner in runners:
                evaluator = ray.put(replace(runner.evaluator, num_threads=1))
                for number, run in enumerate(runner.runs):
                    try:
                        with blamed_on(run.source.name):
                            parcel = run.missing and ray.put(_pack(run.source, runner.evaluator))
                    except PolicyError as error:
                        runner.fail(number, error)
                    for first in [*run.missing]:
                        task = play.remote(_core.VERSION, evaluator, parcel, runner.episodes(first))
                        flying[task] = runner, number, first
                        gather(_TASKS_IN_FLIGHT)
            gather(0)
        finally:
            for task in flying:
                ray.cancel(task)
