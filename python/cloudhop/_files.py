"""Files that are either whole or absent."""

import os
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL_PREFIX = ".partial-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a path to write to, which becomes `path` once the block has ended well."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    partial = path.with_name(f"{_prefix_for(path)}{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        # A failed write names no file, or the hidden one, which means nothing to the user.
        if error.errno and error.filename in (None, str(partial)):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        partial.unlink(missing_ok=True)


def remove_leftovers(path: Path) -> None:
    """Removes what earlier writers of `path` left when they were killed."""
    for leftover in path.parent.glob(f"{_prefix_for(path)}*"):
        leftover.unlink(missing_ok=True)


def _prefix_for(path: Path) -> str:
    """Holds a checksum and not the name, which may already be as long as a name can be."""
    return f"{PARTIAL_PREFIX}{zlib.crc32(os.fsencode(path.name)):08x}-"
