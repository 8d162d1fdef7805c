"""One self-contained HTML page about a comparison."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

import numpy as np

from cloudhop import _core
from cloudhop.enums import Outcome
from cloudhop.evaluation import charts, summaries
from cloudhop.evaluation.comparison import Comparison
from cloudhop.evaluation.record_commands import RecordCommands
from cloudhop.evaluation.result import Result
from cloudhop.evaluation.table import Table

_WORST_LEVELS, _WORST_MAPS = 5, 20
AXES = {"mean": ("mean height (m)", 1), "goal_rate": ("episodes that reach the goal (%)", 100)}
_OUTCOME_COLOURS = ("#e69f00", "#7a5195", "#56b4e9", "#009e73")
_ALLOWED = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2433; max-width: 1400px; margin: 2em auto;
       padding: 0 1em }
h2 { margin: 1.8em 0 .4em }
table { border-collapse: collapse; margin: 1em 0; font-size: 13px;
        font-variant-numeric: tabular-nums; display: block; overflow-x: auto }
caption { text-align: left; color: #5a6475; padding-bottom: .4em }
th, td { padding: .25em .5em; border-bottom: 1px solid #dde2ea }
[style*=right] { white-space: nowrap }
details td:not(:last-child), details th { white-space: nowrap }
details td:last-child { font: 12px ui-monospace, monospace; user-select: all }
summary { cursor: pointer; font-weight: 600 }
svg { width: 100%; max-width: 860px; font-size: 12px; fill: #1d2433 }
.grid { stroke: #e4e8ef }
.legend span { margin-right: 1.2em; display: inline-block }
.legend i { display: inline-block; width: .8em; height: .8em; margin-right: .35em }
"""


def page(title: str, about: str, sections: Sequence[tuple[str, str]]) -> str:
    """Each section is a heading and its HTML. An empty one is left out. All else is plain text."""
    body = "\n".join(f"<h2>{escape(heading)}</h2>\n{html}" for heading, html in sections if html)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_ALLOWED}">\n'
        '<meta name="viewport" content="width=device-width">\n'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{escape(title)}</h1>\n<p>{escape(about)}</p>\n{body}\n</body></html>"
    )


def report(comparison: Comparison, commands: RecordCommands) -> str:
    sections = [("Summary", comparison._repr_html_())]
    if comparison and comparison.protocol.has_goal:
        sections += [
            ("Learning curve", _learning_curves(comparison, "goal_rate")),
            ("Goal rate", _intervals(comparison, "goal_rate")),
            ("Outcomes", _outcomes(comparison)),
            ("Worst levels: the maps that were failed", _worst(comparison, commands)),
        ]
    elif comparison:
        sections += [
            ("Learning curve", _learning_curves(comparison, "mean")),
            ("Mean height", _intervals(comparison, "mean")),
            ("Survival by height", _survival(comparison)),
            ("Outcomes", _outcomes(comparison)),
            ("Worst levels", _worst(comparison, commands)),
        ]
    about = f"{summaries.describe(comparison.protocol)}. Cloud Hop {_core.VERSION}."
    return page("Cloud Hop evaluation", about, sections)


def span(result: Result, statistic: str) -> tuple[float, float, float]:
    """The low end, the estimate and the high end, in the unit of the statistic's axis."""
    found = result.interval(statistic)
    ends = np.nan_to_num([found.low, found.estimate, found.high], nan=found.estimate)
    low, estimate, high = ends * AXES[statistic][1]
    return low, estimate, high


def _intervals(comparison: Comparison, statistic: str) -> str:
    spans = [span(result, statistic) for result in comparison.values()]
    return charts.intervals([*comparison], spans, f"{AXES[statistic][0]}, with its 95% interval")


def _learning_curves(comparison: Comparison, statistic: str) -> str:
    curves = []
    for label, points in comparison._curves().items():
        if len(points) > 1:
            steps, results = zip(*points, strict=True)
            lows, means, highs = zip(*(span(result, statistic) for result in results), strict=True)
            curves.append(charts.Line(label, steps, means, (lows, highs)))
    others = [result for name, result in comparison.items() if name not in comparison._points]
    drawn = []
    for first in range(0, len(curves), len(charts.COLOURS)):
        lines = curves[first : first + len(charts.COLOURS)]
        ends = min(line.x[0] for line in lines), max(line.x[-1] for line in lines)
        for result in others[: len(charts.COLOURS) - len(lines)]:
            level = span(result, statistic)[1]
            lines.append(charts.Line(result.name, ends, (level, level), dashed=True))
        drawn.append(charts.lines(lines, "step", AXES[statistic][0]))
    note = (
        "<p>A band is the 95% interval over the levels, and over the runs if there are several.</p>"
    )
    return note + "".join(drawn) if drawn else ""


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
        : 3 + (comparison.protocol.maps is not None)
    ]
    return charts.legend(labels, _OUTCOME_COLOURS) + charts.shares(
        [*comparison], percents, _OUTCOME_COLOURS, "episodes (%)"
    )


def _worst(comparison: Comparison, commands: RecordCommands) -> str:
    listing = _failed_maps if comparison.protocol.has_goal else _lowest_episodes
    unfolded = " open" if len(comparison) <= len(charts.COLOURS) else ""
    return "\n".join(
        f"<details{unfolded}><summary>{escape(name)}</summary>{listing(result, commands)}</details>"
        for name, result in comparison.items()
    )


def _episode_cells(result: Result, index: int, commands: RecordCommands) -> list[str]:
    episode = result.episodes[index]
    run, column = divmod(int(index), len(result.protocol.levels))
    outcome = Outcome(episode["outcome"]).name.lower()
    return [f"{episode['height']:.1f}", outcome, commands.command(result, run, column)]


def _lowest_episodes(result: Result, commands: RecordCommands) -> str:
    maps, rows = result.protocol.maps, []
    for index in np.argsort(result.episodes["height"], kind="stable")[:_WORST_LEVELS]:
        level = result.episodes["level"][index]
        rows.append(
            [maps.names[level] if maps else str(level), *_episode_cells(result, index, commands)]
        )
    return Table("", ["level", "height (m)", "outcome", "to watch it"], rows, 4).html()


def _failed_maps(result: Result, commands: RecordCommands) -> str:
    """The most often failed first, each with its lowest failed episode."""
    levels, columns = result._by_map()
    failed = np.count_nonzero(columns["goal_rate"] < 1)
    if not failed:
        return "<p>Every episode reached the goal.</p>"
    episodes, rows = result.episodes, []
    heights = np.where(episodes["outcome"] == Outcome.GOAL, np.inf, episodes["height"])
    order = np.lexsort([heights, episodes["level"]])
    lowest = order[np.searchsorted(episodes["level"][order], levels)]
    for row in np.lexsort([heights[lowest], columns["goal_rate"]])[: min(failed, _WORST_MAPS)]:
        cells = _episode_cells(result, lowest[row], commands)
        rows.append([columns["map"][row], summaries.percent(columns["goal_rate"][row]), *cells])
    caption = f"{failed:,} of {len(levels):,} maps were failed at least once"
    caption += f". These are the worst {len(rows)}" * bool(len(rows) < failed)
    header = ["map", "goal", "height (m)", "outcome", "to watch it"]
    return Table(caption, header, rows, 5).html()
