"""One self-contained HTML page about a comparison."""

from __future__ import annotations

import json
import shlex
from collections import defaultdict
from html import escape
from typing import Any

import numpy as np

from cloudhop.enums import Outcome
from cloudhop.evaluation import charts
from cloudhop.evaluation.comparison import Comparison
from cloudhop.evaluation.result import Result
from cloudhop.evaluation.table import Table, describe

_WORST_LEVELS = 5
_OUTCOME_COLOURS = ("#e69f00", "#7a5195", "#56b4e9", "#009e73")
_ALLOWED = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2433; max-width: 1240px; margin: 2em auto;
       padding: 0 1em }
h2 { margin: 1.8em 0 .4em }
table { border-collapse: collapse; margin: 1em 0; font-size: 14px;
        font-variant-numeric: tabular-nums }
caption { text-align: left; color: #5a6475; padding-bottom: .4em }
th, td { padding: .25em .6em; border-bottom: 1px solid #dde2ea }
[style*=right] { white-space: nowrap }
details td:not(:last-child), details th { white-space: nowrap }
details td:last-child { font: 12px ui-monospace, monospace; user-select: all }
summary { cursor: pointer; font-weight: 600 }
svg { width: 100%; max-width: 860px; font-size: 12px; fill: #1d2433 }
.grid { stroke: #e4e8ef }
.legend span { margin-right: 1.2em; display: inline-block }
.legend i { display: inline-block; width: .8em; height: .8em; margin-right: .35em }
"""


def report(comparison: Comparison, manifest: dict[str, Any]) -> str:
    sections = [("Summary", comparison._repr_html_())]
    if comparison:
        sections += [
            ("Learning curve", _learning_curves(comparison, manifest)),
            ("Mean height", _intervals(comparison)),
            ("Survival by height", _survival(comparison)),
            ("Outcomes", _outcomes(comparison)),
            ("Worst levels", _worst(comparison, manifest)),
        ]
    body = "\n".join(f"<h2>{title}</h2>\n{content}" for title, content in sections if content)
    about = describe(comparison.protocol, comparison.deterministic)
    about += f". Cloud Hop {manifest['cloudhop_version']}."
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_ALLOWED}">\n'
        '<meta name="viewport" content="width=device-width">\n'
        f"<title>Cloud Hop evaluation</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>Cloud Hop evaluation</h1>\n<p>{escape(about)}</p>\n{body}\n</body></html>"
    )


def _span(result: Result) -> tuple[float, float, float]:
    low, high = np.nan_to_num(result.interval("mean"), nan=result.mean)
    return low, result.mean, high


def _intervals(comparison: Comparison) -> str:
    spans = [_span(result) for result in comparison.values()]
    return charts.intervals([*comparison], spans, "mean height (m), with its 95% interval")


def _learning_curves(comparison: Comparison, manifest: dict[str, Any]) -> str:
    lines, series = [], defaultdict(list)
    for name, (label, step) in manifest["checkpoints"].items():
        if name in comparison:
            series[label].append((step, *_span(comparison[name])))
    for label, points in series.items():
        if len(points) > 1:
            steps, lows, means, highs = zip(*sorted(points), strict=True)
            lines.append(charts.Line(label, steps, means, (lows, highs)))
    return charts.lines(lines, "checkpoint", "mean height (m)") if lines else ""


def _survival(comparison: Comparison) -> str:
    names = [*comparison]
    # More lines than colours could not be told apart, so take an even sample with both ends.
    shown = np.unique(np.linspace(0, len(names) - 1, len(charts.COLOURS)).round().astype(int))
    grid = np.linspace(0, max(result.heights.max() for result in comparison.values()) + 1, 240)
    lines = []
    for name in (names[index] for index in shown):
        heights = np.sort(comparison[name].heights, axis=None)
        reaching = 100 - 100 * np.searchsorted(heights, grid) / heights.size
        lines.append(charts.Line(name, grid.tolist(), reaching.tolist()))
    note = f"<p>{len(shown)} of {len(names)} policies.</p>" if len(shown) < len(names) else ""
    return note + charts.lines(lines, "height (m)", "episodes that reach it (%)")


def _outcomes(comparison: Comparison) -> str:
    percents = [
        [100 * share for share in result.outcomes.values()] for result in comparison.values()
    ]
    labels = [outcome.name.lower() for outcome in Outcome][
        : 3 + (comparison.protocol.definition.maps is not None)
    ]
    return charts.legend(labels, _OUTCOME_COLOURS) + charts.shares(
        [*comparison], percents, _OUTCOME_COLOURS, "episodes (%)"
    )


def _worst(comparison: Comparison, manifest: dict[str, Any]) -> str:
    parts = []
    entries = {entry["name"]: entry for entry in manifest["policies"]}
    for name, result in comparison.items():
        rows = []
        for index in np.argsort(result.episodes["height"], kind="stable")[:_WORST_LEVELS]:
            episode, (run, column) = (
                result.episodes[index],
                divmod(index, len(result.protocol.levels)),
            )
            command = _record_command(
                entries[name]["runs"][run],
                int(episode["level"]),
                result.protocol.repeat(column),
                manifest,
            )
            rows.append(
                [
                    str(episode["level"]),
                    f"{episode['height']:.1f}",
                    Outcome(episode["outcome"]).name.lower(),
                    command,
                ]
            )
        table = Table("", ["level", "height (m)", "outcome", "to watch it"], rows, 4)
        unfolded = " open" if len(comparison) <= len(charts.COLOURS) else ""
        parts.append(
            f"<details{unfolded}><summary>{escape(name)}</summary>{table.html()}</details>"
        )
    return "\n".join(parts)


def _record_command(run: dict[str, Any], level: int, repeat: int, manifest: dict[str, Any]) -> str:
    if run.get("live") or manifest["transform"] or manifest["vec_normalize"] == "live":
        return "(it was given as Python objects, which a command cannot name)"
    flags: dict[str, Any] = {"level": level, "env": manifest["env_id"], "seed": manifest["seed"]}
    flags |= {name: json.dumps(value) for name, value in manifest["env_keywords"].items()}
    if manifest["maps"]:
        flags["auto_jump"] = json.dumps(manifest["auto_jump"])
    unusual = {
        "repeat": repeat,
        "frame_stack": manifest["frame_stack"] > 1 and manifest["frame_stack"],
    }
    flags |= {name: value for name, value in unusual.items() if value}
    if manifest["vec_normalize"] is not None:
        flags["vec_normalize"] = manifest["vec_normalize"]
    words = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    words += [f"--map={source}" for source in manifest["map_sources"]]
    sample = [] if manifest["deterministic"] else ["--sample"]
    source = f"./{run['source']}" if run["source"].startswith("-") else run["source"]
    return shlex.join(["cloudhop", "record", source, *words, *sample, "-o", f"level-{level}.gif"])
