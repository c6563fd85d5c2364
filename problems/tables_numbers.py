"""What a cell holds, and columns of cells as numbers, with either decimal mark."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from bayescheck.problems.arrays import LARGEST, Array
from bayescheck.problems.errors import InputError
from bayescheck.problems.labels import MISSING, quote

type Kind = Literal["numbers", "words", "dates", "nothing"]

GAPS = " '’\xa0\u202f\u2009"  # these part thousands, whichever the decimal mark


def _number(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?P<group>[{group}{GAPS}])\d{{3}}(?:(?P=group)\d{{3}})*)"
    return re.compile(rf"[-+−–]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eEdD][-+−]?\d+)?")


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
_SIGNS = {"−": "-", "–": "-", "d": "e", "D": "e"} | dict.fromkeys(GAPS, "")
PLAIN = {
    ".": str.maketrans(_SIGNS | {",": ""}),
    ",": str.maketrans(_SIGNS | {".": "", ",": "."}),
}
MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}(?:[ T].*)?|\d{{4}}[-/ ]?Q\d|\d{{4}}[-/]\d\d|\d+:\d\d.*"
    rf"|\d{{4}}年.*|(?:\d\d?[-. ]+)?{MONTH}[-., ]+\d.*|\d\d?[-. ]+{MONTH}",
    re.IGNORECASE,
)
# "5%", "$12", "<0.1", "3 kg" and "#REF!" are not numbers, but they are not labels either.
QUANTITY = re.compile(r"[-+−–(<>~≈=' ]*(?:[$€£¥]|[A-Z]{3} )? ?-?[.,]?\d|[-+]?inf(?:inity)?$|#[A-Z]")


def is_number(cell: str) -> bool:
    """Say whether `cell` is a number with either decimal mark."""
    cell = cell.strip()
    return not cell.endswith(",") and any(each.fullmatch(cell) for each in NUMBER.values())


def is_missing(cell: str) -> bool:
    """Say whether `cell` is empty or stands for a missing value."""
    return cell.strip().lower() in MISSING


def kind_of(cells: Sequence[str]) -> Kind:
    """Judge a column by a spread of its cells. In doubt it is numbers, so bad cells are refused."""
    filled = list(filter(None, cells))
    if not filled:
        return "nothing"
    sample = [cell.strip() for cell in filled[:: len(filled) // 100 + 1] if not is_missing(cell)]
    if 2 * sum(bool(DATE.fullmatch(cell)) and not is_number(cell) for cell in sample) > len(sample):
        return "dates"
    numeric = sum(bool(QUANTITY.match(cell)) for cell in sample)
    return "numbers" if 4 * numeric >= len(sample) else "words"


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a file, below its header."""

    file: str
    position: int  # from 1
    name: str  # empty where there is no header
    cells: Sequence[str]
    row_numbers: Sequence[int]
    heads_the_table: bool  # the first column that holds anything, in a file with a header

    def __str__(self) -> str:
        return f"column {quote(self.name) if self.name else self.position}"

    @cached_property
    def kind(self) -> Kind:
        """What most of the cells hold."""
        return kind_of(self.cells)

    @cached_property
    def counts_rows(self) -> bool:
        """Whether the cells are 0, 1, 2, ... or 1, 2, 3, ..."""
        start = int(self.cells[0].strip() != "0")
        return all(cell.strip() == str(count) for count, cell in enumerate(self.cells, start))

    @cached_property
    def is_unnamed_index(self) -> bool:
        """Whether this is what pandas and R write first: whole numbers under a blank heading."""
        unnamed = self.heads_the_table and not self.name
        return unnamed and all(cell.strip().isdecimal() for cell in self.cells)

    @cached_property
    def floats(self) -> Array | None:
        """The cells as Python reads them, or None if it cannot. Most columns need no more."""
        try:
            values = np.fromiter(map(float, self.cells), np.float64, len(self.cells))
        except ValueError:
            return None
        return values if (np.abs(values) <= LARGEST).all() and "_" not in self.text else None

    @property
    def text(self) -> str:
        """Every cell, one to a line, to search them all at once."""
        return "\n".join(self.cells)

    def error(self, index: int, message: str) -> InputError:
        """Return the error for the cell at `index`."""
        return InputError(f"{self.file}, row {self.row_numbers[index]}, {self}: {message}")


# A mark is surely decimal unless it has one to three digits before it and exactly three after.
SURELY_DECIMAL = {
    mark: re.compile(rf"[{mark}](?:(?!\d{{3}}(?![\deE]))|(?<![\d].)|(?<=\d{{4}}.)|(?<=(?<!\d)0.))")
    for mark in ".,"
}
SURELY_GROUPING = {mark: re.compile(rf"[{mark}]\d{{3}}[.,]\d") for mark in ".,"}
OTHER = {".": ",", ",": "."}


def to_numbers(columns: Sequence[Column], delimiter: str) -> tuple[list[Array], list[str]]:
    """Return each column as floats, and a sentence on each reading that took a decision."""
    if delimiter != ";" and all(column.floats is not None for column in columns):
        return [_parse(column, ".") for column in columns], []
    own = [_evident_mark(column) for column in columns]
    shown = {mark for mark in own if mark}
    marks = [
        mark or _inferred_mark(column, shown, delimiter)
        for column, mark in zip(columns, own, strict=True)
    ]
    values = [_parse(column, mark) for column, mark in zip(columns, marks, strict=True)]
    notes = []
    for mark, meaning in ((",", "the decimal mark"), (".", "separating thousands")):
        where = [
            column
            for column, used in zip(columns, marks, strict=True)
            if used == mark and "," in column.text
        ]
        if where:
            notes.append(f"Read commas as {meaning} in {column_list(where)}.")
    return values, notes


def listed(items: Sequence[str], most: int = 8) -> str:
    """Return "a, b and c", shortened if there are many."""
    shown = [*items[: most - 1], f"{len(items) - most + 1:,} more"] if len(items) > most else items
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def column_list(columns: Sequence[Column]) -> str:
    """Return 'column 1', or 'columns "a" and "b"'."""
    names = [str(column).removeprefix("column ") for column in columns]
    return f"column{'s' * (len(names) > 1)} {listed(names)}"


def _evident_mark(column: Column) -> str | None:
    """Return the decimal mark that a column's own cells prove, if they do."""
    text = column.text
    present = [mark for mark in ".," if mark in text]
    for mark in present:
        if SURELY_GROUPING[mark].search(text):
            return OTHER[mark]
    if len(present) == 2:
        # "1,234" among "1.5" and "2.25" is as likely a slip of the finger as a thousand.
        rarer = min(",.", key=text.count)
        for index, cell in enumerate(column.cells):
            if rarer in cell and is_number(cell):
                raise column.error(
                    index,
                    f'{quote(cell)} has "{rarer}" where other rows have "{OTHER[rarer]}". '
                    "Use one decimal mark, and nothing between thousands.",
                )
        return OTHER[rarer]
    return next((mark for mark in present if SURELY_DECIMAL[mark].search(text)), None)


def _inferred_mark(column: Column, shown: set[str], delimiter: str) -> str:
    """Settle "1,234" or "1.234" by the rest of the file, or refuse it."""
    text = column.text
    mark = next((mark for mark in ".," if mark in text), None)
    if mark is None:
        return "."
    if shown == {mark} or (mark == "," and shown == {"."}):
        return next(iter(shown))
    # Semicolons come from places that write 1,5, and where "987" may stand beside "1.234".
    throughout = text.count(mark) == len(column.cells)
    if not shown and (delimiter != ";" if mark == "." else delimiter == ";"):
        return mark
    if not shown and mark == "." and throughout:
        return mark
    index = next(index for index, cell in enumerate(column.cells) if mark in cell)
    cell = column.cells[index].strip()
    if not is_number(cell):
        raise _not_a_number(column, index)
    raise column.error(
        index,
        f"{quote(cell)} could be {cell.replace(mark, '')} or {cell.replace(mark, '.')}0. "
        "Write the column with a decimal point and nothing between thousands.",
    )


def _parse(column: Column, mark: str) -> Array:
    if column.floats is not None and (mark == "." or "." not in column.text):
        return column.floats
    cells = list(map(str.strip, column.cells))
    if not all(map(NUMBER[mark].fullmatch, cells)):
        matches = map(NUMBER[mark].fullmatch, cells)
        raise _not_a_number(column, next(i for i, match in enumerate(matches) if not match))
    plain = "\n".join(cells).translate(PLAIN[mark]).split("\n")
    values = np.fromiter(map(float, plain), np.float64, len(plain))
    if (too_large := np.abs(values) > LARGEST).any():
        index = int(too_large.argmax())
        raise column.error(index, f"{quote(cells[index])} is past ±{LARGEST:g}. Use larger units.")
    return values


def _not_a_number(column: Column, index: int) -> InputError:
    cell = column.cells[index].strip()
    if not cell:
        return column.error(index, "the cell is empty. Fill it in or delete the row.")
    if is_number(cell):
        problem = "has another decimal mark than the other rows. Use one throughout."
    elif DATE.fullmatch(cell):
        problem = "is a date or a time. Write it as a number, such as days since the first row."
    elif column.kind == "words":
        problem = "is not a number. Code the words as numbers or choose another column."
    elif re.fullmatch(r"[^\d]*[$€£¥].*|.*\d ?[%€]|[-\d.,]+ [^\d]+", cell):
        problem = "is not a plain number. Remove the unit or sign from the column's cells."
    elif index == 0 and not column.name and not is_missing(cell):
        problem = (
            "is not a number. Correct it or, if this row is a header, name each column in words."
        )
    else:
        problem = "is not a number. Fill it in or delete the row."
    return column.error(index, f"{quote(cell)} {problem}")
