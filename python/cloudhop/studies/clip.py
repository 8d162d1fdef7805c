"""One episode as a video."""

from __future__ import annotations

import base64
import os
import tempfile
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cloudhop import _core
from cloudhop.enums import Outcome
from cloudhop.envs.base import TICKS_PER_SECOND
from cloudhop.envs.definition import Definition
from cloudhop.studies.memory import fits
from cloudhop.studies.video import Frames, write_video


class Clip:
    """Holds only the actions, and draws its frames when they are asked for."""

    def __init__(
        self, definition: Definition, level: int, seed: int, actions: NDArray[np.uint8]
    ) -> None:
        self._definition = definition.changed(obs_type="clouds", max_episode_steps=len(actions))
        self.level, self.seed, self.actions = level, seed, actions.astype(np.int64)
        self.fps = TICKS_PER_SECOND // definition.config.frame_skip
        rollout = self._begin()
        for action in actions[:, None]:
            rollout.step(action)
        (height,), (steps,), (outcome,) = rollout.columns()
        self.height, self.steps, self.outcome = float(height), int(steps), Outcome(outcome)

    @cached_property
    def frames(self) -> NDArray[np.uint8]:
        """The canvas at the start and after each step: (steps + 1, 600, 360, 3)."""
        canvas, count = self._begin().render(), self.steps + 1
        if not fits(count * canvas.nbytes):
            raise MemoryError(
                f"{count:,} frames take {count * canvas.nbytes / 1e9:,.1f} GB: record fewer "
                "seconds, or call save(), which holds one frame at a time"
            )
        frames = np.empty((count, *canvas.shape), np.uint8)
        for place, frame in enumerate(self._drawn()):
            frames[place] = frame
        return frames

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a ``.gif`` or ``.mp4`` file. If that fails, an older one stays as it was."""
        write_video(Path(path).expanduser(), self._drawn(), self.fps)

    def _begin(self) -> _core.Rollout:
        episode = np.array([self.level], np.int64), np.array([self.seed], np.uint64)
        return _core.Rollout(self._definition.config, *episode, 1, 1)

    def _drawn(self) -> Frames:
        rollout = self._begin()
        yield rollout.render()
        for action in self.actions[:, None]:
            rollout.step(action)
            yield rollout.render()

    def __str__(self) -> str:
        return f"{self.height:.1f} m in {self.steps} steps, ended by {self.outcome.name.lower()}"

    def __repr__(self) -> str:
        return f"<Clip of level {self.level}: {self}>"

    def _repr_html_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := Path(folder, "clip.mp4"))
            video = base64.b64encode(path.read_bytes()).decode()
        return (
            f'<video controls autoplay loop muted src="data:video/mp4;base64,{video}"></video>'
            f"<p>Level {self.level}: {self}</p>"
        )
