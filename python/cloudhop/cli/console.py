"""What commands show on the terminal besides their results."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from cloudhop.evaluation.runner import Progress
from cloudhop.evaluation.table import printable


def tell(message: object) -> None:
    """One line on the standard error."""
    print(f"cloudhop: {printable(str(message))}", file=sys.stderr)


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Keeps what policies print, from Python or from native code, out of a command's output."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress

    columns = *progress.Progress.get_default_columns(), progress.MofNCompleteColumn()
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("episodes", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
