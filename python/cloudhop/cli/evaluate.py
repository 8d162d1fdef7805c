"""``cloudhop eval``"""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from cloudhop.cli import arguments, console
from cloudhop.cli.arguments import (
    ChannelsFirst,
    Env,
    Episodes,
    FrameStack,
    Keywords,
    Levels,
    Load,
    Maps,
    Sample,
    Seed,
    VecNormalize,
)
from cloudhop.cli.checkpoints import expand
from cloudhop.evaluation import compare
from cloudhop.evaluation.outputs import UnsavedResults, as_json


def evaluate(
    *policies: str,
    load: Load = None,
    episodes: Episodes = None,
    levels: Levels = "test",
    env: Env = None,
    maps: Maps = None,
    seed: Seed = 0,
    sample: Sample = False,
    frame_stack: FrameStack = None,
    channels_first: ChannelsFirst = None,
    vec_normalize: VecNormalize = None,
    regret: bool = False,
    json: bool = False,
    out: Path | None = None,
    file_format: Annotated[Literal["csv", "parquet"], Parameter(name="--format")] = "csv",
    ray: str | None = None,
    num_envs: int | None = None,
    num_threads: int | None = None,
    shard_size: int = 8192,
    **keywords: Keywords,
) -> int:
    """Play the same levels with each policy, and print their figures.

    Args:
        policies: random, greedy, expert, ppo, solver, a .safetensors, .onnx or .zip file,
            module:name, a folder or glob of checkpoints, a pattern such as
            runs/{name}/seed{run}/step{step}.onnx, or NAME=A,B,C for a set of training runs.
        regret: Add the shortfall from the highest possible climb.
        json: Print JSON in place of the table.
        out: A folder for the episodes, a manifest and a report. The same command resumes there.
        file_format: Of the episodes in that folder.
        ray: The address of a Ray cluster to play on.
        num_envs: Rows in each batch that a Python policy is given.
        num_threads: The default is the usable cores.
        shard_size: Levels in one unit of work.
    """
    unsaved = None
    try:
        with console.stdout_to_stderr(), console.progress_bar() as progress:
            comparison = compare(
                expand([*policies], load),
                episodes,
                env_id=env,
                levels=arguments.levels(levels),
                seed=seed,
                deterministic=not sample,
                frame_stack=frame_stack,
                channels_first=channels_first,
                vec_normalize=arguments.statistics(vec_normalize),
                regret=regret,
                num_envs=num_envs,
                num_threads=num_threads,
                shard_size=shard_size,
                out=out,
                file_format=file_format,
                ray=ray,
                keep_going=True,
                progress=progress,
                **arguments.env_keywords(keywords, maps),
            )
    except UnsavedResults as error:
        comparison, unsaved = error.comparison, error
    if json or comparison:
        print(as_json(comparison) if json else comparison)
    for cause in comparison.failures.values():
        console.tell(cause)
    if unsaved:
        raise unsaved
    return 1 if comparison.failures else 0
