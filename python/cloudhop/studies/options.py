"""Tells the options of an evaluation from the keywords of its game."""

import inspect
from typing import Any

from cloudhop.envs.definition import Definition
from cloudhop.envs.registry import definition_of
from cloudhop.evaluation.api import prepare
from cloudhop.maps import Suite

EVALUATION_OPTIONS = frozenset({"ray", *inspect.signature(prepare).parameters} - {"keywords"})


def game_of(options: dict[str, Any]) -> Definition:
    """The game that an evaluation with these options plays."""
    keywords = {name: value for name, value in options.items() if name not in EVALUATION_OPTIONS}
    return definition_of(options.get("env_id"), keywords)


def with_maps_read(options: dict[str, Any]) -> dict[str, Any]:
    """Options that may be used again and again, even if the maps came from a generator."""
    return options | {"map": Suite.of(options["map"])} if "map" in options else options


def refuse(function: str, options: dict[str, Any], *names: str) -> None:
    for name in options.keys() & names:
        raise TypeError(f"{name} is for evaluate and compare: {function} does not take it")
