"""The single and the vector environment on tile maps."""

import os
from dataclasses import replace
from typing import Any

from gymnasium.envs.registration import EnvSpec

from cloudhop import _checks, _core
from cloudhop.envs.base import Controls, fixed
from cloudhop.envs.definition import Definition
from cloudhop.envs.single import CloudHopEnv
from cloudhop.envs.vector import CloudHopVectorEnv
from cloudhop.maps import DEFAULT_MAP, Suite


def define_tiles(map: Any = DEFAULT_MAP, auto_jump: bool = True, **keywords: Any) -> Definition:
    return Definition(keywords, Suite.of(map), _checks.flag("auto_jump", auto_jump))


class MapControls(Controls):
    """What the two environments add to those of the endless game."""

    define = staticmethod(define_tiles)
    map = fixed("map", lambda env: env.definition.maps, "call set_maps(maps)")
    auto_jump = fixed("auto_jump", lambda env: env.definition.auto_jump)
    _spec: EnvSpec | None = None

    def set_maps(self, maps: Any) -> None:
        """Makes `maps`, in any form that `map=` takes, the levels from each game's next episode.

        Episodes then draw evenly from all of them, until `set_levels` says otherwise.
        """
        suite = Suite.of(maps)
        definition = replace(self._definition, maps=suite)
        _core.set_maps(self._batch, suite.parsed)
        self._definition, self._levels = definition, None
        self._batch_keywords = self._batch_keywords | {"start_level": 0, "num_levels": None}

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        # Gymnasium copies, pickles and reuses the keywords, which an iterator would not survive.
        given = DEFAULT_MAP if spec is None else spec.kwargs.get("map", DEFAULT_MAP)
        if spec is not None and not isinstance(given, str | os.PathLike | list | tuple | dict):
            spec = replace(spec, kwargs=spec.kwargs | {"map": self.map.to_dict()})
        self._spec = spec

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_retired_maps": _core.retired_maps(self._batch)}

    def _new_batch(self) -> _core.Batch:
        batch = super()._new_batch()
        if retired := self.__dict__.pop("_retired_maps", None):
            _core.set_retired_maps(batch, retired)
        return batch


class TilesEnv(MapControls, CloudHopEnv):
    """One game on tile maps. It also takes `map`, `auto_jump` and `objective`."""


class TilesVectorEnv(MapControls, CloudHopVectorEnv):
    """Many games on tile maps. It also takes `map`, `auto_jump` and `objective`."""
