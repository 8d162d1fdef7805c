"""Ties Gymnasium's ``np_random`` to the core's own random streams."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium.utils import seeding
from numpy.typing import NDArray

from cloudhop import _core

_UNKNOWN_SEED = -1


class Seeded:
    """As in Gymnasium's own environments, ``np_random_seed`` replays the episodes since the last
    seeding, and a generator that is assigned to ``np_random`` decides the later ones.

    The core never draws from the generator while it plays. It takes one seed at the next reset.
    """

    _np_random: np.random.Generator | None = None
    _np_random_seed: int | None = None
    _generator_is_new = False

    @property
    def np_random(self) -> np.random.Generator:
        if self._np_random is None:
            self._np_random = seeding.np_random(self.np_random_seed)[0]
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        if not isinstance(generator, np.random.Generator):
            raise TypeError(f"np_random must be a numpy.random.Generator, not {generator!r}")
        self._np_random, self._np_random_seed = generator, _UNKNOWN_SEED
        self._generator_is_new = True

    @property
    def np_random_seed(self) -> int:
        """The last seed, or -1 if no one seed would replay the episodes."""
        if self._np_random_seed is None:
            # Gymnasium's own has 128 bits, which is more than a reset takes.
            self._np_random_seed = int(np.random.SeedSequence().generate_state(1, np.uint64)[0])
        return self._np_random_seed

    def _reset_core(
        self, batch: _core.Batch, seed: Any, levels: Any, mask: Any
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        """Resets `batch` with `seed`, or else with what ``np_random`` stands for."""
        if seed is None and self._generator_is_new:
            before = self.np_random.bit_generator.state
            try:
                result = batch.reset(self.np_random.integers(2**64, dtype=np.uint64), levels, mask)
            except BaseException:
                self.np_random.bit_generator.state = before
                raise
            self._generator_is_new = mask is not None and not mask.all()
            return result
        if seed is None:
            return batch.reset(None if batch.begun else self.np_random_seed, levels, mask)
        result = batch.reset(seed, levels, mask)
        self._generator_is_new = False
        if isinstance(seed, list):
            first = next(int(one) for one in seed if one is not None)
            self._np_random, self._np_random_seed = seeding.np_random(first)[0], _UNKNOWN_SEED
        else:
            self._np_random, self._np_random_seed = seeding.np_random(int(seed))
        return result
