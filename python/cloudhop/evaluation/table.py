"""Figures as tables, for terminals and for pages."""

from __future__ import annotations

from html import escape
from typing import Any, NamedTuple

from cloudhop.evaluation.protocol import Protocol

Figures = dict[str, Any]


def printable(text: str) -> str:
    """Users' text with control characters spelled out, so that a terminal obeys none."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    """This many columns on the left hold words, and the rest figures."""

    def text(self) -> str:
        lines = [[printable(cell) for cell in row] for row in [self.header, *self.rows]]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligns = "<" * self.text_columns + ">" * len(widths)
        padded = (
            "  ".join(
                f"{cell:{align}{width}}"
                for cell, align, width in zip(line, aligns, widths, strict=False)
            )
            for line in lines
        )
        return "\n".join([printable(self.caption), *map(str.rstrip, padded)])

    def html(self) -> str:
        def line(row: list[str], tag: str) -> str:
            sides = ["left"] * self.text_columns + ["right"] * len(row)
            cells = (
                f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>'
                for cell, side in zip(row, sides, strict=False)
            )
            return f"<tr>{''.join(cells)}</tr>"

        body = "\n".join(line(row, "td") for row in self.rows)
        return (
            f"<table><caption>{escape(self.caption)}</caption>\n"
            f"<thead>{line(self.header, 'th')}</thead>\n<tbody>{body}</tbody></table>"
        )


class Tabulated:
    """Prints as its tables, in a terminal and in a notebook."""

    def _tables(self) -> list[Table]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n\n".join(table.text() for table in self._tables())

    def _repr_html_(self) -> str:
        return "\n".join(table.html() for table in self._tables())


def _with_interval(figures: Figures, key: str, form: str = ".1f") -> str:
    estimate, low, high = (format(figures[key + end], form) for end in ("", "_low", "_high"))
    return estimate if low == "nan" else f"{estimate} [{low}, {high}]"


def _share(share: float) -> str:
    """Rounding must not turn a rare ending into none."""
    rounded = f"{share:.1%}"
    if 0 < share < 1:
        return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(rounded, rounded)
    return rounded


def describe(protocol: Protocol, deterministic: bool) -> str:
    definition = protocol.definition
    count = len(protocol.levels)
    what = (
        f"{count:,} {protocol.level_set} {protocol.unit}"
        if definition.maps is None
        else f"{count:,} episodes"
    )
    parts = [protocol.env_id, *(f"{name}={value}" for name, value in definition.keywords.items())]
    return ", ".join(
        [*parts, what, f"seed {protocol.seed}", "argmax" if deterministic else "sampled"]
    )


def summary(policies: list[Figures], protocol: Protocol, deterministic: bool) -> Table:
    def column(key: str) -> bool:
        return any(figures.get(key) is not None for figures in policies)

    outcomes = ["fell", "storm", "time"] + ["goal"] * (protocol.definition.maps is not None)
    extras = [
        (key, title, form)
        for key, title, form in [
            ("relative_to_expert", "of expert", ".1%"),
            ("regret", "regret", ".1f"),
        ]
        if column(key)
    ]
    rows = [
        [
            figures["policy"] + (f" ({figures['runs']} runs)" if figures["runs"] > 1 else ""),
            _with_interval(figures, "mean"),
            _with_interval(figures, "iqm"),
            f"{figures['median']:.1f}",
            *(_share(figures[outcome]) for outcome in outcomes),
            *(format(figures[key], form) for key, _, form in extras),
            figures["intervals_cover"],
        ]
        for figures in policies
    ]
    header = [
        "policy",
        "mean",
        "IQM",
        "median",
        *outcomes,
        *(title for _, title, _ in extras),
        "95% over",
    ]
    return Table(f"Height in metres: {describe(protocol, deterministic)}", header, rows)


def pairs(compared: list[Figures]) -> Table:
    rows = [
        [
            figures["policy"],
            _with_interval(figures, "difference", "+.1f"),
            _with_interval(figures, "improvement", ".3f"),
            figures["intervals_cover"],
        ]
        for figures in compared
    ]
    header = ["policy", "difference of means", "P(climbs higher)", "95% over"]
    return Table(f"Against {compared[0]['against']}, level by level", header, rows)


def failures(causes: dict[str, str]) -> Table:
    return Table("Not evaluated", ["policy", "cause"], [[*item] for item in causes.items()], 2)
