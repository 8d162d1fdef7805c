"""Tile maps: the built-in ones, those of users, and generated ones."""

from cloudhop.maps.generator import generate_maps
from cloudhop.maps.sources import BUILT_IN, DEFAULT_MAP
from cloudhop.maps.suite import Suite

__all__ = ["BUILT_IN", "DEFAULT_MAP", "Suite", "generate_maps"]
