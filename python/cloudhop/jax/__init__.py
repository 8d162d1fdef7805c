"""Cloud Hop as a gymnax environment, for use inside ``jit``, ``scan`` and ``vmap``."""

from cloudhop._optional import require

require("gymnax", "cloudhop.jax")

from cloudhop.jax.environment import CloudHop, EnvParams, EnvState, make  # noqa: E402
from cloudhop.jax.words import level_ids, level_words  # noqa: E402

__all__ = ["CloudHop", "EnvParams", "EnvState", "level_ids", "level_words", "make"]
