"""Whether a policy that is for one game may play another."""

from __future__ import annotations

from typing import Any

import gymnasium as gym

from cloudhop.envs.definition import SETTINGS, Definition
from cloudhop.envs.registry import definition_of

# A built-in player is the same whatever these are.
_NO_MATTER_TO_BUILT_INS = {
    *("time_limit", "max_episode_steps", "repeat_action_probability"),
    *("obs_type", "image_size", "theme", "objective"),
}


def check(own: Definition, played: Definition, named: frozenset[str], is_built_in: bool) -> None:
    """`named` holds the keywords of the call, and ``env_id`` if it gave one."""
    differing = _differences(own, played).keys()
    chosen = differing if named & {"env_id", "map"} else named
    if is_built_in and differing - (chosen & _NO_MATTER_TO_BUILT_INS):
        raise ValueError(
            f"it was made for another game than this call's: give the call {_words(own)}, or give "
            "the built-in's bare name, which plays any game"
        )
    if differing - chosen:
        raise ValueError(
            f"its own game is not the default: give the call {_words(own)} to play that game, or "
            "the env_id of another"
        )


def _keywords(definition: Definition) -> dict[str, Any]:
    """Every keyword, with the defaults spelled out."""
    # Under `rule_sets` the game's rules are those of a set, which no keyword names.
    plain = definition if definition.setting("rule_sets") is None else Definition.endless()
    keywords: dict[str, Any] = SETTINGS | dict(plain.config.rules) | definition.keywords
    keywords["image_size"] = tuple(keywords["image_size"]) if definition.config.has_pixels else None
    if definition.maps is not None:
        keywords |= {"map": definition.maps.texts, "auto_jump": definition.auto_jump}
    return keywords


def _differences(own: Definition, other: Definition) -> dict[str, Any]:
    """`own`'s value of each keyword in which the two differ."""
    if own is other:
        return {}
    ours, theirs = _keywords(own), _keywords(other)
    return {name: ours.get(name) for name in ours | theirs if ours.get(name) != theirs.get(name)}


def _words(definition: Definition) -> str:
    """The shortest way to name a game."""
    ids = [name for name, spec in gym.registry.items() if "cloudhop.envs:" in str(spec.entry_point)]
    rests = {
        name: _differences(definition, definition_of(name, {}))
        for name in ids
        if name.startswith("CloudHop")
    }
    env_id = min(rests, key=lambda name: len(rests[name]))
    words = [f"env_id={env_id!r}"]
    for name, value in rests[env_id].items():
        shown = repr(definition.keywords.get(name, value))
        words.append(f"{name}={'...' if name == 'map' or len(shown) > 60 else shown}")
    return ", ".join(words)
