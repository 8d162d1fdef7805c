"""Times workloads in turns, each in its own process, so that noise falls on all alike.

A workload is a function in workloads/ that sets itself up and returns another, which does some
work and returns how many steps that was.
"""

import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

Run = Callable[[], float]
SLICE_SECONDS = 0.1


class Workload(NamedTuple):
    name: str
    """As module.function."""
    arguments: dict[str, Any]
    cores: int = 1
    python: str = sys.executable
    variables: tuple[tuple[str, str], ...] = ()
    """Set in its environment, such as a ``PYTHONPATH`` that leads to another build."""


def rates(workloads: list[Workload], rounds: int) -> list[list[float]]:
    """Each workload's steps a second, in each round."""
    with ExitStack() as stack:
        # Importing PufferLib leaves a link in the working folder.
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        processes = []
        for workload in workloads:
            command = [workload.python, __file__, json.dumps(workload[:3])]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            variables = os.environ | dict(workload.variables)
            processes.append(
                stack.enter_context(
                    subprocess.Popen(command, text=True, cwd=scratch, env=variables, **pipes)
                )
            )
            _ask(processes[-1])
        return [
            *map(
                list,
                zip(
                    *([_ask(process) for process in processes] for _ in range(rounds)), strict=True
                ),
            )
        ]


def ratio(ours: list[float], theirs: list[float]) -> float:
    return statistics.median(a / b for a, b in zip(ours, theirs, strict=True))


def _ask(process: Any) -> float:
    print(file=process.stdin, flush=True)
    return float(process.stdout.readline() or sys.exit(f"{process.args[2]} failed"))


def _serve(name: str, arguments: dict[str, Any], cores: int) -> None:
    # Before any import, so that every library sizes its thread pool to these cores.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])
    answers, sys.stdout = sys.stdout, sys.stderr
    module, function = name.split(".")
    run = getattr(importlib.import_module(f"workloads.{module}"), function)(**arguments)
    for _ in sys.stdin:
        steps, started = 0, time.perf_counter()
        while (seconds := time.perf_counter() - started) < SLICE_SECONDS:
            steps += run()
        print(steps / seconds, file=answers, flush=True)


if __name__ == "__main__":
    _serve(*json.loads(sys.argv[1]))
