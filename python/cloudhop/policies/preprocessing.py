"""From the game's observations to a network's inputs."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop import _core
from cloudhop.policies.description import Options, Rows, Shape
from cloudhop.policies.normalization import Statistics


class Preprocessing:
    """In the order of training: the transform, then the stack, with statistics where they fit."""

    def __init__(self, options: Options, input_shape: Shape | None) -> None:
        self._options, self._input_shape = options, input_shape
        self.frame_stack = options.frame_stack or 1
        self._is_planned = self._does_nothing = False
        self._channels_first = bool(options.channels_first)
        self._before: list[Statistics] = []
        self._after: list[Statistics] = []
        self._stack: _core.FrameStack | None = None
        self._stacked_rows = 0

    @property
    def changes_values(self) -> bool:
        options = self._options
        return self.frame_stack > 1 or options.transform is not None or bool(options.statistics)

    def forget(self) -> None:
        self._stack = None

    def __call__(self, frames: NDArray[Any], rows: Rows) -> NDArray[Any]:
        if self._does_nothing:
            return frames
        if self._options.transform is not None:
            frames = np.asarray(self._options.transform(frames))
        if not self._is_planned:
            self.plan(frames.shape[1:])
        for statistics in self._before:
            frames = statistics.apply(frames)
        if self.frame_stack > 1 or self._channels_first:
            frames = self._stacked(frames, rows.started())
        for statistics in self._after:
            frames = statistics.apply(frames)
        return frames

    def plan(self, frame: tuple[int, ...]) -> None:
        """Checks that frames of this shape can feed the network, and sees how."""
        if not frame:
            raise ValueError("transform must give a row of values for each observation")
        stacked, wanted = (*frame[:-1], frame[-1] * self.frame_stack), self._input_shape
        layouts = {False: stacked}
        if len(frame) == 3:
            layouts[True] = (stacked[2], *stacked[:2])
        if wanted is not None:
            fitting = [first for first, shape in layouts.items() if _fits(shape, wanted)]
            if not fitting:
                raise _mismatch("its input has", wanted, stacked)
            if self._channels_first not in fitting:
                self._channels_first = fitting[0]
        if self._channels_first not in layouts:
            raise ValueError(f"channels_first is for images, and it is given the shape {frame}")
        self._before, self._after = [], []
        for statistics in self._options.statistics or ():
            if fitted := _fitted(statistics, frame):
                self._before.append(fitted)
            elif fitted := _fitted(statistics, layouts[self._channels_first]):
                self._after.append(fitted)
            else:
                what = f"the statistics of {statistics.origin} have"
                raise _mismatch(what, statistics.mean.shape, stacked)
        self._is_planned = True
        self._does_nothing = not (self.changes_values or self._channels_first)

    def _stacked(self, newest: NDArray[Any], started: NDArray[np.bool_]) -> NDArray[Any]:
        if self._stack is None or len(newest) != self._stacked_rows:
            if self._stack is not None and self.frame_stack > 1:
                raise ValueError("it stacks frames, so its rows may change only when all start")
            self._stacked_rows, *shape = newest.shape
            self._stack = _core.FrameStack(
                len(newest), shape, newest.dtype, self.frame_stack, self._channels_first
            )
        return self._stack.push(np.ascontiguousarray(newest).reshape(-1).view(np.uint8), started)


def _fits(shape: tuple[int, ...], wanted: Shape) -> bool:
    return len(shape) == len(wanted) and all(
        side in (None, given) for side, given in zip(wanted, shape, strict=True)
    )


def _fitted(statistics: Statistics, shape: tuple[int, ...]) -> Statistics | None:
    """The statistics for inputs of this shape, with an image's channels moved to where they are."""
    mean, spread = statistics.mean, statistics.spread
    for axes in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] if mean.ndim == 3 else [range(mean.ndim)]:
        if mean.transpose(axes).shape == shape:
            return statistics._replace(mean=mean.transpose(axes), spread=spread.transpose(axes))
    return None


def _mismatch(what: str, wanted: Shape, given: tuple[int, ...]) -> ValueError:
    return ValueError(
        f"{what} shape {wanted}, but it is given {given}: see frame_stack, obs_type and image_size"
    )
