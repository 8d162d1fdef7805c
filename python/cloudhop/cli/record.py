"""``cloudhop record``"""

import signal
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cloudhop import studies
from cloudhop.cli import arguments, console
from cloudhop.cli.arguments import (
    ChannelsFirst,
    Env,
    FrameStack,
    Keywords,
    Load,
    Maps,
    Sample,
    Seed,
    VecNormalize,
)
from cloudhop.cli.checkpoints import one_policy
from cloudhop.evaluation.table import printable
from cloudhop.studies.video import check_suffix


def record(
    policy: str,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    level: int | None = None,
    seconds: float | None = None,
    load: Load = None,
    env: Env = None,
    maps: Maps = None,
    seed: Seed = 0,
    repeat: int = 0,
    sample: Sample = False,
    frame_stack: FrameStack = None,
    channels_first: ChannelsFirst = None,
    vec_normalize: VecNormalize = None,
    levels: str | None = None,
    episodes: int | None = None,
    num_envs: int | None = None,
    shard_size: int = 8192,
    **keywords: Keywords,
) -> None:
    """Write a video of the episode that cloudhop eval plays on a level.

    Args:
        policy: Any one policy that cloudhop eval takes.
        output: A .gif or .mp4 file.
        level: The level's id, or the index of a map. The default is 0, or the first of --levels.
        seconds: Stop after this much game time.
        repeat: Which play of the level, where an evaluation has it more than once.
        levels: As in the evaluation. Only a policy that draws its own random numbers needs this
            flag and the next three, since its play depends on its batch.
        episodes: As in the evaluation.
        num_envs: As in the evaluation.
        shard_size: As in the evaluation.
    """
    check_suffix(output)
    with console.stdout_to_stderr():
        clip = studies.record(
            one_policy(policy, load),
            level,
            repeat=repeat,
            seconds=seconds,
            levels=None if levels is None else arguments.levels(levels),
            episodes=episodes,
            env_id=env,
            seed=seed,
            deterministic=not sample,
            frame_stack=frame_stack,
            channels_first=channels_first,
            vec_normalize=arguments.statistics(vec_normalize),
            num_envs=num_envs,
            shard_size=shard_size,
            **arguments.env_keywords(keywords, maps),
        )
    # By default a scheduler's signal would end the process with its partial file still there.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    clip.save(output)
    print(f"{printable(str(output))}: {clip}")
