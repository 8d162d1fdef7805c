"""``cloudhop eval``"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from cloudhop.cli import arguments
from cloudhop.cli.arguments import Env, FrameStack, Keywords, Maps, Sample, Seed, VecNormalize
from cloudhop.cli.checkpoints import expand
from cloudhop.evaluation import compare
from cloudhop.evaluation.outputs import as_json
from cloudhop.evaluation.runner import Progress
from cloudhop.evaluation.table import printable


def evaluate(
    *policies: str,
    episodes: int | None = None,
    levels: str = "test",
    env: Env = None,
    maps: Maps = None,
    seed: Seed = 0,
    sample: Sample = False,
    frame_stack: FrameStack = 1,
    vec_normalize: VecNormalize = None,
    regret: bool = False,
    json: bool = False,
    out: Path | None = None,
    file_format: Annotated[Literal["csv", "parquet"], Parameter(name="--format")] = "csv",
    ray: str | None = None,
    num_threads: int | None = None,
    shard_size: int = 8192,
    **keywords: Keywords,
) -> int:
    """Play the same levels with each policy, and print their figures.

    Args:
        policies: random, greedy, expert, ppo, solver, a .safetensors, .onnx or .zip file,
            module:name, a folder or glob of checkpoints, or NAME=A,B,C for a set of training runs.
        episodes: How many levels. The default is 1000.
        levels: test, train, or ids such as 3,7,20-29.
        regret: Add the shortfall from the highest possible climb.
        json: Print JSON in place of the table.
        out: A folder for the episodes, a manifest and a report. The same command resumes there.
        file_format: Of the episodes in that folder.
        ray: The address of a Ray cluster to play on.
        num_threads: The default is the usable cores.
        shard_size: Levels in one unit of work.
    """
    if not policies:
        raise ValueError("name at least one policy, as in: cloudhop eval expert greedy random")
    named, checkpoints = expand([*policies])
    with _progress_bar() as progress:
        comparison = compare(
            named,
            episodes,
            env_id=env,
            levels=_levels(levels),
            seed=seed,
            deterministic=not sample,
            frame_stack=frame_stack,
            vec_normalize=arguments.statistics(vec_normalize),
            regret=regret,
            num_threads=num_threads,
            shard_size=shard_size,
            out=out,
            file_format=file_format,
            checkpoints=checkpoints,
            ray=ray,
            keep_going=True,
            progress=progress,
            **arguments.env_keywords(keywords, maps),
        )
    if json or comparison:
        print(as_json(comparison) if json else comparison)
    for cause in comparison.failures.values():
        print(f"cloudhop: {printable(cause)}", file=sys.stderr)
    return 1 if comparison.failures else 0


def _levels(text: str) -> str | range | list[int]:
    if text in ("test", "train"):
        return text
    ends = [[end.strip() for end in part.split("-")] for part in text.split(",")]
    if not all(len(pair) <= 2 and all(map(str.isdecimal, pair)) for pair in ends):
        raise ValueError(f"--levels must be test, train or ids such as 3,7,20-29, not {text!r}")
    spans = [range(int(pair[0]), int(pair[-1]) + 1) for pair in ends]
    if not all(0 < span.stop - span.start <= 10**8 // len(spans) for span in spans):
        raise ValueError(f"--levels has a range that is backward or too long: {text!r}")
    return spans[0] if len(spans) == 1 else [level for span in spans for level in span]


@contextmanager
def _progress_bar() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress

    columns = *progress.Progress.get_default_columns(), progress.MofNCompleteColumn()
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("episodes", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
