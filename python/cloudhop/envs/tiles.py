"""The single and the vector environment on tile maps."""

from typing import Any

from cloudhop import _checks
from cloudhop.envs.definition import Definition
from cloudhop.envs.single import CloudHopEnv
from cloudhop.envs.vector import CloudHopVectorEnv
from cloudhop.maps import DEFAULT_MAP, Suite


def define_tiles(map: Any = DEFAULT_MAP, auto_jump: bool = True, **keywords: Any) -> Definition:
    return Definition(keywords, Suite.of(map), _checks.flag("auto_jump", auto_jump))


class TilesEnv(CloudHopEnv):
    """The game on tile maps. It also takes `map` and `auto_jump`."""

    define = staticmethod(define_tiles)


class TilesVectorEnv(CloudHopVectorEnv):
    """The game on tile maps. It also takes `map`, which may be a list, and `auto_jump`."""

    define = staticmethod(define_tiles)
