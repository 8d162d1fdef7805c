"""`evaluate` and `compare`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike, NDArray

from cloudhop import _checks, _core
from cloudhop._optional import require
from cloudhop.envs.definition import Definition
from cloudhop.envs.registry import stacking_of
from cloudhop.evaluation import manifest
from cloudhop.evaluation.assembly import Assembly
from cloudhop.evaluation.checkpoints import placed
from cloudhop.evaluation.comparison import Comparison
from cloudhop.evaluation.on_ray import play_on_ray
from cloudhop.evaluation.outputs import FORMATS, UnsavedResults, write_outputs
from cloudhop.evaluation.play import Evaluator
from cloudhop.evaluation.protocol import Protocol
from cloudhop.evaluation.result import Result
from cloudhop.evaluation.runner import Progress, Run, Runner
from cloudhop.evaluation.store import Store
from cloudhop.policies.description import Options
from cloudhop.policies.source import Source

MOST_EPISODES_IN_ALL = 1_000_000_000


def evaluate(policy: Any, episodes: int | None = None, **options: Any) -> Result:
    """Plays each of a fixed list of levels once, to its end.

    `policy` is a built-in's name, a function or torch module of a batch of observations, a model
    with SB3's ``predict``, an `Mlp`, a path, ``module:name`` or a `policy`. A list of them is a set
    of training runs or a population. `options` are those of `compare`.
    """
    if "keep_going" in options:
        raise TypeError("keep_going is for compare: evaluate has no other policy to go on to")
    policies, _ = placed([policy], None)
    if len(policies) > 1:
        raise ValueError(f"these checkpoints are {len(policies)} policies: give them to compare")
    return next(iter(compare(policies, episodes, **options).values()))


def compare(
    policies: Mapping[str, Any] | Sequence[Any],
    episodes: int | None = None,
    *,
    ray: str | None = None,
    **options: Any,
) -> Comparison:
    """Plays the same episodes with every policy. Any other option is the environment's.

    Args:
        policies: By name, or a list, in which case they name themselves.
        episodes: How many levels; 1,000 unless `levels` lists them.
        env_id: The game; ``CloudHop-v0`` unless a `map` is given.
        levels: ``"test"`` for the first test levels, ``"train"`` for training levels drawn by
            `seed`, or ids.
        seed: Also seeds sticky actions, ``random`` and sampling.
        deterministic: Takes the highest-scoring action rather than sample.
        frame_stack: Stacks observations as SB3's ``VecFrameStack`` does.
        channels_first: Hands images over as (channels, height, width).
        transform: Maps each batch of observations, before any stacking.
        vec_normalize: A ``VecNormalize`` or its saved file, or False for none. It is for each
            policy that does not show its own statistics, or that it had none.
        regret: Adds each episode's shortfall from `solve`.
        num_envs: Rows in each batch that a Python policy is given.
        num_threads: The usable cores, unless given.
        shard_size: Levels in one unit of work.
        out: A folder for the results. The same call resumes there after an interruption.
        file_format: ``"csv"`` or ``"parquet"``, for the episodes in `out`.
        checkpoints: For learning curves in the report, a curve's label and a step by policy name.
        ray: The address of a Ray cluster to play on.
        keep_going: Lists a policy that fails in ``failures`` rather than raise `PolicyError`.
        progress: Called now and then with the episodes done and their total.
    """
    check_address(ray)
    with prepare(
        policies, episodes, keep_actions=False, refuse_built_ins=True, **options
    ) as evaluation:
        play_all([evaluation], ray)
        return evaluation.finish()


@dataclass
class Evaluation:
    """A call of `compare`, checked and ready to be played."""

    runner: Runner
    assembly: Assembly
    file_format: str

    @property
    def protocol(self) -> Protocol:
        return self.runner.protocol

    @property
    def runs(self) -> list[Run]:
        return self.runner.runs

    def played_by(self, run: Run) -> Definition:
        """The game in which a run's actions replay, with the protocol's seeds."""
        return self.runner.evaluator.played(sticks=run.sticks)

    def play_only(self, episode: int) -> None:
        """Leaves only the shard that holds this episode to be played."""
        for run in self.runs:
            run.missing = [episode - episode % self.runner.shard_size]

    def stop_after(self, steps: int) -> None:
        self.runner.evaluator = replace(self.runner.evaluator, stop_after=steps)

    def finish(self) -> Comparison:
        causes = {number: str(run.failure) for number, run in enumerate(self.runs) if run.failure}
        conduct = {number: run.conduct for number, run in enumerate(self.runs) if run.conduct}
        evaluator = self.runner.evaluator
        deterministic = bool(evaluator.options.deterministic)
        comparison = self.assembly.finish(causes, deterministic, conduct, evaluator.num_threads)
        if self.runner.store:
            write_outputs(comparison, self.runner.store, self.file_format)
        if self.runner.unsaved:
            raise UnsavedResults(comparison, self.runner.unsaved)
        return comparison


def check_address(ray: Any) -> None:
    if not isinstance(ray, str | None):
        raise TypeError(f"ray must be a cluster's address, such as 'auto', not {ray!r}")


def play_all(evaluations: Sequence[Evaluation], ray: str | None = None) -> None:
    if ray is not None:
        play_on_ray([evaluation.runner for evaluation in evaluations], ray)
        return
    for evaluation in evaluations:
        evaluation.runner.play_here()


@contextmanager
def prepare(
    policies: Mapping[str, Any] | Sequence[Any],
    episodes: int | None = None,
    *,
    env_id: str | None = None,
    levels: str | ArrayLike = "test",
    seed: int = 0,
    deterministic: bool = True,
    transform: Callable[[NDArray[Any]], Any] | None = None,
    frame_stack: int | None = None,
    channels_first: bool | None = None,
    vec_normalize: Any = None,
    regret: bool = False,
    num_envs: int | None = None,
    num_threads: int | None = None,
    shard_size: int = 8192,
    out: str | os.PathLike[str] | None = None,
    file_format: str = "csv",
    checkpoints: Mapping[str, tuple[str, float]] | None = None,
    keep_going: bool = False,
    keep_actions: bool = False,
    refuse_built_ins: bool = True,
    progress: Progress | None = None,
    **keywords: Any,
) -> Iterator[Evaluation]:
    """Checks the options of `compare`, and holds the folder `out` meanwhile.

    Under `refuse_built_ins`, a built-in that cannot play the game is a mistake in the call, which
    is raised before any work is done, and not a failure of that policy.
    """
    protocol = Protocol.of(env_id, keywords, levels, episodes, seed)
    if _checks.flag("regret", regret) and protocol.definition.maps is not None:
        raise ValueError("regret is for the endless game: a map is about its goal, not its height")
    options = Options.checked(
        deterministic=_checks.flag("deterministic", deterministic),
        seed=protocol.seed,
        transform=transform,
        vec_normalize=vec_normalize,
        **stacking_of(env_id, frame_stack=frame_stack, channels_first=channels_first),
    )
    evaluator = Evaluator(
        protocol.definition,
        options,
        frozenset([*keywords] + ["env_id"] * (env_id is not None)),
        None if num_envs is None else _checks.integer("num_envs", num_envs, 1),
        _checks.thread_count(num_threads),
        keep_actions,
    )
    shard_size = _checks.integer("shard_size", shard_size, 1)
    keep_going = _checks.flag("keep_going", keep_going)
    _checks.choice("file_format", file_format, FORMATS)
    if file_format == "parquet":
        require("pyarrow", "Parquet")

    policies, points = placed(policies, checkpoints)
    entries, sources = manifest.entries_of(policies, identify=out is not None)
    _checks.integer(
        "policies × episodes", len(sources) * len(protocol.levels), 1, MOST_EPISODES_IN_ALL
    )
    sources += [Source.of("solver")] * bool(regret)
    agents = [
        evaluator.bind(source) if source.built_in and refuse_built_ins else None
        for source in sources
    ]
    assembly = Assembly(protocol, entries, regret, points)
    runs = [
        Run(source, row, agent=agent)
        for source, row, agent in zip(sources, assembly.rows, agents, strict=True)
    ]
    with ExitStack() as stack:
        store = None
        if out is not None:
            described = {"cloudhop_version": _core.VERSION, **protocol.to_json()}
            described |= {"policies": entries} | manifest.preprocessing(options, vec_normalize)
            described |= {
                "regret": bool(regret),
                "shard_size": shard_size,
                "num_envs": evaluator.num_envs,
                "checkpoints": {name: [*point] for name, point in points.items()},
            }
            store = stack.enter_context(Store.claimed(Path(out).expanduser(), described))
        runner = Runner(protocol, evaluator, runs, shard_size, store, progress, keep_going)
        runner.resume()
        yield Evaluation(runner, assembly, file_format)
