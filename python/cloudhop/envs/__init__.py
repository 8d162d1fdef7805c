"""The Gymnasium environments."""

from typing import Any

import gymnasium as gym

from cloudhop.envs.single import CloudHopEnv
from cloudhop.envs.tiles import TilesEnv, TilesVectorEnv
from cloudhop.envs.vector import CloudHopVectorEnv

__all__ = ["CloudHopEnv", "CloudHopVectorEnv", "TilesEnv", "TilesVectorEnv", "register"]

_HARD = {"cloud_width": 32, "start_height": 780, "gray_chance": 1.0, "storm_chance": 1.0}
_THEMES = {"theme": "level", "obs_type": "rgb", "image_size": (64, 64)}


def register() -> None:
    ids: list[tuple[str, str, dict[str, Any]]] = [
        ("CloudHop-v0", "CloudHop", {}),
        ("CloudHopHard-v0", "CloudHop", _HARD),
        ("CloudHopNight-v0", "CloudHop", {"flash_ticks": 4}),
        ("CloudHopVaried-v0", "CloudHop", {"rule_sets": "varied"}),
        ("CloudHopThemes-v0", "CloudHop", _THEMES),
        ("CloudHopTiles-v0", "Tiles", {}),
        ("CloudHopTiles-v1", "Tiles", {"objective": "goal"}),
    ]
    for env_id, name, keywords in ids:
        # The core counts time and checks the order of calls itself, so no wrapper is needed.
        gym.register(
            env_id,
            entry_point=f"cloudhop.envs:{name}Env",
            vector_entry_point=f"cloudhop.envs:{name}VectorEnv",
            order_enforce=False,
            disable_env_checker=True,
            kwargs=dict(keywords),
        )
