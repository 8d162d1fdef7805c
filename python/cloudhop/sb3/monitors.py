"""What SB3's ``Monitor`` keeps and writes, for every game of a batch."""

from __future__ import annotations

import csv
import os
import time
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor, ResultsWriter

from cloudhop import _checks
from cloudhop.envs import CloudHopVectorEnv

_INFO_KEYS = ("level", "height", "outcome")


class Monitors:
    """The keywords are ``Monitor``'s. With a `folder`, each game has a file there."""

    def __init__(
        self,
        games: CloudHopVectorEnv,
        folder: str | os.PathLike[str] | None = None,
        start_index: int = 0,
        *,
        allow_early_resets: bool = True,
        info_keywords: Sequence[str] = (),
        override_existing: bool = True,
    ) -> None:
        for key in info_keywords:
            _checks.choice("each of info_keywords", key, _INFO_KEYS)
        count = games.num_envs
        self._allow_early_resets, self._info_keywords = allow_early_resets, tuple(info_keywords)
        self._start_time, self._total_steps, self._has_begun = time.time(), 0, False
        self._returns, self._first_steps = np.zeros(count), np.zeros(count, np.int64)
        self._finished = [array("d") for _ in range(count)]
        """For each game, the return, length and time of one episode after another."""
        self._files: list[Path] = []
        if folder is not None:
            header = {"t_start": self._start_time, "env_id": games.spec and games.spec.id}
            for rank in range(start_index, start_index + count):
                path = Path(folder, f"{rank}.{Monitor.EXT}").absolute()
                needs_header = override_existing or not path.exists()
                ResultsWriter(str(path), header, self._info_keywords, needs_header).close()
                self._files.append(path)

    def check_reset(self) -> None:
        if self._has_begun and not self._allow_early_resets:
            raise RuntimeError("episodes are under way, and allow_early_resets is False")

    def reset(self) -> None:
        self._returns[:], self._first_steps[:], self._has_begun = 0, self._total_steps, True

    def step(self, rewards: NDArray[np.float64]) -> None:
        self._returns += rewards
        self._total_steps += 1

    def finish(self, games: NDArray[np.intp], infos: list[dict[str, Any]]) -> None:
        """Adds ``episode`` to the info of each of these games, whose episodes have just ended."""
        elapsed = round(time.time() - self._start_time, 6)
        totals, first_steps = self._returns[games].tolist(), self._first_steps[games].tolist()
        self._returns[games], self._first_steps[games] = 0, self._total_steps
        for game, total, first_step in zip(games.tolist(), totals, first_steps, strict=True):
            info, length = infos[game], self._total_steps - first_step
            info["episode"] = episode = {"r": round(total, 6), "l": length, "t": elapsed}
            for key in self._info_keywords:
                episode[key] = info[key]
            self._finished[game].extend((total, length, elapsed))
            if self._files:
                # Opened each time, since a batch may have more games than a process may have files.
                with self._files[game].open("a", newline="") as file:
                    csv.writer(file).writerow(episode.values())

    def get_total_steps(self, game: int) -> int:
        return self._total_steps

    def get_episode_rewards(self, game: int) -> list[float]:
        return self._finished[game][0::3].tolist()

    def get_episode_lengths(self, game: int) -> list[int]:
        return [*map(int, self._finished[game][1::3])]

    def get_episode_times(self, game: int) -> list[float]:
        return self._finished[game][2::3].tolist()
