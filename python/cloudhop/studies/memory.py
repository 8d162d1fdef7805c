"""Whether an array of some size can be filled."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

_GROUPS = Path("/sys/fs/cgroup")
# Asking Linux takes longer than filling an array of less than this.
_SMALL = 16 << 20


def fits(size: int) -> bool:
    """`size` is in bytes. The trial array is never touched, so it costs nothing."""
    try:
        np.empty(size, np.uint8)
    except (MemoryError, ValueError, OverflowError):
        return False
    # Linux hands out more than it has, and kills the process that then uses it.
    return sys.platform != "linux" or size <= _SMALL or size <= _free_on_linux()


def _free_on_linux() -> int:
    free = _kilobytes("/proc/meminfo", "MemAvailable") + _kilobytes("/proc/meminfo", "SwapFree")
    used = _kilobytes("/proc/self/status", "RssAnon")
    return min([1024 * free, *(limit - 1024 * used for limit in _group_limits())])


def _kilobytes(file: str, name: str) -> int:
    return sum(map(int, re.findall(rf"^{name}:\s+(\d+)", Path(file).read_text(), re.M)))


def _group_limits() -> Iterator[int]:
    """Of a container or a cluster's job: those of the process's control group and all above it."""
    membership = Path("/proc/self/cgroup").read_text()
    for first_version, group in re.findall(r"^\d+:(memory)?:/(.*)$", membership, re.M):
        name = "memory.limit_in_bytes" if first_version else "memory.max"
        for folder in (Path(group), *Path(group).parents):
            file = _GROUPS / first_version / folder / name
            if file.is_file() and (limit := file.read_text().strip()) != "max":
                yield int(limit)
