"""Maps made at random."""

from numbers import Real

import numpy as np

from cloudhop import _checks, _core

MOST_MAPS = 10_000_000


def generate_maps(
    count: int,
    seed: int = 0,
    *,
    auto_jump: bool = True,
    difficulty: float | tuple[float, float] = (0.0, 1.0),
    num_threads: int | None = None,
) -> list[str]:
    """The texts of `count` maps, each of which can be finished under the default rules.

    Args:
        count: How many. A longer list of the same seed begins with the shorter one.
        seed: Gives the same maps on every machine.
        auto_jump: The jump mode in which the solver has finished each map.
        difficulty: From 0 to 1, or a pair between which each map's is drawn.
        num_threads: The default is the usable cores.
    """
    ends = [difficulty] * 2 if np.ndim(difficulty) == 0 else [*np.asarray(difficulty, object)]
    if len(ends) != 2 or not all(isinstance(end, Real) for end in ends):
        raise TypeError(f"difficulty must be a number or a pair of numbers, not {difficulty!r}")
    low, high = np.array(ends, np.float64)
    return _core.generate_maps(
        _checks.integer("count", count, high=MOST_MAPS),
        _checks.integer("seed", seed),
        _checks.flag("auto_jump", auto_jump),
        (low, high),
        _checks.thread_count(num_threads),
    )
