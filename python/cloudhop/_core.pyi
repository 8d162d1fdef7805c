from collections.abc import Sequence
from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "FIRST_TEST_LEVEL",
    "MAX_LEVEL",
    "MAX_THREADS",
    "VERSION",
    "Batch",
    "Game",
    "Map",
    "Mlp",
    "Player",
    "Rollout",
    "choose",
    "episode_seeds",
    "generate_maps",
    "hash",
    "play",
    "search_maps",
    "usable_cores",
]

VERSION: str
FIRST_TEST_LEVEL: int
MAX_LEVEL: int
MAX_THREADS: int

_Indices = NDArray[np.uint64] | None
_Columns = tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int8]]

def generate_maps(
    count: int, seed: int, auto_jump: bool, difficulty: tuple[float, float], num_threads: int
) -> list[str]: ...
def search_maps(game: Game, num_threads: int) -> list[tuple[str, float, bytes]]: ...
def usable_cores() -> int: ...
def hash(seed: int, index: int) -> int: ...
def episode_seeds(
    seed: int, levels: NDArray[np.int64], repeats: NDArray[np.int64]
) -> NDArray[np.uint64]: ...
def choose(logits: NDArray[np.float32], noise: NDArray[np.uint64] | None) -> NDArray[np.int64]: ...
def play(
    game: Game,
    players: Sequence[Player | Mlp],
    levels: NDArray[np.int64],
    seeds: NDArray[np.uint64],
    deterministic: bool,
    num_threads: int,
) -> _Columns: ...

@final
class Map:
    def __new__(cls, text: str) -> Self: ...

@final
class Game:
    def __new__(
        cls,
        *,
        rules: dict[str, Any],
        frame_skip: int,
        time_limit: float | None,
        repeat_action_probability: float,
        max_episode_steps: int | None,
        tiles: tuple[list[Map], bool] | None,
        image: tuple[int, int, bool] | None,
    ) -> Self: ...
    @property
    def action_count(self) -> int: ...
    @property
    def observation_shape(self) -> list[int]: ...
    @property
    def has_pixels(self) -> bool: ...
    @property
    def map_count(self) -> int | None: ...
    @property
    def frame_skip(self) -> int: ...
    @property
    def step_limit(self) -> int | None: ...
    @property
    def repeat_action_probability(self) -> float: ...
    @property
    def rules(self) -> list[tuple[str, float]]: ...
    def clouds(
        self, id: int, up_to: float
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.uint8]]: ...
    def solve(
        self, levels: list[int], num_threads: int
    ) -> list[tuple[float, bytes, bool | None]]: ...

@final
class Batch:
    def __new__(
        cls,
        game: Game,
        *,
        num_envs: int | None,
        num_threads: int | None,
        start_level: int,
        num_levels: int | None,
        autoreset: str,
        copy: bool,
    ) -> Self: ...
    @property
    def begun(self) -> bool: ...
    def reset(
        self, seed: Any, levels: Any, mask: NDArray[np.bool_] | None
    ) -> tuple[NDArray[Any], dict[str, Any]]: ...
    def step(
        self, actions: Any
    ) -> tuple[
        NDArray[Any], NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]
    ]: ...
    def step_one(self, action: Any) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]: ...
    def render(self) -> NDArray[np.uint8]: ...
    def get_states(self, indices: _Indices) -> list[bytes]: ...
    def set_states(self, states: list[bytes], indices: _Indices, seed: Any) -> NDArray[Any]: ...
    def set_rules(self, indices: _Indices, rules: dict[str, Any]) -> None: ...
    def set_levels(self, ids: NDArray[np.uint64], weights: NDArray[np.float64] | None) -> None: ...
    def rule_values(self, rule: int) -> list[float]: ...
    def chicks(self) -> NDArray[np.float64]: ...

@final
class Mlp:
    def __new__(cls, flat: NDArray[np.float32], sizes: list[int], activation: str) -> Self: ...
    @staticmethod
    def from_bytes(bytes: bytes) -> Mlp: ...
    def to_bytes(self) -> bytes: ...
    def flat(self) -> NDArray[np.float32]: ...
    @property
    def sizes(self) -> list[int]: ...
    @property
    def activation(self) -> str: ...
    def logits(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]: ...

@final
class Player:
    def __new__(cls, name: str, game: Game) -> Self: ...
    def act(
        self, observations: NDArray[np.float32], noise: NDArray[np.uint64]
    ) -> NDArray[np.int64]: ...

@final
class Rollout:
    def __new__(
        cls,
        game: Game,
        levels: NDArray[np.int64],
        seeds: NDArray[np.uint64],
        rows: int,
        num_threads: int,
    ) -> Self: ...
    @property
    def ended(self) -> int: ...
    def observe(self) -> NDArray[Any]: ...
    def step(self, actions: Any) -> NDArray[Any] | None: ...
    def started(self) -> NDArray[np.bool_]: ...
    def noise(self) -> NDArray[np.uint64]: ...
    def columns(self) -> _Columns: ...
    def render(self) -> NDArray[np.uint8]: ...
