"""``cloudhop record``"""

import itertools
import math
import signal
import sys
from pathlib import Path
from typing import Annotated

import numpy as np
from cyclopts import Parameter

from cloudhop import _checks, _core
from cloudhop.cli import arguments
from cloudhop.cli.arguments import Env, FrameStack, Keywords, Maps, Sample, Seed, VecNormalize
from cloudhop.enums import Outcome
from cloudhop.envs.base import TICKS_PER_SECOND
from cloudhop.envs.registry import definition_of
from cloudhop.evaluation.play import Evaluator
from cloudhop.evaluation.table import printable
from cloudhop.policies.agent import Agent
from cloudhop.policies.description import Options
from cloudhop.policies.source import Source
from cloudhop.studies.video import Frames, check_suffix, write_video


def record(
    policy: str,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    level: int = 0,
    seconds: float | None = None,
    env: Env = None,
    maps: Maps = None,
    seed: Seed = 0,
    repeat: int = 0,
    sample: Sample = False,
    frame_stack: FrameStack = 1,
    vec_normalize: VecNormalize = None,
    **keywords: Keywords,
) -> None:
    """Write a video of the episode that cloudhop eval plays on a level.

    Args:
        policy: Any one policy that cloudhop eval takes.
        output: A .gif or .mp4 file.
        level: The level's id, or the index of a map.
        seconds: Stop after this much game time.
        repeat: Which play of the level, where an evaluation has it more than once.
    """
    check_suffix(output)
    source = Source.of(policy)
    definition = definition_of(env, arguments.env_keywords(keywords, maps))
    whole = definition
    fps = TICKS_PER_SECOND // definition.game.frame_skip
    if seconds is not None:
        if not 0 < seconds < 1e12:
            raise ValueError(f"--seconds must be above 0, not {seconds}")
        steps = math.ceil(seconds * fps)
        definition = definition.changed(
            max_episode_steps=min(steps, definition.game.step_limit or steps)
        )
    if definition.game.step_limit is None:
        raise ValueError("with no time limit, give --seconds: a good policy never dies")
    if source.built_in == "solver":
        definition = definition.changed(repeat_action_probability=0.0, obs_type="clouds")
    elif source.built_in:
        definition = definition.changed(obs_type="clouds")
    levels = _checks.integers("level", [level]).view(np.int64)
    repeats = _checks.integers("repeat", [repeat]).view(np.int64)
    episode = levels, _core.episode_seeds(_checks.integer("seed", seed), levels, repeats)
    options = Options.checked(
        deterministic=not sample,
        seed=seed,
        frame_stack=frame_stack,
        vec_normalize=arguments.statistics(vec_normalize),
    )
    rollout = _core.Rollout(definition.game, *episode, 1, 1)
    # The solver plans for the whole episode, however little of it is shown.
    planned = whole if source.built_in == "solver" and whole.game.step_limit else definition
    # By default a scheduler's signal would end the process with its partial file still there.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    write_video(
        output,
        _frames(rollout, Evaluator(planned, options).bind(source), level, int(episode[1][0])),
        fps,
    )
    (height,), (steps,), (outcome,) = rollout.columns()
    ending = Outcome(outcome).name.lower()
    print(f"{printable(str(output))}: {height:.1f} m in {steps} steps, ended by {ending}")


def _frames(rollout: _core.Rollout, agent: Agent, level: int, seed: int) -> Frames:
    plan = agent.definition.game.solve([level], 1)[0][1] if agent.is_solver else b""
    planned = itertools.chain(plan, itertools.repeat(1))
    observations = rollout.observe()
    yield rollout.render()
    with agent.playing(seed):
        while True:
            following = rollout.step(
                [next(planned)] if agent.is_solver else agent.act(observations, rollout)
            )
            yield rollout.render()
            if following is None:
                return
            observations = following
