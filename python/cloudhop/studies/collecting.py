"""`trajectories`: every step of the episodes that an evaluation plays."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop import _checks, _core
from cloudhop.envs.definition import Definition
from cloudhop.envs.registry import stacking_of
from cloudhop.evaluation.api import Evaluation, check_address, play_all, prepare
from cloudhop.evaluation.protocol import DEFAULT_EPISODES, MOST_EPISODES
from cloudhop.studies.dataset import Trajectories
from cloudhop.studies.memory import fits
from cloudhop.studies.options import game_of, refuse, with_maps_read

_SAMPLE = 64
# Episodes of the default length are played whole, so that a refusal can state their true size.
_SHORTEST_TRIAL_STEPS = 512
# An action and a reward, and the action again as it is kept during play.
_BYTES_BESIDE_OBSERVATION = 8 + 8 + 2


def trajectories(
    policy: Any, episodes: int | None = None, *, ray: str | None = None, **options: Any
) -> Trajectories:
    """The observations, actions and rewards of the episodes that `evaluate` would play.

    It takes the options of `evaluate`, but for `out`. The observations are those of ``gym.make``
    with the same keywords, before any `transform` or normalisation.
    """
    refuse("trajectories", options, "out", "keep_going", "keep_actions")
    check_address(ray)
    options = with_maps_read(options)
    given = {name: options.get(name) for name in ("frame_stack", "channels_first")}
    stated = stacking_of(options.get("env_id"), **given)
    stacking = {name: value for name, value in stated.items() if value is not None}
    definition = game_of(options).changed(**stacking)
    runs = len(policy) if isinstance(policy, list | tuple) else 1
    _require_memory(definition, runs * _count(episodes, options.get("levels")), 1, "at least")
    with prepare([policy], episodes, keep_actions=True, **options) as evaluation:
        count = runs * len(evaluation.protocol.levels)
        if not fits(_size(definition, count, definition.config.step_limit or 1)):
            _check_by_sample(policy, options, evaluation.protocol.levels, definition, count)
        play_all([evaluation], ray)
        (result,) = evaluation.finish().values()
        _require_memory(definition, count, result.episodes["steps"].mean(), "")
        seeds = evaluation.protocol.seeds(slice(None))
        arrays = _replayed(evaluation, runs, stacking, options.get("num_threads"))
    return Trajectories(result, np.tile(seeds, runs), *arrays)


def _count(episodes: Any, levels: Any) -> int:
    """Before the levels are listed, which for a hundred million takes seconds."""
    if episodes is not None:
        return _checks.integer("episodes", episodes, 1, MOST_EPISODES)
    if levels is None or isinstance(levels, str):
        return DEFAULT_EPISODES
    return len(levels) if isinstance(levels, Sized) and getattr(levels, "ndim", None) != 0 else 1


def _size(definition: Definition, episodes: int, mean_steps: float) -> int:
    game = definition.config
    observation = math.prod(game.observation_shape) * (1 if game.has_pixels else 4)
    return int(episodes * (observation + mean_steps * (observation + _BYTES_BESIDE_OBSERVATION)))


def _require_memory(definition: Definition, episodes: int, mean_steps: float, about: str) -> None:
    size = _size(definition, episodes, mean_steps)
    if not fits(size):
        amount = f"{about} {size / 1e9:,.1f} GB".strip()
        raise MemoryError(
            f"{episodes:,} episodes take {amount}, which is more than is free: collect them in "
            "parts with levels=, or lower time_limit or image_size"
        )


def _check_by_sample(
    policy: Any,
    options: dict[str, Any],
    levels: NDArray[np.int64],
    definition: Definition,
    count: int,
) -> None:
    """Where the longest episodes would not fit, a few tell whether this policy's will."""
    sample = levels[:: math.ceil(len(levels) / _SAMPLE)]
    options = options | {"levels": sample, "regret": False, "progress": None}
    too_long = _SHORTEST_TRIAL_STEPS
    while fits(_size(definition, count, too_long)):
        too_long *= 2
    with prepare([policy], **options) as trial:
        # Play without a limit in sight must end too. A mean of shortened episodes only errs low.
        trial.stop_after(2 * too_long)
        play_all([trial])
        steps = np.concatenate([run.episodes["steps"] for run in trial.runs])
    # Only what is clearly too large is refused here. The exact size is checked after play.
    error = steps.std() / math.sqrt(len(steps)) * (len(sample) < len(levels))
    _require_memory(definition, count, max(1, steps.mean() - 3 * error), "over")


def _replayed(
    evaluation: Evaluation, count: int, stacking: dict[str, Any], num_threads: Any
) -> list[NDArray[Any]]:
    """The observations, actions and rewards of the first `count` runs."""
    protocol, parts = evaluation.protocol, []
    # The solver's actions do not stick, so in a set with others it needs a call of its own.
    for definition, group in itertools.groupby(evaluation.runs[:count], evaluation.played_by):
        runs = [*group]
        actions = np.concatenate([run.actions for run in runs])
        observations, rewards = _core.replay(
            definition.changed(**stacking).config,
            np.tile(protocol.levels, len(runs)),
            np.tile(protocol.seeds(slice(None)), len(runs)),
            actions,
            np.concatenate([run.episodes["steps"] for run in runs]),
            _checks.thread_count(num_threads),
        )
        parts.append([observations, actions.astype(np.int64), rewards])
    return parts[0] if len(parts) == 1 else [*map(np.concatenate, zip(*parts, strict=True))]
