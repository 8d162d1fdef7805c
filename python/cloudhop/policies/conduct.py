"""What a table may say about how a policy played."""

from typing import NamedTuple


class Conduct(NamedTuple):
    choice: str | None = None
    """``"argmax"``, ``"sampled"`` or ``"ε-greedy"``. None if the policy chose by itself."""
    statistics: str | None = None
    """Where the statistics that normalised its observations came from, if any did."""
