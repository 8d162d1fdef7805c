"""``cloudhop check``"""

import itertools
import json as json_text
from typing import Any, NamedTuple

from cloudhop import _checks, _core
from cloudhop.cli import arguments
from cloudhop.cli.arguments import Env, Keywords, Maps
from cloudhop.envs.registry import definition_of
from cloudhop.evaluation.table import printable
from cloudhop.maps import Suite
from cloudhop.maps.sources import MapSource, find_maps, names_one_map
from cloudhop.maps.suite import ParsedMap, parse

_EXIT_STATUS = {
    "reached": 0,
    "no_goal": 1,
    "unreachable": 1,
    "out_of_time": 1,
    "undecided": 2,
    "invalid": 2,
}
_REASONS = {
    "no_goal": "The goal cannot be reached, for the map has none (*).",
    "unreachable": "The goal cannot be reached, however long it takes.",
    "out_of_time": "The goal cannot be reached in the time limit, which --time-limit none lifts.",
    "undecided": "The search is undecided: the map has too many states.",
}


class Finding(NamedTuple):
    source: MapSource
    verdict: str
    reason: str | None
    """Why it fails, if it does."""
    height: float | None = None
    actions: bytes = b""

    def to_json(self) -> dict[str, Any]:
        return {
            "map": self.source.name,
            "reaches_goal": {0: True, 1: False}.get(_EXIT_STATUS[self.verdict]),
            "verdict": self.verdict,
            "reason": self.reason,
            "height": self.height,
            "actions": [*self.actions],
        }


def check(
    *words: str,
    maps: Maps = None,
    env: Env = None,
    json: bool = False,
    num_threads: int | None = None,
    **keywords: Keywords,
) -> int:
    """Say whether each map's goal can be reached, and if not, why.

    Exits with 1 if a goal cannot be reached, and with 2 if a map is invalid or undecided.

    Args:
        words: Built-in maps, files, folders or globs.
        json: Print JSON, with every action spelled out.
        num_threads: The default is the usable cores.
    """
    given = [*words, *(maps or [])]
    if not given:
        raise ValueError("name at least one map, as in: cloudhop check wrap my-maps/")
    threads, settings = _checks.thread_count(num_threads), arguments.env_keywords(keywords, None)
    findings = _examine(find_maps(given), env, settings, threads)
    is_alone = len(given) == 1 and names_one_map(given[0])
    if is_alone and findings[0].verdict == "invalid":
        raise ValueError(f"{findings[0].source.label}: {findings[0].reason}")
    if json:
        described = [finding.to_json() for finding in findings]
        print(json_text.dumps(described[0] if is_alone else described))
    else:
        print(_account_of_one(findings[0]) if is_alone else _account_of_many(findings))
    return max(_EXIT_STATUS[finding.verdict] for finding in findings)


def _examine(
    sources: list[MapSource], env_id: str | None, keywords: dict[str, Any], threads: int
) -> list[Finding]:
    """A map that cannot be read does not keep the others from being searched."""
    findings: dict[MapSource, Finding] = {}
    valid: dict[MapSource, ParsedMap] = {}
    for source in sources:
        try:
            valid[source] = parse(source)
        except (ValueError, OSError) as error:
            findings[source] = Finding(source, "invalid", str(error))
    if valid:
        suite = Suite.of_parsed({source.name: parsed for source, parsed in valid.items()})
        searches = _core.search_maps(
            definition_of(env_id, keywords | {"map": suite}).config, threads
        )
        for source, (verdict, height, actions) in zip(valid, searches, strict=True):
            findings[source] = _finding(source, valid[source].text, verdict, height, actions)
    return [findings[source] for source in sources]


def _finding(source: MapSource, text: str, verdict: str, height: float, actions: bytes) -> Finding:
    verdict = verdict if "*" in text else "no_goal"
    reason = _REASONS.get(verdict)
    if verdict in ("unreachable", "out_of_time"):
        reason = f"{reason} The best climb is {height:.1f} m."
    return Finding(source, verdict, reason, height, actions)


def _account_of_one(finding: Finding) -> str:
    if finding.reason:
        return finding.reason
    steps = f"{len(finding.actions)} steps that climb {finding.height:.1f} m"
    runs = ((action, len([*run])) for action, run in itertools.groupby(finding.actions))
    spelled = " ".join(f"{action}x{count}" if count > 1 else str(action) for action, count in runs)
    return f"The goal can be reached, in {steps}.\nActions: {spelled}"


def _account_of_many(findings: list[Finding]) -> str:
    lines = [printable(f"{one.source.label}: {one.reason}") for one in findings if one.reason]
    reached = len(findings) - len(lines)
    return "\n".join([*lines, f"The goal can be reached on {reached:,} of {len(findings):,} maps."])
