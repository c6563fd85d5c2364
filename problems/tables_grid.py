"""From a text file or a workbook to rows of cells, each with the row number that its user sees."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from bayescheck.problems import limits
from bayescheck.problems.errors import InputError
from bayescheck.problems.tables_numbers import is_number
from bayescheck.problems.text import decode, read_bytes

if TYPE_CHECKING:
    from _csv import Reader

type Row = tuple[str, ...]

# Every cell is a Python string for a moment, and this many take about 1 GB.
MOST_CELLS = 10_000_000
MOST_UNPACKED_BYTES = 400_000_000
MOST_TITLE_ROWS = 1_000
FEWER_ROWS = "Use a sample of the rows."

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# Not comments: a first column called "#", a label such as "#3", and Excel's "#N/A" and "#REF!".
COMMENT = re.compile(r"\s*(?:#+|%+|//)(?!\d*[,;\t|]|N/A|NV\b|[A-Z/0]+[!?]|#)\s*(.*)")
# Excel's "sep=;" line, and the fences around text that was copied from Markdown.
WRAPPING = re.compile(r'"?sep=."?|```\w*')


@dataclass(kw_only=True)
class Grid:
    """The rows that hold something, and what is known about how they were written."""

    name: str
    rows: list[Row] = field(default_factory=list)
    row_numbers: list[int] = field(default_factory=list)
    comments: dict[int, Row] = field(default_factory=dict)  # by row number, without the "#"
    delimiter: str = ""  # none in a workbook; " " stands for any run of spaces and tabs
    starts_quoted: bool = False  # as R writes row names
    ends_mid_line: bool = False
    notes: list[str] = field(default_factory=list)

    def error(self, index: int, message: str) -> InputError:
        """Return the error for the row at `index`."""
        return InputError(f"{self.name}, row {self.row_numbers[index]}: {message}")


def read_grid(path: Path, most_rows: int) -> Grid:
    """Return the cells of a file. One far past `most_rows` is refused before it is parsed."""
    contents = read_bytes(path)
    if contents.startswith((ZIP, OLD_EXCEL)):
        grid = _from_workbook(contents, path.name, most_rows)
    else:
        grid = _from_text(decode(contents, path.name), path.name, most_rows)
    if not any(map(any, grid.rows)):
        raise InputError(f"{path.name} has no rows of data. Check that it was saved.")
    return grid


def _check_size(name: str, rows: int, width: int, most_rows: int) -> None:
    if rows > most_rows + MOST_TITLE_ROWS:
        limits.within(f"rows in {name}", rows, most_rows, FEWER_ROWS)
    cells = max(rows - 1, 1) * width  # the header is free
    limits.within(f"cells in {name}", cells, MOST_CELLS, "Use fewer rows or columns.")


def _from_text(text: str, name: str, most_rows: int) -> Grid:
    # Spreadsheets can leave a million rows of bare commas at the foot.
    end = text.find("\n", len(text.rstrip(",; \t\n")))
    grid = Grid(name=name, ends_mid_line=end < 0)
    text = text if end < 0 else text[:end]
    _check_size(name, text.count("\n") + 1 - text.count("\n\n"), 1, most_rows)

    lines = text.split("\n")
    for index in (0, -1):
        if WRAPPING.fullmatch(lines[index]):
            lines[index] = ""
    comments = {}
    if any(mark in text for mark in ("#", "%", "//")):
        for index, match in enumerate(map(COMMENT.match, lines)):
            if match:
                comments[index + 1], lines[index] = match[1], ""
    filled = list(filter(str.strip, lines))
    if not filled:
        return grid
    grid.delimiter = delimiter = _delimiter(filled[-200:])
    grid.starts_quoted = filled[-1].startswith('"')
    middle = filled[len(filled) // 2]
    width = len(middle.split(None if delimiter == " " else delimiter))
    _check_size(name, len(filled), width, most_rows)

    reader = _reader(lines, delimiter)
    last = 0
    try:
        for row in reader:
            if reader.line_num > last + 1 and _swallows_rows(row, delimiter, width):
                raise csv.Error
            if any(row) or lines[last] == '""':  # how a table of one column shows an empty cell
                grid.rows.append(tuple(row))
                grid.row_numbers.append(last + 1)
            last = reader.line_num
        for number, comment in comments.items():
            grid.comments[number] = tuple(next(_reader([comment[:10_000]], delimiter)))
    except csv.Error:
        raise InputError(
            f'{name}, row {last + 1}: a cell runs on too far. Look for a stray " and delete it.'
        ) from None
    return grid


def _reader(lines: Iterable[str], delimiter: str) -> "Reader":
    if delimiter == " ":
        lines = (" ".join(line.split()) for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _swallows_rows(row: list[str], delimiter: str, width: int) -> bool:
    """A note may span lines, but one with digits and a row's worth of delimiters holds rows."""
    return any(cell.count(delimiter) >= width - 1 and re.search(r"\d", cell) for cell in row)


def _delimiter(lines: list[str]) -> str:
    """Let the last lines vote one by one, so that no title or damaged row decides."""
    with_digits = [line for line in lines if re.search(r"\d", line)]
    candidates = "\t;|, " if 2 * len(with_digits) >= min(len(lines), 4) else "\t;|,"
    voters = with_digits if " " in candidates else lines
    sample = [re.sub('"[^"]*"', "q", line[:2000]).strip() for line in voters[-15:]]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(candidates)  # the comma comes late, as it may be a decimal mark
    votes: Counter[str] = Counter()
    for line in reversed(sample):
        try:
            winner = sniffer.sniff(line.replace("'", ""), candidates).delimiter
        except csv.Error:
            winner = ""  # one column
        votes[winner] += 100 + 100 * sum(map(str.isdigit, line)) // (len(line) + 1)
    winner = votes.most_common(1)[0][0]
    return " " if _only_spaces_part(sample, winner) else winner or "\t"


def _only_spaces_part(sample: list[str], winner: str) -> bool:
    """Tell "0,5 1,3" from commas between cells, and ragged tabs from tab-separated cells."""
    rows = [line.split() for line in sample if not re.search(r"[^\W\deE]", line)]
    if not rows or not all(len(row) > 1 and all(map(is_number, row)) for row in rows):
        return False
    if all(re.search(r"\d[^\S\t]\d{3}(?!\d)", line) for line in sample[-len(rows) :]):
        return False  # the spaces may group thousands
    ragged = len({line.count("\t") for line in sample[-len(rows) :]}) > 1
    return winner != "\t" or (ragged and len(set(map(len, rows))) == 1)


def _from_workbook(contents: bytes, name: str, most_rows: int) -> Grid:
    # Imported here, so that reading a text file does not pay for them.
    from zipfile import BadZipFile, ZipFile

    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    sheets = {}
    try:
        if contents.startswith(ZIP):
            size = sum(part.file_size for part in ZipFile(io.BytesIO(contents)).infolist())
            limits.within(f"unpacked bytes in {name}", size, MOST_UNPACKED_BYTES, FEWER_ROWS)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(contents))
        for about in workbook.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                _check_size(name, sheet.height, sheet.width, most_rows)
                sheets[about.name] = _from_sheet(sheet.to_python(skip_empty_area=False), name)
    except (BadZipFile, CalamineError):
        raise InputError(
            f"{name} is damaged, locked or not a workbook. Save the table as .xlsx or CSV."
        ) from None
    return _only_table({title: grid for title, grid in sheets.items() if grid.rows}, name)


def _from_sheet(values: Iterable[Iterable[object]], name: str) -> Grid:
    grid = Grid(name=name)
    for number, cells in enumerate(values, start=1):
        # A workbook stores whole numbers as floats; str() of a float loses no digit.
        row = tuple(
            str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()
            for cell in cells
        )
        if row and not any(row[1:]) and COMMENT.match(row[0]):
            grid.comments[number] = ()
        elif any(row):
            grid.rows.append(row)
            grid.row_numbers.append(number)
    return grid


def _only_table(sheets: dict[str, Grid], name: str) -> Grid:
    """Return the one sheet with rows of numbers; a cover or a sheet of notes is passed over."""
    tables = [
        title
        for title, grid in sheets.items()
        if sum(any(map(is_number, row)) for row in grid.rows[:MOST_TITLE_ROWS]) > 1
    ] or list(sheets)
    if len(tables) > 1:
        raise InputError(
            f"{name} has data on {len(tables)} sheets ({', '.join(tables)}). "
            "Hide the others, or save the one you want as CSV."
        )
    if not tables:
        return Grid(name=name)
    grid = sheets[tables[0]]
    if len(sheets) > 1:
        grid.notes.append(f'Read the sheet "{tables[0]}", the only one with rows of numbers.')
    return grid
