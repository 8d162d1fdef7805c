"""Tile maps: the built-in ones, and those of users."""

from cloudhop.maps.sources import BUILT_IN, DEFAULT_MAP
from cloudhop.maps.suite import Suite

__all__ = ["BUILT_IN", "DEFAULT_MAP", "Suite"]
