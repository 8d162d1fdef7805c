"""The Gymnasium environments."""

import gymnasium as gym

from cloudhop.envs.single import CloudHopEnv
from cloudhop.envs.tiles import TilesEnv, TilesVectorEnv
from cloudhop.envs.vector import CloudHopVectorEnv

__all__ = ["CloudHopEnv", "CloudHopVectorEnv", "TilesEnv", "TilesVectorEnv", "register"]

_HARD = {"cloud_width": 32, "start_height": 780, "gray_chance": 1.0, "storm_chance": 1.0}


def register() -> None:
    for env_id, name, keywords in [
        ("CloudHop-v0", "CloudHop", {}),
        ("CloudHopHard-v0", "CloudHop", _HARD),
        ("CloudHopTiles-v0", "Tiles", {}),
    ]:
        # The core counts time and checks the order of calls itself, so no wrapper is needed.
        gym.register(
            env_id,
            entry_point=f"cloudhop.envs:{name}Env",
            vector_entry_point=f"cloudhop.envs:{name}VectorEnv",
            order_enforce=False,
            disable_env_checker=True,
            kwargs=dict(keywords),
        )
