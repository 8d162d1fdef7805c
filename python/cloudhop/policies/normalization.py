"""The observation statistics of a normalising wrapper, without which a model scores too low."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cloudhop.policies import pickles


class Statistics(NamedTuple):
    mean: NDArray[Any]
    spread: NDArray[Any]
    clip: float
    origin: str
    """A path or a few words, for the table."""

    @staticmethod
    def of(running: Any, epsilon: float, clip: float, origin: str) -> Statistics:
        """A frozen copy of a wrapper's ``obs_rms``."""
        return Statistics(running.mean.copy(), np.sqrt(running.var + epsilon), clip, origin)

    def apply(self, observations: NDArray[Any]) -> NDArray[np.float32]:
        scaled = (observations - self.mean) / self.spread
        return np.asarray(np.clip(scaled, -self.clip, self.clip, out=scaled), np.float32)


def frozen(vec_normalize: Any) -> tuple[Statistics, ...] | None:
    """The statistics of the `vec_normalize` argument. None if it was not given."""
    if vec_normalize is None:
        return None
    if vec_normalize is False:
        return ()
    if isinstance(vec_normalize, str | os.PathLike):
        return read(Path(vec_normalize).expanduser(), os.fspath(vec_normalize))
    if not (hasattr(vec_normalize, "norm_obs") or hasattr(vec_normalize, "obs_rms")):
        raise TypeError(
            "vec_normalize must be a VecNormalize, the path of a saved one, a "
            "NormalizeObservation, or False"
        )
    return of_wrapper(vec_normalize, f"a given {type(vec_normalize).__name__}")


def of_wrapper(wrapper: Any, origin: str) -> tuple[Statistics, ...]:
    """Of SB3's ``VecNormalize``, or of Gymnasium's ``NormalizeObservation``, which never clips."""
    if not getattr(wrapper, "norm_obs", True):
        return ()
    clip = getattr(wrapper, "clip_obs", np.inf)
    return (Statistics.of(wrapper.obs_rms, wrapper.epsilon, clip, origin),)


def read(path: Path, origin: str) -> tuple[Statistics, ...]:
    """Of a file that ``VecNormalize.save`` wrote. It runs none of the file's code."""
    data = path.read_bytes()
    try:
        wrapper = pickles.load(data)
        if not wrapper.name.endswith(".VecNormalize"):
            raise ValueError(f"it holds a {wrapper.name}")
        saved = wrapper.state
        if not saved["norm_obs"]:
            return ()
        mean, variance = (pickles.numbers(saved["obs_rms"].state[key]) for key in ("mean", "var"))
        epsilon, clip = (float(pickles.numbers(saved[key])) for key in ("epsilon", "clip_obs"))
        return (Statistics(mean, np.sqrt(variance + epsilon), clip, origin),)
    except Exception as error:
        raise ValueError(f"{path} is not a file that VecNormalize.save wrote ({error})") from None
