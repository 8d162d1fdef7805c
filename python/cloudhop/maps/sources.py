"""From whatever `map=` was given to a list of named maps, none of which is read yet."""

import glob
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import NamedTuple

DEFAULT_MAP = "climb"
BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.txt"))}
_LARGEST_FILE_BYTES = 16 << 20
_TILES = set(".#=~!@*")
_COLUMNS = 9


class MapSource(NamedTuple):
    """One map, as its text or as the file that holds it."""

    name: str
    content: str | Path

    @property
    def label(self) -> str:
        """What an error calls it."""
        if isinstance(self.content, str):
            return f"map {self.name}"
        if self.name == self.content.stem:
            return f"map {self.content}"
        return f"map {self.name} ({self.content})"

    def read(self) -> str:
        if isinstance(self.content, str):
            return self.content
        if self.content.stat().st_size > _LARGEST_FILE_BYTES:
            raise ValueError(f"the file is larger than {_LARGEST_FILE_BYTES >> 20} MiB")
        return _read_text(self.content)


def find_maps(given: object) -> list[MapSource]:
    """The maps in the order of their levels, each with a name that no other has."""
    found = _find(given)
    if not found:
        raise ValueError("map must hold at least one map")
    return _with_unique_names(found)


def is_text(word: str) -> bool:
    """Whether a string is a map itself. Paths such as ``.`` and ``*`` are spelled in tiles too."""
    row = word.strip("\ufeff \t")
    return "\n" in word or (set(row) <= _TILES and ("@" in row or len(row) in (0, _COLUMNS)))


def names_one_map(word: str) -> bool:
    """False for a folder, a glob or the file of a suite, however many maps it holds."""
    if is_text(word) or word in BUILT_IN:
        return True
    path = Path(word).expanduser()
    return path.is_file() and path.suffix != ".json"


def _find(given: object) -> list[MapSource]:
    if isinstance(given, Mapping):
        return [source for key, value in given.items() for source in _under_key(str(key), value)]
    if isinstance(given, str | os.PathLike):
        return _named_by_default(_expand(given))
    if not isinstance(given, Iterable) or isinstance(given, bytes | bytearray):
        raise _wrong_type(given)
    # A set's order changes from process to process, and a map's level must not.
    is_unordered = isinstance(given, set | frozenset)
    items = sorted(given, key=_natural_order) if is_unordered else given
    return _named_by_default([source for item in items for source in _expand(item)])


def _under_key(key: str, value: object) -> list[MapSource]:
    try:
        found = find_maps(value)
    except (ValueError, TypeError, FileNotFoundError) as error:
        raise type(error)(f"under the name {key!r}: {error}") from None
    if len(found) == 1:
        return [MapSource(key, found[0].content)]
    return [MapSource(f"{key}/{name}", content) for name, content in found]


def _expand(item: object) -> list[MapSource]:
    """The maps that one word stands for. Only a suite's file gives them names."""
    if not isinstance(item, str | os.PathLike):
        raise _wrong_type(item)
    if isinstance(item, str) and is_text(item):
        return [MapSource("", str(item))]
    if isinstance(item, str) and item in BUILT_IN:
        return [MapSource("", BUILT_IN[item])]
    return [
        source
        for path in _files(os.fspath(item))
        for source in (_in_suite_file(path) if path.suffix == ".json" else [MapSource("", path)])
    ]


def _files(word: str) -> list[Path]:
    path = Path(word).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():
        visible = (file for file in path.iterdir() if not file.name.startswith("."))
        files = [file for file in visible if file.suffix.lower() == ".txt"]
        fault = f"the folder {word} has no .txt file: give other files as a glob, such as **/*.map"
    elif set(word) & set("*?["):
        # Path.glob takes no absolute pattern, and matches hidden files.
        files = [*map(Path, glob.glob(str(path), recursive=True))]  # noqa: PTH207
        fault = f"no file matches the map pattern {word!r}"
    else:
        files = []
        fault = f"map {word!r} is not a file, a folder or built in ({', '.join(BUILT_IN)})"
    files = [file for file in files if not file.is_dir()]
    if not files:
        raise FileNotFoundError(fault)
    return sorted(files, key=_natural_order)


def _in_suite_file(path: Path) -> list[MapSource]:
    try:
        saved = json.loads(_read_text(path))
    except ValueError as error:
        raise ValueError(f"map {path}: {error}") from None
    texts = [*saved.values()] if isinstance(saved, dict) else saved
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise ValueError(f"map {path} must hold a list of map texts, or an object of named ones")
    return [*map(MapSource, saved if isinstance(saved, dict) else [""] * len(texts), texts)]


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"the file must be saved as UTF-8: {error}") from None


def _natural_order(path: object) -> tuple[list[str | int], str]:
    """Puts 2.txt before 10.txt."""
    text = str(path).replace(os.sep, "/")
    parts = re.split("([0-9]+)", text)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


def _named_by_default(sources: list[MapSource]) -> list[MapSource]:
    """A text is called by its level, and a file by its stem."""
    file_names = _file_names({content for _, content in sources if isinstance(content, Path)})
    return [
        MapSource(
            name or (str(level) if isinstance(content, str) else file_names[content]), content
        )
        for level, (name, content) in enumerate(sources)
    ]


def _file_names(files: Set[Path]) -> dict[Path, str]:
    """The stems, or where files share one, the paths from the folder that holds them all."""
    names = {file: file.stem for file in files}
    if len(set(names.values())) == len(names):
        return names
    own = {file: file.parent.resolve() / file.name for file in files - set(BUILT_IN.values())}
    root = os.path.commonpath([path.parent for path in own.values()])
    return names | {
        file: path.relative_to(root).with_suffix("").as_posix() for file, path in own.items()
    }


def _with_unique_names(sources: list[MapSource]) -> list[MapSource]:
    taken, uses, unique = {source.name for source in sources}, Counter[str](), []
    for name, content in sources:
        uses[name] += 1
        while uses[name] > 1 and f"{name} ({uses[name]})" in taken:
            uses[name] += 1
        unique.append(MapSource(name if uses[name] == 1 else f"{name} ({uses[name]})", content))
    return unique


def _wrong_type(given: object) -> TypeError:
    return TypeError(
        "map must be a map's text, a built-in name, a file, a folder, a glob, or a list or dict "
        f"of them, not {given!r:.80}"
    )
