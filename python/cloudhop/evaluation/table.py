"""Tables of text, for terminals and for pages."""

from __future__ import annotations

from html import escape
from typing import NamedTuple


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
