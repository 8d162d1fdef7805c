"""The tables that results print as."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cloudhop.evaluation.protocol import Protocol
from cloudhop.evaluation.table import Table

if TYPE_CHECKING:
    from cloudhop.evaluation.result import Result

Figures = dict[str, Any]
_Form = Callable[[float], str]
_Columns = dict[str, Callable[[Figures], str]]
_LONGEST_KEYWORD = 60


def percent(share: float) -> str:
    """Rounding must not turn a rare ending into none."""
    rounded = f"{share:.1%}"
    if 0 < share < 1:
        return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(rounded, rounded)
    return rounded


def _three_digits(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def plain(key: str, form: _Form = "{:.1f}".format) -> Callable[[Figures], str]:
    return lambda figures: "-" if math.isnan(figures[key]) else form(figures[key])


def with_interval(key: str, form: _Form = "{:.1f}".format) -> Callable[[Figures], str]:
    def cell(figures: Figures) -> str:
        estimate, low, high = (figures[key + end] for end in ("", "_low", "_high"))
        if math.isnan(low):
            return form(estimate)
        if math.isinf(estimate):
            return f">{form(low)}"
        return f"{form(estimate)} [{form(low)}, {form(high)}]"

    return cell


def table_of(caption: str, columns: _Columns, rows: list[Figures]) -> Table:
    cells = [[cell(figures) for cell in columns.values()] for figures in rows]
    return Table(caption, [*columns], cells)


def describe(protocol: Protocol) -> str:
    """The game, the levels and the seed, in a line."""
    episodes = len(protocol.levels)
    if protocol.maps is not None:
        played, given = np.count_nonzero(np.bincount(protocol.levels)), len(protocol.maps)
        maps = f"{played:,} of " * bool(played < given) + f"{given:,} maps"
        what = f"{episodes:,} episodes on {maps if given > 1 else f'map {protocol.maps.names[0]}'}"
    elif protocol.units.name == "episodes":
        what = f"{episodes:,} episodes on level {protocol.levels[0]}"
    elif protocol.units.starts is not None:
        what = f"{episodes:,} episodes on {len(protocol.units.starts):,} listed levels"
    else:
        what = f"{episodes:,} {protocol.level_set} levels"
    keywords = [f"{name}={value}" for name, value in protocol.definition.keywords.items()]
    short = [word[:_LONGEST_KEYWORD] + "..." * (len(word) > _LONGEST_KEYWORD) for word in keywords]
    return ", ".join([protocol.env_id, *short, what, f"seed {protocol.seed}"])


def of_results(results: Sequence[Result]) -> list[Table]:
    """The figures, and the statistics that runs were paired with, if any were."""
    if not results:
        return []
    paired = []
    for result in results:
        used = [conduct.statistics for conduct in result.conduct]
        runs = (
            [(result.name, used[0])]
            if len(set(used)) == 1
            else zip(result.run_names, used, strict=True)
        )
        paired += [[name, statistics or "none"] for name, statistics in runs] if any(used) else []
    tables = [_figures([result.summary() for result in results], results[0].protocol)]
    if paired:
        tables.append(Table("Observations were normalised", ["policy", "statistics"], paired, 2))
    return tables


def _figures(policies: list[Figures], protocol: Protocol) -> Table:
    columns: _Columns = {
        "policy": lambda row: row["policy"] + f" ({row['runs']} runs)" * (row["runs"] > 1)
    }
    if protocol.has_goal:
        columns["goal"] = with_interval("goal_rate", percent)
        columns["steps to goal"] = plain("steps_to_goal")
    columns["mean"] = with_interval("mean")
    if not protocol.has_goal:
        columns |= {"IQM": with_interval("iqm"), "median": plain("median")}
    columns |= {outcome: plain(outcome, percent) for outcome in ("fell", "storm", "time")}
    if not protocol.has_goal:
        columns["km/death"] = with_interval("km_per_death", _three_digits)
    optional: list[tuple[str, str, _Form]] = [
        ("of expert", "relative_to_expert", "{:.1%}".format),
        ("of optimum", "relative_to_optimum", "{:.1%}".format),
        ("regret", "regret", "{:.1f}".format),
    ]
    for title, key, form in optional:
        if policies[0].get(key) is not None:
            columns[title] = plain(key, form)
    subject = "Goals, and height in metres" if protocol.has_goal else "Height in metres"
    caption = f"{subject}: {describe(protocol)}"
    choices = {figures["choice"] for figures in policies}
    if len(choices) > 1 or "mixed" in choices:
        columns["actions"] = lambda row: row["choice"] or "-"
    elif None not in choices:
        caption += f", {choices.pop()}"
    return table_of(caption, columns | {"95% over": lambda row: row["intervals_cover"]}, policies)


def of_pairs(pairs: list[Figures], protocol: Protocol) -> Table:
    columns: _Columns = {"policy": lambda row: row["policy"]}
    if protocol.has_goal:
        columns["difference of goal rates"] = with_interval("goal_difference", "{:+.1%}".format)
    columns["difference of means"] = with_interval("difference", "{:+.1f}".format)
    better = "P(more goals)" if protocol.has_goal else "P(climbs higher)"
    columns[better] = with_interval("improvement", "{:.3f}".format)
    columns["P compares"] = lambda row: "runs" if "runs" in row["intervals_cover"] else "episodes"
    columns["95% over"] = lambda row: row["intervals_cover"]
    return table_of(f"Against {pairs[0]['against']}, on the same levels", columns, pairs)


def of_failures(causes: dict[str, str]) -> Table:
    return Table("Not evaluated", ["policy", "cause"], [[*item] for item in causes.items()], 2)
