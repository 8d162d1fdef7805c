"""A suite: the maps of one game, read and checked."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from cloudhop import _core
from cloudhop._files import replacing
from cloudhop.maps.sources import MapSource, find_maps, is_text


class ParsedMap(NamedTuple):
    text: str
    """Free of the habits of whoever saved it."""
    native: _core.Map


@dataclass(frozen=True, repr=False)
class Suite:
    """Maps in the order of their levels. It needs no file any more, so it can be sent away."""

    names: tuple[str, ...]
    """No two are the same."""
    texts: tuple[str, ...]
    given: tuple[str, ...] | None = field(default=None, compare=False)
    """The words with which ``--map`` reads this suite. None if it came as text or as a dict."""

    @staticmethod
    def of(maps: object) -> Suite:
        """Reads whatever `map=` takes. An error names the map at fault."""
        if isinstance(maps, Suite):
            return maps
        if isinstance(maps, Iterator):
            maps = [*maps]
        sources = find_maps(maps)
        read: dict[str | Path, ParsedMap] = {}
        for source in sources:
            if source.content not in read:
                try:
                    read[source.content] = parse(source)
                except ValueError as error:
                    label = "map" if isinstance(maps, str) and is_text(maps) else source.label
                    raise ValueError(f"{label}: {error}") from None
        return Suite.of_parsed({name: read[content] for name, content in sources}, _words(maps))

    @staticmethod
    def of_parsed(named: Mapping[str, ParsedMap], given: tuple[str, ...] | None = None) -> Suite:
        suite = Suite(tuple(named), tuple(parsed.text for parsed in named.values()), given)
        suite.__dict__["parsed"] = tuple(parsed.native for parsed in named.values())
        return suite

    @cached_property
    def parsed(self) -> tuple[_core.Map, ...]:
        distinct = {text: _core.Map(text) for text in set(self.texts)}
        return tuple(distinct[text] for text in self.texts)

    def to_dict(self) -> dict[str, str]:
        """Each name with its text."""
        return dict(zip(self.names, self.texts, strict=True))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one ``.json`` file, which `map=` reads back with the same order and names."""
        path = Path(path).expanduser()
        if path.suffix != ".json":
            raise ValueError(f"a suite is saved as a .json file, not as {path}")
        with replacing(path) as partial:
            partial.write_text(json.dumps(self.to_dict(), indent=1) + "\n", encoding="utf-8")

    def to_json(self) -> dict[str, Any]:
        """The suite's keys of a manifest."""
        given = None if self.given is None else [*self.given]
        return {"maps": [*self.texts], "map_names": [*self.names], "map_sources": given}

    @staticmethod
    def from_json(saved: Mapping[str, Any]) -> Suite:
        """Maps that were stored without names are called by their levels."""
        texts = tuple(saved["maps"])
        names = saved.get("map_names") or map(str, range(len(texts)))
        return Suite(tuple(names), texts, _words(saved.get("map_sources")))

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        shown = ", ".join(self.names[:3] + ("...",) * (len(self) > 3))
        return f"<Suite of {len(self):,}: {shown}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Suite, (self.names, self.texts, self.given)

    def __deepcopy__(self, memo: object) -> Suite:
        return self


def parse(source: MapSource) -> ParsedMap:
    text = source.read()
    native = _core.Map(text)
    return ParsedMap("\n".join(text.lstrip("\ufeff").split()), native)


def _words(maps: object) -> tuple[str, ...] | None:
    items = [maps] if isinstance(maps, str | os.PathLike) else maps
    if not isinstance(items, list | tuple):
        return None
    words = tuple(map(os.fspath, items))
    return None if any(map(is_text, words)) else words or None
