"""Names for the numbers in infos, results and level listings."""

from enum import IntEnum


class Outcome(IntEnum):
    """How an episode ended."""

    FELL = 1
    STORM = 2
    TIME = 3
    GOAL = 4


class Kind(IntEnum):
    """What a cloud is."""

    WHITE = 0
    GRAY = 1
    STORM = 2
