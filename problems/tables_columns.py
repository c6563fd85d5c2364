"""Choosing which columns are the inputs and which is the target."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bayescheck.problems.errors import InputError, unknown
from bayescheck.problems.tables_numbers import Column, column_list, listed

# These names always mean an identifier.
IDENTIFIER = re.compile(
    r"(?i:(?:.*[ _.-])?id|id[ _.-].*|unnamed: 0(?:\.\d+)?|#|row\.?names?|\.\.\.1)|.*[a-z](?:ID|Id)"
    r"|[序编編学學][号號]|番号"
)
# These may also be a measurement (a price index, nitric oxide), so the cells must count the rows.
COUNTER = re.compile(
    r"(?:index|idx|i|n|nr|no|num|number|s/?n|serial|row|obs|observation|case|record|sample|point"
    r"|subject|student|participant|patient)(?:[ _.]?(?:no|nr|num|number|#))?\.?",
    re.IGNORECASE,
)
REMARKS = re.compile(r"comments?|notes?|remarks?|description|name|备注|備註|備考", re.IGNORECASE)
INPUT_NAME = re.compile(r"x_?\d*", re.IGNORECASE)


@dataclass(frozen=True)
class Choice:
    """The columns that are read, and sentences on the rest."""

    inputs: list[Column]
    target: Column
    notes: list[str]


def choose(
    columns: list[Column], x: Sequence[str] | None, t: str | None, labels: bool, needs_inputs: bool
) -> Choice:
    """Return the columns asked for; by default the last usable one is t and the others are x."""
    inputs = [find(columns, name) for name in x or ()]
    free = [column for column in columns if column not in inputs]
    target = find(columns, t) if t is not None else _default_target(free, labels)
    for column in inputs:
        if column is target or inputs.count(column) > 1:
            raise InputError(f"{column.file}: {column} is chosen twice. Give each column one role.")

    others = [c for c in free if c is not target and (c.name or c.kind != "nothing")]
    reasons = {column: why_not_numbers(column) for column in others}
    notes = []
    if needs_inputs and not inputs:
        usable = [column for column in others if not reasons[column]]
        inputs = [column for column in usable if not _is_counter(column)] or usable
        reasons |= {column: "it numbers the rows" for column in usable if column not in inputs}
        if not inputs:
            raise _no_inputs(target, reasons)
        if len(inputs) > 1 and inputs[0].counts_rows and len(target.cells) > 2:
            notes.append(
                f"Kept {inputs[0]} as an input, though it counts the rows. "
                "Choose the inputs with --x to leave it out."
            )
    unused = "it was not chosen" if needs_inputs else "this model takes no inputs"
    left_out: dict[str, list[Column]] = {}
    for column in others:
        if column not in inputs:
            left_out.setdefault(reasons[column] or unused, []).append(column)
    for why, group in left_out.items():
        cause = why if len(group) == 1 else why.replace("it ", "each ", 1)
        notes.append(f"Left out {column_list(group)}: {cause}.")
    return Choice(inputs, target, notes)


def find(columns: list[Column], name: str) -> Column:
    """Return the column with this name, in any case, or with this number, counted from 1."""
    file, wanted = columns[0].file, " ".join(name.split())
    matches = named(columns, wanted)
    if len(matches) > 1:
        positions = listed([str(column.position) for column in matches])
        raise InputError(
            f'{file}: columns {positions} are each called "{wanted}". Give the number of one.'
        )
    if matches:
        return matches[0]
    by_number = {str(column.position): column for column in columns}
    if wanted in by_number:
        return by_number[wanted]
    if wanted.isdecimal() or not any(column.name for column in columns):
        cause = "" if wanted.isdecimal() else ", as the file has no header"
        raise InputError(
            f'{file}: there is no column "{wanted}"{cause}. Give a number from 1 to {len(columns)}.'
        )
    raise unknown("column", wanted, [c.name or str(c.position) for c in columns], where=file)


def named(columns: list[Column], name: str) -> list[Column]:
    """Return the columns called `name`. Case counts only where it tells two apart."""
    matches = [c for c in columns if c.name and c.name.casefold() == name.casefold()]
    return [column for column in matches if column.name == name] or matches


def why_not_numbers(column: Column) -> str | None:
    """Return why a column is no measurement, or None if it may be one."""
    if _is_index(column):
        return "it identifies the rows"
    return None if column.kind == "numbers" else f"it holds {column.kind}"


def _is_index(column: Column) -> bool:
    return bool(IDENTIFIER.fullmatch(column.name)) or column.is_unnamed_index


def _is_counter(column: Column) -> bool:
    return bool(COUNTER.fullmatch(column.name)) and column.counts_rows


def _default_target(columns: list[Column], labels: bool) -> Column:
    columns = [c for c in columns if c.kind == "numbers" or not REMARKS.fullmatch(c.name)]
    kinds = ("numbers", "words") if labels else ("numbers",)
    usable = [column for column in columns if column.kind in kinds and not _is_index(column)]
    usable = [column for column in usable if not _is_counter(column)] or usable
    if not usable:
        # Reading a column of words as the target names its first cell, which says most.
        usable = [c for c in columns if c.kind != "nothing" and not _is_index(c)]
    if not usable:
        raise InputError("No column is left to be the target. Choose one with --t.")
    last = usable[-1]
    for column in named(columns, "target"):
        return column
    for column in columns:
        is_unfilled = column.name and column.kind == "nothing"
        if column.position > last.position and (is_unfilled or column.name.lower() in ("t", "y")):
            return column  # meant as the target, so its bad cells must be refused
    if INPUT_NAME.fullmatch(last.name):
        for column in named(usable, "y"):
            return column
        for column in named(usable, "t"):
            raise InputError(
                f"{last.file}: the last column is the target by default, but here it is "
                f'"{last.name}" and an earlier one is "{column.name}". Choose the target with --t.'
            )
    return last


def _no_inputs(target: Column, reasons: dict[Column, str | None]) -> InputError:
    start = f"{target.file}: {target} is the target and no column is left as an input"
    if not reasons:
        return InputError(f"{start}. Give at least two columns, parted by commas, tabs or spaces.")
    left_out = "; ".join(f"{column}: {why}" for column, why in list(reasons.items())[:4])
    remedy = "Choose the columns with --x and --t."
    if any(column.kind == "dates" for column in reasons):
        remedy = "Write the dates as numbers, such as days since the first row."
    return InputError(f"{start} ({left_out}). {remedy}")
