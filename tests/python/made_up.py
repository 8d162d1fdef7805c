"""Comparisons of heights that no policy played, for tests of the statistics."""

from functools import cache

import numpy as np

from cloudhop import Outcome
from cloudhop.evaluation.assembly import Assembly
from cloudhop.evaluation.protocol import Protocol


@cache
def _protocol(episodes, maps):
    keywords = {"map": ["gap"] * maps} if maps else {}
    # So long that no table has a yardstick play.
    return Protocol.of(None, keywords | {"time_limit": 10**6}, "test", episodes, 0)


def comparison_of(maps=None, **heights):
    """Holds tables of runs × episodes. Below 100 m an episode fell; above, it timed out or won."""
    entries = [
        {"name": name, "listed": True, "runs": [{"source": name}] * len(table)}
        for name, table in heights.items()
    ]
    rows = np.concatenate([*heights.values()])
    assembly = Assembly(_protocol(rows.shape[1], maps), entries, regret=False, points={})
    for episodes, row in zip(assembly.rows, rows, strict=True):
        episodes["height"] = row
        episodes["outcome"] = np.where(
            row < 100, Outcome.FELL, Outcome.GOAL if maps else Outcome.TIME
        )
    return assembly.finish({}, deterministic=True, conduct={})
