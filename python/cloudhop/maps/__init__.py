"""Tile maps: the built-in ones, and those of users."""

import os
from pathlib import Path

from cloudhop import _core

DEFAULT_MAP = "climb"
BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.txt"))}
_LARGEST_FILE_BYTES = 16 << 20
_TILES = set(".#=~!@*")


def read_map(source: object) -> str:
    """The checked text of a map that is given as text, by a built-in name or as a path."""
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"map must be a name, a path or the map's text, not {source!r}")
    if isinstance(source, str) and _is_text(source):
        return _checked(source, "map")
    path = BUILT_IN.get(source) if isinstance(source, str) else None
    path = path or Path(source).expanduser()
    if not path.is_file():
        raise FileNotFoundError(
            f"map {os.fspath(source)!r} is neither a file nor built in ({', '.join(BUILT_IN)})"
        )
    if path.stat().st_size > _LARGEST_FILE_BYTES:
        raise ValueError(f"map {path} is larger than {_LARGEST_FILE_BYTES >> 20} MiB")
    try:
        return _checked(path.read_text(encoding="utf-8"), f"map {path}")
    except UnicodeDecodeError as error:
        raise ValueError(f"map {path} must be saved as UTF-8: {error}") from None


def _is_text(source: str) -> bool:
    return "\n" in source or set(source.strip("\ufeff \t")) <= _TILES


def _checked(text: str, name: str) -> str:
    try:
        _core.Map(text)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    return "\n".join(text.lstrip("\ufeff").split())
