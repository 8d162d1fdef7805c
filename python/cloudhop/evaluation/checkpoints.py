"""From files on disk to named policies, and their places on learning curves."""

from __future__ import annotations

import glob
import math
import numbers
import os
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from cloudhop.evaluation.patterns import FIELD, Pattern, count_of
from cloudhop.evaluation.series import find_series
from cloudhop.policies.files import CODE_SUFFIXES, DATA_SUFFIXES
from cloudhop.policies.source import Loadable

Loader = Callable[[Path], Any] | str | None
Points = Mapping[str, tuple[str, float]]
"""For the name of a policy, its curve and its step."""


class Runs(list[str | Loadable]):
    """The checkpoints that training runs saved at one step, which is None if it is not known."""

    def __init__(self, paths: Iterable[str | Loadable], curve: str, step: float | None) -> None:
        super().__init__(paths)
        self.curve, self.step = curve, step


def checkpoints(pattern: str | os.PathLike[str], load: Loader = None) -> dict[str, Runs]:
    """Finds checkpoints, as policies for `compare`. Each is loaded only when its turn comes.

    Args:
        pattern: Such as ``"runs/{name}/seed{run}/step{step}.pt"``. The runs of one name and step
            are one policy, called ``name@step``. Any field may be left out, and ``*`` matches what
            is not a field. A folder, or a glob with no field, gives one policy a file.
        load: A function from a path to a policy, or its ``module:name``, for files of any format.
    """
    text = os.fspath(pattern)
    if not (load is None or callable(load) or isinstance(load, str)):
        raise TypeError(f"load must be a function from a path to a policy, not {load!r}")
    if not FIELD.search(text) or Path(text).expanduser().exists():
        return one_policy_each(files_of(text, load), load)
    matches = Pattern(text).matches()
    found: dict[tuple[str, float | None], dict[str, str]] = {}
    for path in _loadable(text, [*matches], load):
        fields = matches[path]
        step = count_of(fields["step"]) if "step" in fields else None
        runs, run = found.setdefault((fields.get("name", text), step), {}), fields.get("run", "")
        if run in runs:
            raise ValueError(
                f"{text} takes {runs[run]} and {path} for the same checkpoint: put {{name}}, "
                "{run} or {step} where they differ"
            )
        runs[run] = path
    curves = {name: place for place, name in enumerate(dict.fromkeys(name for name, _ in found))}
    return {
        _name(name, step): Runs([with_loader(path, load) for path in runs.values()], name, step)
        for (name, step), runs in sorted(
            found.items(), key=lambda item: (curves[item[0][0]], item[0][1])
        )
    }


def _name(curve: str, step: float | None) -> str:
    if step is None:
        return curve
    return curve.replace("{step}", str(step)) if "{step}" in curve else f"{curve}@{step}"


def with_loader(path: str, load: Loader) -> str | Loadable:
    return path if load is None else Loadable(path, load)


def files_of(text: str, load: Loader) -> list[str]:
    """The checkpoints of a folder or glob, in the order of the numbers in their names."""
    path = Path(text).expanduser()
    if path.is_file():
        return [text]
    if path.is_dir():
        matches = [str(child) for child in path.iterdir() if child.is_file() or not load]
    else:
        matches = glob.glob(str(path), recursive=True)  # noqa: PTH207
    return _loadable(text, [match for match in matches if Path(match).name[:1] != "."], load)


def _loadable(text: str, matches: list[str], load: Loader) -> list[str]:
    """Without a loader, a file that holds code counts only if `text` ends as it does."""
    named = text.lower().endswith(CODE_SUFFIXES) and not Path(text).is_dir()
    suffixes = DATA_SUFFIXES + CODE_SUFFIXES * named
    files = [match for match in matches if load or match.lower().endswith(suffixes)]
    skipped = not (load or named) and any(
        match.lower().endswith(CODE_SUFFIXES) for match in matches
    )
    advice = "its .zip files run code when loaded, so name them with a pattern that ends in .zip"
    if not matches:
        raise FileNotFoundError(f"{text} has no checkpoints to load: no file matches it")
    if not files:
        other = (
            f"for one such as {min(matches)}, give load= or --load module:name, a function from "
            "a path to a policy; for folders of runs, a pattern such as "
            "runs/{name}/seed{run}/step{step}.safetensors"
        )
        raise FileNotFoundError(
            f"{text} has no checkpoints to load: {advice if skipped else other}"
        )
    if skipped:
        warnings.warn(f"from {text}, {advice}", stacklevel=3)
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(30), file))


def one_policy_each(files: list[str], load: Loader) -> dict[str, Runs]:
    """Files whose names leave no doubt of their step make curves, and follow it in order."""
    policies = {file: Runs([with_loader(file, load)], file, None) for file in files}
    order = dict(enumerate(files))
    for pattern, steps in find_series(files):
        if steps is None:
            warnings.warn(
                "these files are evaluated one by one, with no learning curve, since their names "
                f"leave the step in doubt; to say what the numbers are, write a pattern such as "
                f'"{pattern}"',
                stacklevel=3,
            )
            continue
        places = [place for place, file in order.items() if file in steps]
        order.update(zip(places, sorted(steps, key=steps.__getitem__), strict=True))
        for file, step in steps.items():
            policies[file].curve, policies[file].step = pattern, step
    return {file: policies[file] for file in order.values()}


def renamed(found: Mapping[str, Runs], name: str) -> dict[str, Runs]:
    """Calls the one curve `name`, or puts `name` before each of several."""
    several = len({runs.curve for runs in found.values()}) > 1
    policies = [
        Runs(runs, f"{name}/{runs.curve}" if several else name, runs.step)
        for runs in found.values()
    ]
    return {_name(runs.curve, runs.step): runs for runs in policies}


def _is_found(policy: Any) -> bool:
    values = policy.values() if isinstance(policy, Mapping) else []
    return bool(values) and all(isinstance(runs, Runs) for runs in values)


def placed(policies: Any, points: Any) -> tuple[Any, dict[str, tuple[str, float]]]:
    """The policies of a call with those of `checkpoints` spread among them, and all their points.

    `points` are those that the caller placed by hand.
    """
    if isinstance(policies, list | tuple) and any(map(_is_found, policies)):
        groups = [policy if _is_found(policy) else _named_by_itself(policy) for policy in policies]
        policies = joined(groups)
    elif isinstance(policies, Mapping):
        policies = joined(
            renamed(policy, name) if _is_found(policy) else {name: policy}
            for name, policy in policies.items()
        )
    found = {
        name: (runs.curve, runs.step)
        for name, runs in (policies.items() if isinstance(policies, Mapping) else [])
        if isinstance(runs, Runs) and runs.step is not None
    }
    return policies, found | _checked(points)


def _named_by_itself(policy: Any) -> dict[str, Any]:
    if not isinstance(policy, str | os.PathLike):
        raise TypeError("beside checkpoints, name the other policies: {**found, 'mine': policy}")
    return {os.fspath(policy): policy}


def joined(groups: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    policies: dict[str, Any] = {}
    for group in groups:
        for twice in group.keys() & policies.keys():
            raise ValueError(f"policy {twice!r} is named twice")
        policies |= group
    return policies


def _checked(points: Any) -> dict[str, tuple[str, float]]:
    if not isinstance(points, Mapping | None):
        raise TypeError(f"checkpoints= must be a dict of curves and steps by name, not {points!r}")
    checked = {}
    for name, point in (points or {}).items():
        match point:
            case (str(curve), numbers.Real() as step) if math.isfinite(step):
                checked[name] = curve, int(float(step)) if float(step).is_integer() else float(step)
            case _:
                raise TypeError(
                    f"checkpoints= places {name!r} with a curve's name and a step, not {point!r}; "
                    "what cloudhop.checkpoints() finds is given as the policies"
                )
    return checked
