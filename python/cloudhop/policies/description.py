"""The one value that describes a policy, whatever form it came in."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from cloudhop import _checks
from cloudhop.envs.definition import Definition
from cloudhop.policies import normalization
from cloudhop.policies.normalization import Statistics

Shape = tuple[int | None, ...]
"""None stands for any length."""


class Rows(Protocol):
    """What a policy may ask about the rows that it acts for."""

    def started(self) -> NDArray[np.bool_]: ...
    def noise(self) -> NDArray[np.uint64]: ...


class Network:
    """Maps a batch of inputs to actions, or to a score for each action. Adapters subclass it."""

    input_shape: Shape | None = None
    returns: str | None = None
    """``"logits"`` or ``"probabilities"``, where the format says what its scores are."""
    exploration: float | None = None
    """For a Q-network, the chance of a random action, which takes the place of sampling."""
    has_memory = False
    takes_any_rows = False
    """Whether rows may be left out from one call to the next, at no cost."""
    is_users_code = False
    """Such code may draw from the global generators, and needs `ready`."""

    def __call__(self, inputs: NDArray[Any], rows: Rows, deterministic: bool) -> Any:
        raise NotImplementedError

    def forget(self) -> None:
        """Drops its memory, before a batch in which every row begins an episode."""

    def ready(self) -> AbstractContextManager[object]:
        """Surrounds any calls."""
        return nullcontext()

    def borrowed(self) -> AbstractContextManager[object]:
        """Surrounds a shard of an evaluation, and undoes what that changed in the user's object."""
        return nullcontext()


@dataclass(frozen=True)
class Options:
    """How observations reach a policy and how it chooses. None leaves a matter open."""

    deterministic: bool | None = None
    seed: int | None = None
    transform: Callable[[NDArray[Any]], Any] | None = None
    frame_stack: int | None = None
    channels_first: bool | None = None
    statistics: tuple[Statistics, ...] | None = None
    """Empty says that there are none."""
    returns: str | None = None
    memory: Any = None
    games: tuple[Definition, ...] | None = None
    """The games that it is for."""

    @staticmethod
    def checked(*, vec_normalize: Any = None, **given: Any) -> Options:
        checks: dict[str, Callable[[str, Any], Any]] = {
            "deterministic": _checks.flag,
            "channels_first": _checks.flag,
            "seed": _checks.integer,
            "frame_stack": lambda name, value: _checks.integer(name, value, 1, 1024),
        }
        for name, check in checks.items():
            if given.get(name) is not None:
                given[name] = check(name, given[name])
        options = Options(statistics=normalization.frozen(vec_normalize), **given)
        _checks.choice("returns", options.returns, [None, "logits", "probabilities"])
        if not (options.transform is None or callable(options.transform)):
            raise TypeError(f"transform must be a function, not {options.transform!r}")
        return options

    def settled(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def over(self, others: Options) -> Options:
        """These, with `others` wherever these leave a matter open."""
        settled = self.settled()
        return Options(**vars(others) | settled) if settled else others


@dataclass(frozen=True)
class Policy:
    network: Network | str
    """A string names a built-in player, which is made for the game."""
    stated: Options = field(default_factory=Options)
    """What the user said of this very policy, with ``policy(...)``. It overrides all else."""
    shown: Options = field(default_factory=Options)
    """What its environment or its files show. It overrides the options of a call."""
    lost_statistics: str | None = None
    """Why it may need statistics that it does not have."""
    unknown_wrapper: str | None = None
    """A wrapper of its observations, for which only a `transform` can stand in."""
    normalizes_each_env: bool = False
    """Whether its statistics are from a wrapper that a `transform` might also stand in for."""
    folder: Path | None = None
    """Where its code finds its neighbours."""
