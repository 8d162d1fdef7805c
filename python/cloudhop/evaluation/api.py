"""`evaluate` and `compare`."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike, NDArray

from cloudhop import _checks, _core
from cloudhop._optional import require
from cloudhop.evaluation import manifest
from cloudhop.evaluation.assembly import Assembly
from cloudhop.evaluation.comparison import Comparison
from cloudhop.evaluation.on_ray import play_on_ray
from cloudhop.evaluation.outputs import FORMATS, write_outputs
from cloudhop.evaluation.play import Stage
from cloudhop.evaluation.protocol import Protocol
from cloudhop.evaluation.result import Result
from cloudhop.evaluation.runner import Progress, Run, Runner
from cloudhop.evaluation.store import Store
from cloudhop.policies.agent import Options
from cloudhop.policies.source import Source

_MOST_EPISODES_IN_ALL = 1_000_000_000


def evaluate(policy: Any, episodes: int | None = None, **options: Any) -> Result:
    """Plays each of a fixed list of levels once, to its end.

    `policy` is a built-in's name, a function from a batch of observations to actions, a model with
    SB3's ``predict``, an `Mlp`, a path or ``module:name``. A list of them is a set of training runs
    or a population. `options` are those of `compare`.
    """
    if "keep_going" in options:
        raise TypeError("keep_going is for compare: evaluate has no other policy to go on to")
    return next(iter(compare([policy], episodes, **options).values()))


def compare(
    policies: Mapping[str, Any] | Sequence[Any],
    episodes: int | None = None,
    *,
    env_id: str | None = None,
    levels: str | ArrayLike = "test",
    seed: int = 0,
    deterministic: bool = True,
    frame_stack: int = 1,
    transform: Callable[[NDArray[Any]], Any] | None = None,
    vec_normalize: Any = None,
    regret: bool = False,
    num_envs: int | None = None,
    num_threads: int | None = None,
    shard_size: int = 8192,
    out: str | os.PathLike[str] | None = None,
    file_format: str = "csv",
    checkpoints: Mapping[str, tuple[str, float]] | None = None,
    ray: str | None = None,
    keep_going: bool = False,
    progress: Progress | None = None,
    **keywords: Any,
) -> Comparison:
    """Plays the same episodes with every policy. `keywords` are the environment's.

    Args:
        policies: By name, or a list, in which case they name themselves.
        episodes: How many levels; 1,000 unless `levels` lists them.
        levels: ``"test"`` for the first test levels, ``"train"`` for training levels drawn by
            `seed`, or ids.
        seed: Also seeds sticky actions, ``random`` and sampling.
        deterministic: Takes the highest-scoring action rather than sample.
        frame_stack: Stacks observations as SB3's ``VecFrameStack`` does.
        transform: Maps each batch of observations, before any stacking.
        vec_normalize: A ``VecNormalize`` or its saved file, or False if a model had none.
        regret: Adds each episode's shortfall from `solve`.
        num_envs: Rows in each batch that a Python policy is given.
        shard_size: Levels in one unit of work.
        out: A folder for the results. The same call resumes there after an interruption.
        file_format: ``"csv"`` or ``"parquet"``, for the episodes in `out`.
        checkpoints: For learning curves in the report, a curve's label and a step by policy name.
        ray: The address of a Ray cluster to play on.
        keep_going: Lists a policy that fails in ``failures`` rather than raise `PolicyError`.
        progress: Called now and then with the episodes done and their total.
    """
    protocol = Protocol.of(env_id, keywords, levels, episodes, seed)
    if _checks.flag("regret", regret) and protocol.definition.maps is not None:
        raise ValueError("regret is for the endless game: a map is about its goal, not its height")
    options = Options.checked(deterministic, frame_stack, transform, vec_normalize)
    rows = None if num_envs is None else _checks.integer("num_envs", num_envs, 1)
    stage = Stage(protocol.definition, options, rows, _checks.thread_count(num_threads))
    shard_size = _checks.integer("shard_size", shard_size, 1)
    _checks.choice("file_format", file_format, FORMATS)
    if file_format == "parquet":
        require("pyarrow", "Parquet")
    if not isinstance(ray, str | None):
        raise TypeError(f"ray must be a cluster's address, such as 'auto', not {ray!r}")

    entries, sources = manifest.entries_of(policies, identify=out is not None)
    _checks.integer(
        "policies × episodes", len(sources) * len(protocol.levels), 1, _MOST_EPISODES_IN_ALL
    )
    for source in sources:
        if source.built_in:
            stage.load(source)  # One that cannot play this game says so before any work is done.
    assembly = Assembly(protocol, entries, regret)
    store = None
    if out is not None:
        described = {"cloudhop_version": _core.VERSION, **protocol.to_json(), "policies": entries}
        described |= manifest.preprocessing(options, vec_normalize) | {
            "regret": bool(regret),
            "shard_size": shard_size,
            "num_envs": rows,
        }
        described["map_sources"] = manifest.map_sources(protocol, keywords)
        described["checkpoints"] = {name: [*point] for name, point in (checkpoints or {}).items()}
        store = Store.claim(Path(out), described)

    runs = [*map(Run, sources + [Source.of("solver")] * bool(regret), assembly.rows)]
    runner = Runner(
        protocol, stage, runs, shard_size, store, progress, _checks.flag("keep_going", keep_going)
    )
    runner.resume()
    if ray is None:
        runner.play_here()
    else:
        play_on_ray(runner, ray)
    causes = {number: str(run.failure) for number, run in enumerate(runs) if run.failure}
    comparison = assembly.finish(causes, options.deterministic)
    if store:
        write_outputs(comparison, store, file_format)
    return comparison
