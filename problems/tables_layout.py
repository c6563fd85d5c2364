"""Finding the header and the data among a file's titles, comments and footnotes."""

import re
from collections import Counter
from dataclasses import dataclass
from operator import itemgetter

from bayescheck.problems.errors import InputError
from bayescheck.problems.labels import are_opposites, quote
from bayescheck.problems.tables_grid import MOST_TITLE_ROWS, Grid, Row
from bayescheck.problems.tables_numbers import (
    DATE,
    QUANTITY,
    Column,
    is_missing,
    is_number,
    kind_of,
    listed,
)

RULE = re.compile(r"[-=_+:| ]*[-=_]{3}[-=_+:| ]*")
UNIT = re.compile(r"[(\[].*[)\]]|[-%]|°.|[kcmµμn]?(?:[msgVAWJNKL]|Hz|Pa|mol)(?:/\w+\^?\d?)?|min|h")
NAME_WITH_DIGITS = re.compile(r"[^\W\d]+_?\d[\w.]*")  # x1, CO2, PM2.5
MARK_TITLES = "Give each column one name, and start any title with #."


@dataclass(frozen=True)
class Layout:
    """A file's columns, and sentences on the rows that are not data."""

    columns: list[Column]
    header_row: int | None
    notes: list[str]


@dataclass(frozen=True)
class _Shape:
    """What a row of data looks like."""

    width: int
    used: list[int]  # the columns that hold anything
    numeric: list[int]  # those that hold numbers or dates
    words: list[int]  # those that hold words
    vocabulary: set[str]  # the words in them

    def fits(self, row: Row) -> bool:
        return len(row) > self.numeric[-1] and all(_is_value(row[j]) for j in self.numeric)

    def is_filled_by(self, row: Row) -> bool:
        return _extent(row) == self.used[-1] + 1 and all(row[j] for j in self.used[1:])


def find_layout(grid: Grid) -> Layout:
    """Return the columns of `grid`. A row that may be data is kept, so a fault in it is refused."""
    shape = _shape(grid.rows)
    start = _first_data_row(grid, shape) if shape.numeric else _first_row_of_words(grid, shape)
    stop = _end_of_data(grid, shape, start)
    rows, row_numbers = grid.rows[start:stop], grid.row_numbers[start:stop]
    if not rows:
        raise InputError(f"{grid.name} has no rows of data under its header. Add some.")
    width = _common_width(grid, shape, start, stop)
    cells = [list(map(itemgetter(j), rows)) for j in range(width)]

    above = [i for i in range(start) if not RULE.fullmatch("".join(grid.rows[i]))]
    notes = list(grid.notes)
    if len(above) > 1 and _is_units(grid, shape, *above[-2:]):
        notes.append(f"Left out the units in row {grid.row_numbers[above.pop()]}.")
    comments = dict(grid.comments)
    header_row = None
    if above and (names := _header(grid, shape, above[-1])):
        header_row = grid.row_numbers[above.pop()]
    elif names := _commented_header(comments.get(row_numbers[0] - 1, ()), width):
        del comments[row_numbers[0] - 1]
        notes.append(f"Took the column names from the comment in row {row_numbers[0] - 1}.")
    names = (*names, *[""] * width)
    leading = shape.used[0] if any(names) else None
    columns = [
        Column(grid.name, j + 1, " ".join(names[j].split()), cells[j], row_numbers, j == leading)
        for j in range(width)
    ]

    for place, indices in (("above", above), ("below", range(stop, len(grid.rows)))):
        if indices:
            where = _rows([grid.row_numbers[i] for i in indices])
            text = quote(" ".join(grid.rows[indices[0]]))
            notes.append(f"Left out the text {place} the table, in {where} ({text}).")
    if comments:
        notes.append(f"Left out the comment{'s' * (len(comments) > 1)} in {_rows(list(comments))}.")
    first, last = row_numbers[0], row_numbers[-1]
    if empty := last - first + 1 - len(rows) - sum(first < row < last for row in comments):
        notes.append(f"Passed over {empty:,} empty row{'s' * (empty > 1)} among the data.")
    return Layout(columns, header_row, notes)


def _rows(numbers: list[int]) -> str:
    return f"row{'s' * (len(numbers) > 1)} {listed(list(map(str, numbers)), most=5)}"


def _extent(row: Row) -> int:
    return max((j + 1 for j, cell in enumerate(row) if cell.strip()), default=0)


def _is_value(cell: str) -> bool:
    return is_number(cell) or bool(DATE.fullmatch(cell.strip()))


def _is_prose(text: str) -> bool:
    return len(re.findall(r"[^\W\d]{2,}", text)) > 2 or bool(re.search(r"[^\W\d] ?[:：]", text))


def _is_damaged_number(cell: str) -> bool:
    if is_missing(cell):
        return True
    digits, letters = sum(map(str.isdigit, cell)), sum(map(str.isalpha, cell))
    return digits >= letters and not NAME_WITH_DIGITS.fullmatch(cell.strip())


def _shape(rows: list[Row]) -> _Shape:
    step = len(rows) * len(rows[-1]) // 4000 + 1
    sample = rows[:: -min(step, len(rows) // 10 + 1)][::-1]
    # Weighing rows by their numbers keeps a long preamble from outvoting a short table.
    weights = [sum(_is_value(cell) or _is_amount(cell) for cell in row) for row in sample]
    if 2 * sum(map(bool, weights[len(weights) // 2 :])) < len(weights) // 2 or not any(weights):
        weights = [1] * len(sample)  # a table of words
    votes: Counter[int] = Counter()
    for row, weight in zip(sample, weights, strict=True):
        votes[len(row)] += weight + bool(weight)
    width = max(votes, key=lambda width: (votes[width], width))
    body = [
        row for row, weight in zip(sample, weights, strict=True) if weight and len(row) == width
    ]
    kinds = [kind_of([row[j] for row in body[len(body) // 3 :]]) for j in range(width)]
    words = [j for j, kind in enumerate(kinds) if kind == "words"]
    return _Shape(
        width,
        used=[j for j in range(width) if any(row[j] for row in body)] or [0],
        numeric=[j for j, kind in enumerate(kinds) if kind in ("numbers", "dates")],
        words=words,
        vocabulary={row[j] for row in body for j in words if row[j]},
    )


def _is_amount(cell: str) -> bool:
    return bool(QUANTITY.match(cell)) and sum(map(str.isalpha, cell)) <= 3


def _first_data_row(grid: Grid, shape: _Shape) -> int:
    """Go down to the first sound row, then back up over any damaged ones."""
    head = grid.rows[:MOST_TITLE_ROWS]
    sound = (i for i, row in enumerate(head) if shape.fits(row) and _extent(row) <= shape.width)
    doubtful = (i for i in range(len(head)) if _may_be_data(grid, shape, i))
    start = next(sound, None)
    if start is None:
        start = next(doubtful, 0)
    while start and _may_be_data(grid, shape, start - 1):
        start -= 1
    # pandas heads unnamed columns with 0, 1, 2, ... and leaves the index's own heading blank.
    first = head[start]
    return start + (len(first) > 1 and first == ("", *map(str, range(len(first) - 1))))


def _may_be_data(grid: Grid, shape: _Shape, index: int) -> bool:
    """Say whether a row could be a damaged row of data, and so is no header or title."""
    row = grid.rows[index]
    filled = [cell.strip() for cell in row if cell.strip()]
    if RULE.fullmatch("".join(row)):
        return False
    words = row if len(row) != shape.width else [row[j] for j in shape.words]
    is_title = grid.delimiter == " " and len(row) > shape.width + 1
    if not is_title and not shape.vocabulary.isdisjoint(words):
        return True
    if len(filled) == 1 and len(shape.used) > 1:
        if _is_prose(filled[0]) or DATE.fullmatch(filled[0]):
            return False
        could_be_label = shape.used[0] in shape.words and _touches_next(grid, index)
        return (
            could_be_label or _is_damaged_number(filled[0]) or _follows_header(grid, shape, index)
        )
    if len(row) != shape.width:
        numbers = sum(map(is_number, filled))
        if 2 * numbers > len(filled) or _follows_header(grid, shape, index):
            return True
        if not numbers or _is_prose(" ".join(row) if grid.delimiter == " " else row[0]):
            return False
        return bool(shape.words) or is_number(filled[0])
    cells = [row[j] for j in shape.numeric]
    if any(map(is_number, cells)) or all(map(_is_damaged_number, cells)):
        return True
    # Under a header, "Ann, absent" or "none, none" is a row without its numbers.
    return len(set(cells)) == 1 and _follows_header(grid, shape, index)


def _touches_next(grid: Grid, index: int) -> bool:
    return grid.row_numbers[index] + 1 in grid.row_numbers[index + 1 : index + 2]


def _follows_header(grid: Grid, shape: _Shape, index: int) -> bool:
    if not index or not _touches_next(grid, index - 1):
        return False
    above = grid.rows[index - 1]
    is_title = _is_prose(above[0] if grid.delimiter != " " else " ".join(above))
    return (
        shape.is_filled_by(above) and not is_title and not _is_units(grid, shape, index - 1, index)
    )


def _is_units(grid: Grid, shape: _Shape, upper: int, lower: int) -> bool:
    filled = [cell.strip() for cell in grid.rows[lower] if cell.strip()]
    return (
        shape.is_filled_by(grid.rows[upper])
        and _touches_next(grid, upper)
        and all(map(UNIT.fullmatch, filled))
        and not all(map(_is_damaged_number, filled))
    )


def _first_row_of_words(grid: Grid, shape: _Shape) -> int:
    """In a table with no numbers, the header is a top row whose last word never comes again."""
    last = shape.used[-1]
    words = [row[last].strip() if len(row) > last else "" for row in grid.rows]
    counts = Counter(word.casefold() for word in words)

    def stands_alone(i: int) -> bool:
        if words[i] in ("t", "y") and words.count(words[i]) == 1:  # over "T" or "Y"
            return True
        return counts[words[i].casefold()] == 1 and not are_opposites(words[i:])

    top = 0
    while top + 1 < len(words) and (not words[top] or stands_alone(top)):
        below = next((i for i in range(top + 1, len(words)) if words[i]), top)
        apart = grid.row_numbers[below] > grid.row_numbers[top] + 1
        if words[top] and not ((apart or _is_prose(words[top])) and stands_alone(below)):
            return top + 1
        top += 1
    return top + (len(words) == 1 and stands_alone(0))


def _end_of_data(grid: Grid, shape: _Shape, start: int) -> int:
    """Leave out footnotes: closing lines of prose. A lone label may be a row cut short."""
    stop = len(grid.rows)
    while stop - 1 > start:
        row = grid.rows[stop - 1]
        text = " ".join(row)
        in_one_cell = _extent(row) == 1 or len(row) != shape.width
        has_numbers = any(is_number(row[j]) for j in shape.numeric if j < len(row))
        could_be_label = not shape.numeric and len(row) == shape.width
        is_sentence = grid.delimiter == " " and not is_number(row[0]) and not shape.words
        if could_be_label or not (in_one_cell and _is_prose(text)):
            break
        if has_numbers and not is_sentence:
            break
        stop -= 1
    return stop


def _common_width(grid: Grid, shape: _Shape, start: int, stop: int) -> int:
    """Return how many cells every row has, forgiving only spare delimiters at the end."""
    lengths = set(map(len, grid.rows[start:stop]))
    if len(lengths) == 1:
        return lengths.pop()
    usual = (row for row in grid.rows[start:stop] if len(row) == shape.width)
    width = max(map(_extent, usual), default=0) or shape.width
    for index in range(start, stop):
        row = grid.rows[index]
        if len(row) < width or any(row[width:]):
            count = len(row) if len(row) < width else _extent(row)
            remedy = "Look for a stray separator or a decimal comma."
            if count < width:
                remedy = "Complete it, delete it or start it with #."
            raise grid.error(
                index,
                f"{quote((grid.delimiter or ' ').join(row))} has {count} "
                f"cell{'s' * (count != 1)} and the other rows have {width}. {remedy}",
            )
    return width


def _header(grid: Grid, shape: _Shape, index: int) -> Row:
    """Return the names in the row at `index`, or none if it is a title."""
    row, needed = grid.rows[index], shape.used[-1] + 1
    spaced = grid.delimiter == " "
    if spaced and len(row) > needed:
        # "Data: y x" and "time (s) height (m)" each name two columns.
        row = tuple(re.findall(r"\S+(?: [(\[].*?[)\]])?", re.sub(r"^\S+: ", "", " ".join(row))))
    extent, filled = _extent(row), sum(bool(cell.strip()) for cell in row)
    if extent == needed or (extent <= len(row) == shape.width and filled > 1):
        return row
    if extent == needed - 1 and (
        grid.starts_quoted or (filled > 1 and _has_row_names(grid, index))
    ):
        return ("", *row)  # R gives its row names no heading
    if filled <= 1 or (spaced and extent != needed - 1) or _is_prose(row[0]):
        return ()
    raise grid.error(
        index, f"the header has {extent} names and the rows have {needed} cells. {MARK_TITLES}"
    )


def _has_row_names(grid: Grid, index: int) -> bool:
    first = [row[0] for row in grid.rows[index + 1 :]]
    counts_rows = first == list(map(str, range(1, len(first) + 1)))
    return kind_of(first) == "words" or (counts_rows and grid.delimiter != " ")


def _commented_header(comment: Row, width: int) -> Row:
    """NumPy's savetxt writes its header as a comment."""
    is_header = len(comment) == width and all(comment) and not any(map(_is_value, comment))
    return comment if is_header and not _is_prose(comment[0]) else ()
