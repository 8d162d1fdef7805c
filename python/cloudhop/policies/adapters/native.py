"""Networks and players that run in Rust."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from cloudhop import _core
from cloudhop.policies.description import Network, Rows
from cloudhop.policies.mlp import Mlp


class NativeNetwork(Network):
    returns = "logits"
    takes_any_rows = True

    def __init__(self, mlp: Mlp) -> None:
        self.mlp = mlp

    def __call__(self, inputs: NDArray[Any], rows: Rows, deterministic: bool) -> Any:
        return self.mlp.logits(inputs.reshape(len(inputs), -1))


class NativePlayer(Network):
    def __init__(self, player: _core.Player) -> None:
        self.player = player

    def __call__(self, inputs: NDArray[Any], rows: Rows, deterministic: bool) -> Any:
        return self.player.act(inputs, rows.noise())


class Solver(Network):
    """It is never called: it plans a whole level, and an evaluation replays the plan."""


def built_in(name: str, game: _core.Config) -> Network:
    if name == "solver":
        return Solver()
    if name != "ppo":
        return NativePlayer(_core.Player(name, game))
    if game.map_count is not None:
        raise ValueError("ppo is for the endless game, and cannot play a map")
    return NativeNetwork(_shipped_network())


@cache
def _shipped_network() -> Mlp:
    return Mlp.load(Path(__file__).parent.with_name("ppo.safetensors"))
