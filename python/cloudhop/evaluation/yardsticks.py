"""The heights of the expert and of the solver, which other policies are measured against."""

from __future__ import annotations

from cloudhop.evaluation.margins import Floats
from cloudhop.evaluation.play import play_built_in
from cloudhop.evaluation.protocol import Protocol

# A table has them play unasked only up to this many ticks, which take about a second.
_CHEAP_TICKS = {"expert": 20_000_000, "solver": 4_000_000}


class Yardsticks:
    """Each plays an evaluation's episodes when it is first needed, unless it took part."""

    def __init__(self, protocol: Protocol, num_threads: int) -> None:
        self._protocol, self._num_threads = protocol, num_threads
        self._heights: dict[str, Floats] = {}

    def offer(self, player: str, heights: Floats) -> None:
        """Takes the heights of a built-in policy, if it is one of the two."""
        if player in _CHEAP_TICKS:
            self._heights[player] = heights

    def is_at_hand(self, player: str) -> bool:
        game = self._protocol.definition.config
        ticks = len(self._protocol.levels) * (game.step_limit or 0) * game.frame_skip
        return game.map_count is None and (player in self._heights or ticks <= _CHEAP_TICKS[player])

    def heights(self, player: str) -> Floats:
        protocol = self._protocol
        if protocol.maps is not None:
            raise ValueError(
                "there is no optimum and no expert on maps, which are about their goal: "
                "see goal_rate"
            )
        if player not in self._heights:
            self._heights[player] = play_built_in(player, protocol, self._num_threads)["height"]
        return self._heights[player]
