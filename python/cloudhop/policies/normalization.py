"""The observation statistics of SB3's ``VecNormalize``, without which a model scores too low."""

from __future__ import annotations

import os
import pickle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Statistics(NamedTuple):
    mean: NDArray[Any]
    spread: NDArray[Any]
    clip: float

    def apply(self, observations: NDArray[Any]) -> NDArray[np.float32]:
        scaled = (observations - self.mean) / self.spread
        return np.asarray(np.clip(scaled, -self.clip, self.clip, out=scaled), np.float32)


def frozen(vec_normalize: Any) -> Statistics | bool | None:
    """The `vec_normalize` argument, with a wrapper or its saved file read into statistics."""
    if vec_normalize is None or vec_normalize is False:
        return vec_normalize
    if isinstance(vec_normalize, str | os.PathLike):
        # As `VecNormalize.load` does; the user has named this file.
        vec_normalize = pickle.loads(Path(vec_normalize).read_bytes())
    if not hasattr(type(vec_normalize), "normalize_obs"):
        raise TypeError("vec_normalize must be a VecNormalize, the path of a saved one, or False")
    if not vec_normalize.norm_obs:
        return False
    running = vec_normalize.obs_rms
    spread = np.sqrt(running.var + vec_normalize.epsilon)
    return Statistics(running.mean.copy(), spread, vec_normalize.clip_obs)


def statistics_of(model: Any, given: Statistics | bool | None) -> Statistics | None:
    """The statistics to apply to a model. Raises if it may have had some that are lost."""
    if given is None and hasattr(model, "get_vec_normalize_env"):
        given = frozen(model.get_vec_normalize_env())
        trace = model._last_original_obs
        # A model that has learnt in this process, as its logger shows, has the env it learnt on.
        explained = model.get_env() is not None and hasattr(model, "_logger")
        if given is None and trace is not None and not explained:
            raise ValueError(
                "it may have been trained under VecNormalize, whose statistics are not saved with "
                "it: give vec_normalize (--vec-normalize) their file, or False if there were none"
            )
    return given if isinstance(given, Statistics) else None
