"""The native vector environment as a Stable-Baselines3 ``VecEnv``."""

from cloudhop._optional import require

require("stable_baselines3", "cloudhop.sb3", "stable-baselines3")

from cloudhop.sb3.make import make_vec_env  # noqa: E402
from cloudhop.sb3.vec_env import CloudHopVecEnv  # noqa: E402

__all__ = ["CloudHopVecEnv", "make_vec_env"]
