"""A table of numbers three ways: in the report, as CSV and as booktabs LaTeX."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from bayescheck.reports.document import Inline, Table, Text, tone, words
from bayescheck.reports.phrases import printable

_LATEX = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\n": " ",
    "–": "--",
    "…": r"\ldots{}",
    "×": r"$\times$",
    "±": r"$\pm$",
    **{
        unicodedata.lookup(f"GREEK SMALL LETTER {name.replace('lambda', 'lamda')}"): f"$\\{name}$"
        for name in ("alpha", "beta", "gamma", "lambda", "mu", "nu", "sigma", "tau", "theta", "phi")
    },
}


@dataclass(frozen=True)
class Column:
    name: str
    show: Callable[[Any], str] | None = None  # for a column of numbers


@dataclass(frozen=True)
class Sheet:
    """`rows` go to the CSV file in full precision. The report has `shown`, or else all."""

    name: str  # of its files
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    shown: Sequence[Sequence[Any]] | None = None

    def table(self, number: int) -> Table:
        header = [words(column.name) for column in self.columns]
        rows = [list(map(_cell, self.columns, row)) for row in self._cells()]
        right = [column.show is not None for column in self.columns]
        return Table(header, rows, right, printable(self.caption), number)

    def csv(self) -> bytes:
        return as_csv([column.name for column in self.columns], self.rows)

    def latex(self) -> bytes:
        """Return the rows that the report shows, for a document that loads booktabs."""
        sides = "".join("r" if column.show else "l" for column in self.columns)
        lines = [
            f"\\begin{{tabular}}{{{sides}}}",
            r"\toprule",
            _latex_row(column.name for column in self.columns),
            r"\midrule",
            *map(_latex_row, self._cells()),
            r"\bottomrule",
            r"\end{tabular}",
        ]
        return "\n".join([*lines, ""]).encode()

    def _cells(self) -> list[list[str]]:
        formats = [column.show or printable for column in self.columns]
        rows = self.rows if self.shown is None else self.shown
        return [[show(value) for show, value in zip(formats, row, strict=True)] for row in rows]


def as_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    """Return UTF-8 CSV in which a spreadsheet takes no text for a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in (header, *rows))
    # Without a byte-order mark Excel misreads all but ASCII.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")


def _inert(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    acts = re.match(r"\s*[=+\-@]", value) and not re.fullmatch(r"-[\d.]+(e-?\d+)?", value)
    return "'" + printable(value) if acts else printable(value)


def _cell(column: Column, text: str) -> list[Inline]:
    return [Text(text, ("bold",), tone(text))] if column.name == "verdict" else words(text)


def _latex_row(cells: Iterable[str]) -> str:
    escaped = (cell.translate(str.maketrans(_LATEX)) for cell in cells)
    row = " & ".join(re.sub(r"(?<![\w-])-(?=\d)", "$-$", cell) for cell in escaped)
    # A row's first [ or * would be taken as an option of the command before it.
    return re.sub(r"^\s*(?=[\[*(])", "{}", row) + r" \\"
