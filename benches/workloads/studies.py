"""`trajectories`, `record` and `sweep`, and what each is measured against."""

import shutil
from typing import Any

import numpy as np

import cloudhop
from workloads import Run
from workloads.calls import python


def _chase(observations: Any) -> Any:
    return 1 + np.sign(observations[:, 12]).astype(int)


def _policy(name: str) -> Any:
    return _chase if name == "function" else name


def collect(policy: str, episodes: int, **options: Any) -> Run:
    return lambda: len(cloudhop.trajectories(_policy(policy), episodes, **options).actions)


def evaluate(policy: str, episodes: int, **options: Any) -> Run:
    return lambda: int(
        cloudhop.evaluate(_policy(policy), episodes, **options).episodes["steps"].sum()
    )


def write(policy: str, episodes: int, **options: Any) -> Run:
    """Fills new arrays as large as those of `collect`."""
    data = cloudhop.trajectories(_policy(policy), episodes, **options)
    sizes = [array.nbytes for array in (data.observations, data.actions, data.rewards)]
    steps = len(data.actions)
    return lambda: [np.ones(size, np.uint8) for size in sizes] and steps


def record(seconds: float, into: str) -> Run:
    """Counted in frames. `into` is a file's name, or ``frames``."""

    def run() -> float:
        clip = cloudhop.record("expert", 42, seconds=seconds)
        return len(clip.frames) if into == "frames" else clip.save(into) or clip.steps + 1

    return run


def _grid(side: int) -> dict[str, range]:
    return {"gravity": range(1500, 1500 - 10 * side, -10), "cloud_width": range(60, 60 - side, -1)}


def sweep(side: int, episodes: int) -> Run:
    """Two policies on a grid of `side` × `side` cells, counted in cells."""
    return lambda: repr(cloudhop.sweep(["ppo", "greedy"], _grid(side), episodes)) and side**2


def sweep_command(side: int, episodes: int) -> Run:
    flags = [f"--{name}={value}" for name, values in _grid(side).items() for value in values]
    words = ["-m", "cloudhop", "sweep", "ppo", "greedy", f"--episodes={episodes}", "--out=swept"]
    command = python([*words, *flags])

    def run() -> float:
        shutil.rmtree("swept", ignore_errors=True)
        return command() * side**2

    return run
