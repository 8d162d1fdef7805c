"""`record`: a clip of an episode that an evaluation plays."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cloudhop import _checks, _core
from cloudhop.envs.base import TICKS_PER_SECOND
from cloudhop.evaluation.api import play_all, prepare
from cloudhop.evaluation.protocol import Protocol
from cloudhop.studies.clip import Clip
from cloudhop.studies.options import game_of, refuse, with_maps_read

_MOST_REPEATS = 1_000_000
_MOST_SECONDS = 1e7


def record(
    policy: Any,
    level: int | None = None,
    *,
    repeat: int = 0,
    seconds: float | None = None,
    levels: str | ArrayLike | None = None,
    episodes: int | None = None,
    **options: Any,
) -> Clip:
    """The episode that `evaluate` plays on a level, given the same `options`.

    Args:
        policy: Any one policy that `evaluate` takes.
        level: The level's id, or a map's index. The default is 0, or the first of `levels`.
        repeat: Which play of the level, where an evaluation has it more than once.
        seconds: Keeps only this much of the episode's start, in game time.
        levels: As the evaluation had them. With `episodes`, they place the episode in the batch
            that it was played in, on which a policy that draws its own random numbers depends.
        episodes: As the evaluation had them.
    """
    refuse("record", options, "out", "ray", "regret", "keep_going", "keep_actions", "checkpoints")
    if isinstance(policy, list | tuple):
        raise TypeError("record shows one episode of one policy: give it one of the set's runs")
    level = None if level is None else _checks.integer("level", level, high=_core.MAX_LEVEL)
    repeat = _checks.integer("repeat", repeat, high=_MOST_REPEATS)
    options = with_maps_read(options)
    game = game_of(options).config
    most_steps = None if seconds is None else _steps_in(seconds, game.frame_skip)
    if game.step_limit is None:
        if most_steps is None:
            raise ValueError("with no time limit, give seconds: a good policy never dies")
        options = options | {"max_episode_steps": most_steps}
    is_alone = levels is None and episodes is None
    if is_alone:
        levels, options = np.full(repeat + 1, level or 0), options | {"shard_size": 1}
    levels = "test" if levels is None else levels
    with prepare([policy], episodes, levels=levels, keep_actions=True, **options) as evaluation:
        place = _place(evaluation.protocol, level, repeat)
        evaluation.play_only(place)
        (run,) = evaluation.runs
        (first,) = run.missing
        # Among others it is played to its end, since each ending changes the batch.
        if is_alone and most_steps:
            evaluation.stop_after(most_steps)
        play_all([evaluation])
        steps = run.episodes["steps"]
        actions = run.actions[steps[first:place].sum() :][: steps[place]][:most_steps]
        (seed,) = evaluation.protocol.seeds(slice(place, place + 1)).tolist()
        return Clip(evaluation.played_by(run), run.episodes["level"].item(place), seed, actions)


def _steps_in(seconds: object, frame_skip: int) -> int:
    if isinstance(seconds, bool) or not isinstance(seconds, Real):
        raise TypeError(f"seconds must be a number, not {seconds!r}")
    if not 0 < float(seconds) <= _MOST_SECONDS:
        raise ValueError(f"seconds must be above 0 and at most {_MOST_SECONDS:,.0f}, not {seconds}")
    # Rounded first, or 0.1 × 3 seconds would take a step more than 0.3.
    return max(1, math.ceil(round(float(seconds) * TICKS_PER_SECOND / frame_skip, 6)))


def _place(protocol: Protocol, level: int | None, repeat: int) -> int:
    """The episode's number in the evaluation."""
    level = protocol.levels.item(0) if level is None else level
    places = np.flatnonzero(protocol.levels == level)
    if len(places) == 0:
        raise ValueError(f"level {level} is not among these {len(protocol.levels):,} levels")
    return places.item(_checks.integer("repeat", repeat, high=len(places) - 1))
