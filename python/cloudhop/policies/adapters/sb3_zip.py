"""A saved SB3 model, of which only what acting needs is loaded."""

from __future__ import annotations

import base64
import inspect
import io
import json
import re
import sys
import zipfile
from pathlib import Path
from typing import Any

from cloudhop._optional import require
from cloudhop.policies import normalization, pickles, sb3_history
from cloudhop.policies.adapters import sb3_model
from cloudhop.policies.description import Options, Policy
from cloudhop.policies.modules import importing_from

_CHECKPOINT = re.compile(r"(.*)_(\d+)_steps")
_ZOO_FILE = "vecnormalize.pkl"


def statistics_file(path: Path) -> list[Path]:
    """The file in which ``CheckpointCallback`` or rl_zoo3 saved this model's statistics, if any."""
    candidates = [path.with_suffix("") / _ZOO_FILE]
    if match := _CHECKPOINT.fullmatch(path.stem):
        candidates.insert(0, path.with_name(f"{match[1]}_vecnormalize_{match[2]}_steps.pkl"))
    if path.stem == "best_model" or (match and match[1] == "rl_model"):
        # The zoo keeps one file for a run, and plays each of the run's models with it.
        runs = [config.with_name(_ZOO_FILE) for config in path.parent.glob("*/config.yml")]
        candidates += runs if len(runs) == 1 else []
    return [file for file in candidates if file.is_file()][:1]


def describe(path: Path, name: str, statistics: Path | None) -> Policy:
    """`statistics` is relative to the file's folder."""
    require("stable_baselines3", "a .zip model", "stable-baselines3")
    with zipfile.ZipFile(path) as archive:
        saved = _Saved(archive)
        if "sb3_contrib" in saved.data["policy_class"].get("__module__", ""):
            require("sb3_contrib", "this model", "sb3-contrib")
        policy = _policy(saved)
        weights = io.BytesIO(archive.read("policy.pth"))
    policy.load_state_dict(sys.modules["torch"].load(weights, "cpu", weights_only=True))
    network = sb3_model.network_of(policy.eval(), saved.data.get("exploration_rate"))
    last, original = saved.array("_last_obs"), saved.array("_last_original_obs")
    history = sb3_history.of_traces(
        last, original, policy.observation_space, saved.data.get("num_timesteps", 0)
    )
    if statistics is None or history.shown.statistics is not None:
        return Policy(network, shown=history.shown, lost_statistics=history.lost_statistics)
    paired = normalization.read(path.parent / statistics, str(Path(name).parent / statistics))
    return Policy(network, shown=Options(statistics=paired))


class _Saved:
    """The attributes of a model, each of which is a pickle of its own."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        if not {"data", "policy.pth"} <= set(archive.namelist()):
            raise ValueError("it is not a model that Stable-Baselines3 saved")
        self.data: dict[str, Any] = json.loads(archive.read("data"))
        info = archive.read("system_info.txt") if "system_info.txt" in archive.namelist() else b""
        version = re.search(rb"Python: (\d+\.\d+)", info)
        self._python = version[1].decode() if version else "unknown"

    def _may_import(self, module: str) -> bool:
        """Code that was pickled by value is bytecode, which crashes any other Python."""
        here = "{}.{}".format(*sys.version_info)
        return self._python == here or not module.startswith("cloudpickle")

    def _pickle(self, key: str) -> bytes | None:
        entry = self.data.get(key)
        is_pickled = isinstance(entry, dict) and ":serialized:" in entry
        return base64.b64decode(self.data[key][":serialized:"]) if is_pickled else None

    def array(self, key: str) -> Any:
        data = self._pickle(key)
        value = None if data is None else pickles.load(data)
        return pickles.numbers(value) if isinstance(value, pickles.Inert) else None

    def needed(self, key: str, without: tuple[str, ...] = ()) -> Any:
        data = self._pickle(key)
        with importing_from(Path.cwd()):
            value = self.data[key] if data is None else pickles.load(data, self._may_import)
        if without:
            value = {name: part for name, part in value.items() if name not in without}
        missing = pickles.first_inert(value)
        if missing and missing.startswith("cloudpickle"):
            raise ValueError(
                f"its {key} holds code of the training script, compiled by Python {self._python}: "
                "evaluate it with that Python, or move the code to a module and save it again"
            )
        if missing:
            raise ValueError(f"its {key} needs {missing}, which cannot be imported")
        return value


def _policy(saved: _Saved) -> Any:
    policy_class = saved.needed("policy_class")
    keywords = saved.needed("policy_kwargs", ("optimizer_class", "optimizer_kwargs", "device"))
    parameters = inspect.signature(policy_class).parameters
    takes_any = any(entry.kind is entry.VAR_KEYWORD for entry in parameters.values())
    if "optimizer_class" in parameters or takes_any:
        keywords["optimizer_class"] = _no_optimizer
    if "use_sde" in parameters:
        keywords.setdefault("use_sde", False)
    spaces = saved.needed("observation_space"), saved.needed("action_space")
    return policy_class(*spaces, _no_schedule, **keywords)


def _no_optimizer(*parameters: Any, **settings: Any) -> None:
    return None


def _no_schedule(progress: float) -> float:
    return 0.0
