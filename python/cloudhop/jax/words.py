"""Seeds and level ids as two 32-bit words, the high one first, since JAX drops the rest of 64."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike, NDArray

from cloudhop import _checks, _core


def level_words(ids: ArrayLike) -> NDArray[np.uint32]:
    """Level ids of any size, with a last axis of two words, which passes through JAX whole."""
    shaped = ids if isinstance(ids, np.ndarray) else np.array(ids, object)
    flat = _checks.integers("level", shaped.ravel().tolist(), _core.MAX_LEVEL)
    return np.stack([flat >> 32, flat], -1).astype(np.uint32).reshape(*shaped.shape, 2)


def level_ids(words: ArrayLike) -> NDArray[np.int64]:
    """The ids in ``info["level"]``, as NumPy integers. It undoes `level_words`."""
    array = np.asarray(words)
    if not _is_words(array):
        raise ValueError(
            f"words are uint32 with a last axis of 2, not {array.dtype} of shape {array.shape}"
        )
    return np.asarray(array[..., 0].astype(np.int64) << 32 | array[..., 1])


def of_level(level: Any) -> Any:
    """The words of one level, given as an integer or as words."""
    if _is_words(level) and level.ndim == 1:
        return level
    if np.ndim(level):
        raise ValueError(f"level must be one id, not of shape {np.shape(level)}: use jax.vmap")
    if not isinstance(level, jax.Array):
        return level_words(level)
    if not jnp.issubdtype(level.dtype, jnp.integer):
        raise TypeError(f"level must be an integer, not {level.dtype}")
    if is_cut(level):
        raise ValueError("level must be below 2**31 to pass through JAX: use level_words")
    # A negative id keeps its sign in the high word, for the core to refuse.
    high = level >> 32 if level.dtype.itemsize == 8 else jnp.where(level < 0, -1, 0)
    return jnp.stack([high.astype(jnp.uint32), level.astype(jnp.uint32)])


def of_key(key: jax.Array) -> jax.Array:
    """The words of the seed that a key stands for: ``jax.random.key(n)`` is seed n."""
    data = jax.random.key_data(key)
    if data.ndim != 1:
        raise ValueError(f"key must be one key, not {data.shape[:-1]} of them: use jax.vmap")
    return data if data.shape == (2,) else jax.random.bits(key, (2,), jnp.uint32)


def is_cut(value: Any) -> bool:
    """Whether ``vmap`` was given NumPy integers that JAX is about to cut to 32 bits, unasked."""
    given = value
    while isinstance(given, jax.core.Tracer):
        given = getattr(given, "val", None)
    return isinstance(given, np.ndarray) and bool((given.astype(value.dtype) != given).any())


def _is_words(value: Any) -> bool:
    return getattr(value, "dtype", None) == np.uint32 and value.shape[-1:] == (2,)
