"""Reads the game and the wrappers of a live SB3 model's environment."""

from __future__ import annotations

import re
import sys
from typing import Any

import gymnasium as gym
import numpy as np

from cloudhop.envs import CloudHopEnv, wrappers
from cloudhop.envs.definition import Definition
from cloudhop.policies import normalization, wrapper_trial
from cloudhop.policies.description import Network, Options, Policy
from cloudhop.policies.normalization import Statistics

_ANOTHER_WAY = (
    "give cloudhop.policy(model.policy, transform=..., vec_normalize=...) with all that its "
    "observations need, or a function that returns the game's own actions"
)


class Environment:
    """Follows an observation from the game through each wrapper."""

    def __init__(self, env: Any) -> None:
        self._games: list[Definition] = []
        self._statistics: list[Statistics] = []
        self._frame_stack = 1
        self._is_transposed = False
        self._unknown: str | None = None
        self._normalizes_each_env = self.has_fresh_statistics = False
        outer = []
        while hasattr(env, "venv"):
            outer.append(env)
            env = env.venv
        self._count = env.num_envs
        if hasattr(env, "envs"):
            self._read_separate(env.envs)
        elif hasattr(env, "remotes"):
            # Processes that have ended show no more than a saved model does.
            if not env.closed:
                self._read_remote(env)
        elif hasattr(getattr(env, "games", None), "define"):
            self._read_games([env.games.definition])
        else:
            self._unknown = type(env).__name__
        for wrapper in reversed(outer):
            self._read_vector_wrapper(wrapper)

    def described(self) -> Policy:
        # An unknown wrapper may have stacked frames, which the call can then do in its place.
        is_open = self._unknown is not None
        shown = Options(
            frame_stack=None if is_open and self._frame_stack == 1 else self._frame_stack,
            statistics=tuple(self._statistics),
            games=tuple(map(_unstacked, self._games)) or None,
        )
        return Policy(
            Network(),
            shown=shown,
            unknown_wrapper=self._unknown,
            normalizes_each_env=self._normalizes_each_env,
        )

    def _read_games(self, definitions: list[Definition]) -> None:
        self._games = definitions
        self._frame_stack = definitions[0].setting("frame_stack")
        self._is_transposed = definitions[0].setting("channels_first")

    def _read_separate(self, envs: list[Any]) -> None:
        chains = [wrappers.around(env) for env in envs]
        if len({tuple(map(type, chain)) for chain in chains}) > 1:
            raise ValueError(f"its environments have different wrappers: {_ANOTHER_WAY}")
        game = envs[0].unwrapped
        if not isinstance(game, CloudHopEnv):
            self._unknown = type(game).__name__
            return
        self._read_games([env.unwrapped.definition for env in envs])
        if {"step", "reset"} & wrappers.overrides(type(game)):
            self._note(type(game).__name__, wrapper_trial.of_subclass(game))
        for wrapper in chains[0]:
            if _works_as(wrapper, gym.wrappers.NormalizeObservation, "observation", "step"):
                self._read_normalizer(wrapper.obs_rms, wrapper.epsilon)
            elif not wrappers.passes_through(type(wrapper)):
                self._note(
                    type(wrapper).__name__, wrapper_trial.of_wrapper(wrapper, self._games[0])
                )

    def _read_remote(self, env: Any) -> None:
        """Wrappers in other processes are known only by name: asking for more could end those."""
        chains = {tuple(re.findall(r"<(\w+)(?=<| instance)", t)) for t in env.env_method("__str__")}
        if len(chains) > 1:
            raise ValueError(f"its environments have different wrappers: {_ANOTHER_WAY}")
        *names, game = chains.pop()
        if not env.has_attr("definition"):
            self._unknown = game
            return
        self._read_games(env.get_attr("definition"))
        for name in [game, *reversed(names)]:
            if name == "NormalizeObservation":
                self._read_normalizer(env.get_attr("obs_rms", 0)[0], env.get_attr("epsilon", 0)[0])
            elif name not in {*wrappers.PASSING_THROUGH, "CloudHopEnv", "TilesEnv"}:
                acts = env.env_is_wrapped(gym.ActionWrapper, 0)[0]
                self._note(name, "actions" if acts else "observations")

    def _read_normalizer(self, running: Any, epsilon: float) -> None:
        origin = (
            "its NormalizeObservation" if self._count == 1 else "its first NormalizeObservation"
        )
        self._statistics.append(Statistics.of(running, epsilon, np.inf, origin))
        self._normalizes_each_env = True
        self.has_fresh_statistics |= running.count < 1

    def _read_vector_wrapper(self, wrapper: Any) -> None:
        vec_env = sys.modules["stable_baselines3"].common.vec_env
        kind = type(wrapper)
        if _works_as(wrapper, vec_env.VecNormalize, "normalize_obs", "_normalize_obs", "step_wait"):
            self._statistics += normalization.of_wrapper(wrapper, "its VecNormalize")
            self.has_fresh_statistics |= wrapper.norm_obs and wrapper.obs_rms.count < 1
        elif kind is vec_env.VecFrameStack and self._frame_stack == 1:
            # Stacking along another axis gives a shape that the model is then refused for.
            self._frame_stack = wrapper.stacked_obs.n_stack
        elif kind is vec_env.VecTransposeImage:
            self._is_transposed = True
        elif not wrappers.passes_through(kind):
            changes = self._games and wrapper_trial.of_vector_wrapper(wrapper, self._games[0])
            self._note(kind.__name__, changes if self._games else "observations")

    def _note(self, name: str, changes: Any) -> None:
        if changes == "actions":
            raise ValueError(
                f"it was trained under {name}, which changes what its actions do: {_ANOTHER_WAY}"
            )
        if changes and (self._statistics or self._frame_stack > 1 or self._is_transposed):
            raise ValueError(
                f"it was trained under {name}, which changes observations that were already "
                f"normalised, stacked or transposed: {_ANOTHER_WAY}"
            )
        if changes:
            self._unknown = name


def _works_as(wrapper: Any, base: type, *methods: str) -> bool:
    kind = type(wrapper)
    return issubclass(kind, base) and all(getattr(kind, m) is getattr(base, m) for m in methods)


def _unstacked(definition: Definition) -> Definition:
    """In an evaluation the stack belongs to the policy."""
    is_plain = definition.setting("frame_stack") == 1 and not definition.setting("channels_first")
    return definition if is_plain else definition.changed(frame_stack=1, channels_first=False)
