"""Binds a policy to a game, which gives an agent: something that is ready to act in it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cloudhop import _core
from cloudhop.envs.definition import Definition
from cloudhop.policies import games, generators
from cloudhop.policies.adapters.native import NativeNetwork, NativePlayer, Solver, built_in
from cloudhop.policies.choosing import Chooser, kind_of
from cloudhop.policies.conduct import Conduct
from cloudhop.policies.description import Options, Policy, Rows
from cloudhop.policies.errors import blamed_on
from cloudhop.policies.modules import importing_from
from cloudhop.policies.preprocessing import Preprocessing

_TRIAL_STEPS = 48
_DECIDED = ("greedy", "expert", "solver")


def bind(
    name: str, policy: Policy, definition: Definition, call: Options, named: frozenset[str]
) -> Agent:
    """Settles every option, or refuses a contradiction. `named` is as in `games.check`."""
    options = policy.stated.over(policy.shown).over(call)
    is_built_in = isinstance(policy.network, str)
    with blamed_on(name):
        for own in options.games or ():
            games.check(own, definition, named, is_built_in)
        if is_built_in:
            # They read the plain observation.
            options = Options(deterministic=options.deterministic, seed=options.seed)
        _check_nothing_is_lost(policy, options)
        return Agent(name, policy, definition, options)


def _check_nothing_is_lost(policy: Policy, options: Options) -> None:
    if policy.lost_statistics and options.statistics is None:
        raise ValueError(
            f"{policy.lost_statistics} vec_normalize (--vec-normalize) the statistics, or False if "
            "there were none"
        )
    if policy.unknown_wrapper and options.transform is None:
        raise ValueError(
            f"it was trained under {policy.unknown_wrapper}, which may change observations: give "
            "cloudhop.policy(model, transform=...) a function that does the same to a batch"
        )
    if policy.normalizes_each_env and options.transform and policy.stated.statistics is None:
        raise ValueError(
            "it has both a NormalizeObservation and a transform: give cloudhop.policy(model, "
            "vec_normalize=...) that wrapper to apply it after the transform, or False if the "
            "transform normalises"
        )


class _SomeRows(NamedTuple):
    rows: Rows
    indices: NDArray[np.intp]

    def started(self) -> NDArray[np.bool_]:
        return self.rows.started()[self.indices]

    def noise(self) -> NDArray[np.uint64]:
        return self.rows.noise()[self.indices]


class Agent:
    def __init__(self, name: str, policy: Policy, definition: Definition, options: Options) -> None:
        game, network = definition.config, policy.network
        self.name, self.definition, self.seed = name, definition, options.seed
        self.deterministic = options.deterministic is not False
        self.built_in = network if isinstance(network, str) else None
        self.network = built_in(network, game) if isinstance(network, str) else network
        self._options, self._folder = options, policy.folder
        self._preprocessing = Preprocessing(options, self.network.input_shape)
        self._chooser = Chooser(game.action_count, self.deterministic, self.network.exploration)
        self._chooser.returns = options.returns or self.network.returns
        self._seed_without_torch: int | None = None
        if isinstance(self.network, NativeNetwork):
            self._check_sizes(self.network.mlp.sizes)
        if options.transform is None and not self.built_in:
            self._preprocessing.plan(tuple(game.observation_shape))

    def _check_sizes(self, sizes: tuple[int, ...]) -> None:
        game = self.definition.config
        if sizes[-1] != game.action_count:
            raise ValueError(f"it has {sizes[-1]} outputs for {game.action_count} actions")
        if self.native is not None and not self.built_in:
            Preprocessing(Options(), sizes[:1]).plan(tuple(game.observation_shape))

    @property
    def native(self) -> _core.Player | _core.Mlp | None:
        """The policy, if it can play with no Python between steps."""
        network = self.network
        if isinstance(network, NativePlayer):
            return network.player
        needs_python = (
            self._preprocessing.changes_values
            or self._chooser.explores
            or self._chooser.returns != "logits"
            or (self.definition.config.has_pixels and not self.built_in)
        )
        return (
            network.mlp._network
            if isinstance(network, NativeNetwork) and not needs_python
            else None
        )

    @property
    def samples(self) -> bool:
        return self._chooser.samples

    @property
    def uses_noise(self) -> bool:
        return self.built_in == "random" or not (self.deterministic or self.built_in in _DECIDED)

    @property
    def is_solver(self) -> bool:
        return isinstance(self.network, Solver)

    @property
    def has_memory(self) -> bool:
        return self.network.has_memory or self._preprocessing.frame_stack > 1

    @property
    def conduct(self) -> Conduct:
        """Whole once it has played."""
        origins = [statistics.origin for statistics in self._options.statistics or ()]
        return Conduct(self._chooser.choice, " and ".join(origins) or None)

    def forget(self) -> None:
        self.network.forget()
        self._preprocessing.forget()

    def ready(self) -> AbstractContextManager[None]:
        """Surrounds calls of `act`."""
        is_all_ours = self._folder is None and not self.network.is_users_code
        return blamed_on(self.name) if is_all_ours else self._ready_for_users_code()

    @contextmanager
    def _ready_for_users_code(self) -> Iterator[None]:
        with blamed_on(self.name), importing_from(self._folder), self.network.ready():
            yield

    @contextmanager
    def playing(self, seed: int) -> Iterator[None]:
        """Surrounds a shard, which then neither depends on what went before nor leaves a trace."""
        self.forget()
        self._seed_without_torch = None if "torch" in sys.modules else seed
        with generators.seeded(seed), self.ready(), self.network.borrowed():
            yield

    def act(
        self, observations: NDArray[Any], rows: Rows, only: NDArray[np.intp] | None = None
    ) -> NDArray[Any]:
        """The actions of all rows, or `only` of some."""
        inputs, asked = self._preprocessing(observations, rows), rows
        if only is not None:
            inputs, asked = inputs.take(only, axis=0), _SomeRows(rows, only)
        if self._chooser.returns is None:
            output = self._first_output(inputs, asked)
        else:
            output = self.network(inputs, asked, self.deterministic)
        return self._chooser(output, len(inputs), asked)

    def _first_output(self, inputs: NDArray[Any], rows: Rows) -> Any:
        """Settles, once for all, whether the network returns actions, logits or probabilities."""
        output, chooser = self.network(inputs.copy(), rows, self.deterministic), self._chooser
        if self._seed_without_torch is not None and "torch" in sys.modules:
            # The policy has only now imported it.
            generators.reseed(self._seed_without_torch)
            self.network.forget()
            output = self.network(inputs.copy(), rows, self.deterministic)
        if output.ndim != 2 or output.shape[1] == 1:
            chooser.returns = "actions"
        elif self.network.returns or not chooser.samples:
            # The highest score is the same action whichever they are.
            chooser.returns = self.network.returns or "logits"
        else:
            chooser.returns, chooser.is_inferred = kind_of(self._trial(len(inputs))), True
            self.network.forget()
            output = self.network(inputs, rows, self.deterministic)
        return output

    def _trial(self, count: int) -> Iterator[NDArray[Any]]:
        """Its scores in random play of one fixed level, which is the same for every shard."""
        game = self.definition.config
        if game.step_limit is None:
            game = self.definition.changed(max_episode_steps=_TRIAL_STEPS).config
        seeds = np.arange(count, dtype=np.uint64) % np.uint64(16)
        rollout = _core.Rollout(game, np.zeros(count, np.int64), seeds, count, 1)
        preprocessing = Preprocessing(self._options, self.network.input_shape)
        observations: NDArray[Any] | None = rollout.observe()
        self.network.forget()
        for _ in range(_TRIAL_STEPS):
            if observations is None:
                break
            yield self.network(preprocessing(observations, rollout), rollout, self.deterministic)
            observations = rollout.step(rollout.noise() % np.uint64(game.action_count))
