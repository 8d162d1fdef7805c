"""``cloudhop sweep``"""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from cloudhop import studies
from cloudhop.cli import arguments, console
from cloudhop.cli.arguments import (
    ChannelsFirst,
    Episodes,
    Levels,
    Load,
    Sample,
    Seed,
    VecNormalize,
)
from cloudhop.cli.checkpoints import expand
from cloudhop.studies.grid import describe_cell
from cloudhop.studies.sweep_folder import as_json
from cloudhop.studies.sweeping import UnsavedSweep

_Keywords = Annotated[
    list[str],
    Parameter(
        help="Any keyword of the environment. Repeat it for an axis: --gravity 1200 --gravity 1500."
    ),
]


def sweep(
    *policies: str,
    load: Load = None,
    episodes: Episodes = None,
    levels: Levels = "test",
    env: Annotated[list[str] | None, Parameter(name=["--env", "--env-id"])] = None,
    maps: Annotated[list[str] | None, Parameter(name="--map")] = None,
    seed: Seed = 0,
    sample: Sample = False,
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
    **keywords: _Keywords,
) -> int:
    """Evaluate policies in every combination of some rules or ids. A repeated flag is an axis.

    Args:
        policies: As for cloudhop eval.
        env: A game's id. Repeat it for an axis.
        maps: A built-in map, a file, a folder or a glob. Repeat it for an axis.
        regret: Add the shortfall from the highest possible climb.
        json: Print JSON in place of the table.
        out: A folder for each cell's results and a report. The same command resumes there.
        file_format: Of each cell's episodes in that folder.
        ray: The address of a Ray cluster to play on.
        num_envs: Rows in each batch that a Python policy is given.
        num_threads: The default is the usable cores.
        shard_size: Levels in one unit of work.
    """
    given: dict[str, list[Any]] = {"env_id": env or [], "map": maps or []}
    for name, texts in keywords.items():
        given.setdefault(name.replace("-", "_"), []).extend(map(arguments.keyword_value, texts))
    given = {name: values for name, values in given.items() if values}
    if not given:
        raise ValueError("repeat a flag for an axis, as in: --gravity 1200 --gravity 1500")
    axes = {name: values for name, values in given.items() if len(values) > 1} or given
    unsaved = None
    try:
        with console.stdout_to_stderr(), console.progress_bar() as progress:
            found = studies.sweep(
                expand([*policies], load),
                axes,
                episodes,
                levels=arguments.levels(levels),
                seed=seed,
                deterministic=not sample,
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
                **{name: values[0] for name, values in given.items() if name not in axes},
            )
    except UnsavedSweep as error:
        found, unsaved = error.sweep, error
    print(as_json(found) if json else found)
    for cell, cause in found.failures:
        console.tell(f"at {describe_cell(cell)}, {cause}")
    if unsaved:
        raise unsaved
    return 1 if found.failures else 0
