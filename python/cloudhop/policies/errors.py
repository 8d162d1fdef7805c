"""A policy's failures, each with the policy's name."""

from collections.abc import Iterator
from contextlib import contextmanager


class PolicyError(ValueError):
    """A policy could not be loaded, or gave something other than valid actions."""


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except (PolicyError, MemoryError):
        raise
    except SystemExit as error:
        raise PolicyError(
            f"policy {name!r}: it called sys.exit({error.code!r}). A script's own work belongs "
            'under `if __name__ == "__main__":`'
        ) from error
    except Exception as error:
        kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
        raise PolicyError(f"policy {name!r}: {kind}{error}") from error
