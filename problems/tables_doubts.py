"""Tables that parse, but probably not as their author meant. Each check refuses or passes."""

import re
from collections.abc import Sequence

import numpy as np

from bayescheck.problems.arrays import Array
from bayescheck.problems.errors import InputError
from bayescheck.problems.labels import quote
from bayescheck.problems.tables_grid import Grid
from bayescheck.problems.tables_layout import Layout
from bayescheck.problems.tables_numbers import Column

SUMMARY = re.compile(
    r"(?:grand |sub-?)?(?:totals?|sum|summe|gesamt|mean|average|avg|median|std|st\.? ?dev|sd)"
    r"(?: ?\(.*\))?:?|合计|合計|总计|總計|小计|平均值?",
    re.IGNORECASE,
)
DELETE_SUMMARY = "Delete the row, which is not an observation."


def refuse_summary_rows(layout: Layout) -> None:
    """Refuse a row whose first cell calls it a total or an average."""
    column = min(layout.columns, key=lambda column: column.kind == "nothing")
    cells = column.cells
    # Among numbers such a word is refused anyway; looking at the foot only betters the message.
    for cell in dict.fromkeys(cells if column.kind == "words" else cells[-5:]):
        if SUMMARY.fullmatch(cell.strip()):
            is_class = "total" not in cell.lower() and cells.index(cell) < len(cells) - 5
            if not is_class and len(layout.columns) > 1:
                message = f"{quote(cell)} marks a summary. {DELETE_SUMMARY}"
                raise column.error(cells.index(cell), message)


def refuse_unmarked_total(columns: Sequence[Column], values: Sequence[Array]) -> None:
    """Refuse a last row that adds up every column, where there are too many terms for chance."""
    terms = [np.count_nonzero(each[:-1]) for each in values]
    if sum(terms) < 6 or min(terms) < 3:
        return
    # Centred data sums to zero without holding a total, so the sum must stand out.
    if all(np.isclose(each[-1], each[:-1].sum(), rtol=1e-6, atol=0) for each in values) and any(
        abs(each[-1]) > np.abs(each[:-1]).max() for each in values
    ):
        raise columns[-1].error(-1, f"this is the sum of the rows above. {DELETE_SUMMARY}")


def refuse_cut_number(grid: Grid, column: Column) -> None:
    """Refuse a file that stops, with no line break, short of the decimals every other row has."""
    if not grid.ends_mid_line or column.cells[-1] is not grid.rows[-1][-1]:
        return
    *others, last = (len(cell.replace(",", ".").partition(".")[2]) for cell in column.cells[-50:])
    if len(others) >= 8 and len(set(others)) == 1 and last < others[0] >= 3:
        raise column.error(
            -1,
            f"the file ends in {quote(column.cells[-1])}, which looks cut short. "
            "Copy the file again or, if the number is right, end the line.",
        )


def refuse_split_numbers(grid: Grid, layout: Layout, one_column_will_do: bool) -> None:
    """Refuse a file with no header whose commas may be inside its numbers."""
    columns = layout.columns
    if grid.delimiter != "," or any(column.name for column in columns):
        return
    whole = [all(map(str.isdigit, column.cells)) for column in columns]
    padded = any(
        is_whole and re.search(r"^0\d", column.text, re.MULTILINE)
        for column, is_whole in zip(columns[1:], whole[1:], strict=True)
    )
    pairs = len(columns) == 2 and whole[1] and re.fullmatch(r"[-\d\n]+", columns[0].text)
    # A lone word above such pairs may well be the header of a single column.
    is_indexed = columns[0].counts_rows and grid.row_numbers[0] == columns[0].row_numbers[0]
    if padded or (pairs and one_column_will_do and not is_indexed):
        first = ",".join(column.cells[0] for column in columns)
        raise InputError(
            f"{grid.name}, row {columns[0].row_numbers[0]}: the commas in {quote(first)} could "
            "part columns or lie inside numbers. Name every column in a header, or write the "
            "numbers with decimal points only."
        )


def refuse_numbered_header(layout: Layout) -> None:
    """Refuse a first row of 0, 1, 2, ... over decimals: pandas writes that for unnamed columns."""
    columns = layout.columns
    if any(column.name or column.cells[0] != str(j) for j, column in enumerate(columns)):
        return
    decimal = [all("." in cell for cell in column.cells[1:]) for column in columns]
    if len(columns[0].cells) > 4 and sum(decimal) >= 2:
        raise InputError(
            f"{columns[0].file}, row {columns[0].row_numbers[0]}: this row could be data or the "
            "columns' numbers. Put a header of words above it or in its place."
        )
