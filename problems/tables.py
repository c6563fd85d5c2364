"""Reading data and query points from CSV, TSV, space-separated text and workbooks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayescheck.problems import limits, progress, tables_doubts
from bayescheck.problems.arrays import Array
from bayescheck.problems.errors import InputError
from bayescheck.problems.labels import quote
from bayescheck.problems.tables_columns import INPUT_NAME, choose, find, named, why_not_numbers
from bayescheck.problems.tables_grid import FEWER_ROWS, Grid, read_grid
from bayescheck.problems.tables_layout import Layout, find_layout
from bayescheck.problems.tables_numbers import Column, column_list, is_missing, to_numbers


@dataclass(frozen=True, eq=False, kw_only=True)
class Table:
    """Inputs `x` (N, D) and targets `t` (N,), which are strings if they were read as labels."""

    x: Array
    t: NDArray[Any]
    x_names: tuple[str, ...]
    t_name: str
    notes: tuple[str, ...]  # what was taken and what was left out, in sentences


def read_table(
    path: str | Path,
    *,
    x: Sequence[str] | None = None,
    t: str | None = None,
    labels: bool = False,
    needs_inputs: bool = True,
    most_rows: int = limits.ROWS,
) -> Table:
    """Return the columns `x` and `t`, each given by name or by number from 1.

    By default the last column is t and the others are x, apart from label and index columns.
    Without `needs_inputs`, only the inputs that `x` names are read.
    """
    with progress.task("Reading the table", total=None):
        grid, layout = _open(Path(path), most_rows)
        tables_doubts.refuse_split_numbers(grid, layout, not needs_inputs and t is None)
        choice = choose(layout.columns, [x] if isinstance(x, str) else x, t, labels, needs_inputs)
        inputs, target = choice.inputs, choice.target
        numeric = inputs if labels else [*inputs, target]
        values, number_notes = to_numbers(numeric, grid.delimiter)
        targets = _labels(target) if labels else values[-1]
        if numeric:
            tables_doubts.refuse_unmarked_total(numeric, values)
            tables_doubts.refuse_cut_number(grid, max(numeric, key=lambda each: each.position))

    rows = len(targets)
    roles = f"t is {target}"
    if inputs:
        roles = f"x is {column_list(inputs)}; {roles}"
    header = f", under the header in row {layout.header_row}" if layout.header_row else ""
    summary = f"Read {rows:,} row{'s' * (rows != 1)} from {grid.name}{header}: {roles}."
    return Table(
        x=np.column_stack(values[: len(inputs)]) if inputs else np.empty((rows, 0)),
        t=targets,
        x_names=_input_names(inputs),
        t_name=target.name or "t",
        notes=(summary, *choice.notes, *layout.notes, *number_notes),
    )


def read_queries(path: str | Path, x_names: Sequence[str]) -> Array:
    """Return query points (K, D): by name if the file has a header, else by position."""
    with progress.task("Reading the query points", total=None):
        grid, layout = _open(Path(path), limits.QUERIES)
        tables_doubts.refuse_split_numbers(grid, layout, one_column_will_do=False)
        values, _ = to_numbers(_query_columns(layout, x_names), grid.delimiter)
    return np.column_stack(values)


def _open(path: Path, most_rows: int) -> tuple[Grid, Layout]:
    grid = read_grid(path, most_rows)
    layout = find_layout(grid)
    limits.within(f"rows in {grid.name}", len(layout.columns[0].cells), most_rows, FEWER_ROWS)
    tables_doubts.refuse_summary_rows(layout)
    tables_doubts.refuse_numbered_header(layout)
    return grid, layout


def _labels(column: Column) -> NDArray[np.object_]:
    for cell in dict.fromkeys(column.cells):
        if is_missing(cell):
            cause = f"{quote(cell)} is not a label" if cell.strip() else "the cell is empty"
            raise column.error(column.cells.index(cell), f"{cause}. Fill it in or delete the row.")
    return np.array(list(map(str.strip, column.cells)), dtype=object)


def _input_names(inputs: list[Column]) -> tuple[str, ...]:
    names = [
        column.name or ("x" if len(inputs) == 1 else f"x{column.position}") for column in inputs
    ]
    return tuple(
        name if names.count(name) == 1 else f"{name} (column {column.position})"
        for name, column in zip(names, inputs, strict=True)
    )


def _query_columns(layout: Layout, x_names: Sequence[str]) -> list[Column]:
    columns = layout.columns
    some_match = any(named(columns, name) for name in x_names)
    # Where either side has only stand-in names such as x1, there is nothing to match.
    inputs_unnamed = all(map(INPUT_NAME.fullmatch, x_names))
    lone_x = len(columns) == 1 and columns[0].name.lower() in ("x", "x_new")
    if some_match or (layout.header_row and not inputs_unnamed and not lone_x):
        return [find(columns, name) for name in x_names]
    numeric = [column for column in columns if not why_not_numbers(column)]
    numeric = numeric or columns  # reading them names the first cell that is no number
    if x_names and len(numeric) != len(x_names):
        raise InputError(
            f"{columns[0].file} has {len(numeric)} column(s) of numbers and the model has "
            f"{len(x_names)} input(s). Give one point to a row, under the header "
            f"{quote(','.join(x_names))}."
        )
    return numeric
