"""The tables of a report. A long one shows its most telling rows; its CSV file has them all."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import partial
from operator import attrgetter
from typing import Any

from bayescheck.comparisons.record import Calibration, Check, Record, Row, VariableSummary
from bayescheck.reports import phrases
from bayescheck.reports.phrases import number, score, size
from bayescheck.reports.sheets import Column, Sheet

MOST_OF_A_QUANTITY = 10
MOST_ROWS = 20
MOST_VALUES = 5

_rough = partial(number, figures=2)


def checks(record: Record) -> Sheet:
    """One row for each quantity and witness."""
    columns = [Column("quantity"), Column("witness"), Column("verdict")]
    columns += [Column(name, str) for name in ("largest error", "would catch", "worst z")]
    rows = [
        (o.quantity, o.witnesses[0], o.verdict, o.error, o.detectable, o.z)
        for o in phrases.outcomes(record, by_witness=True)
    ]
    caption = "Each quantity before each witness, at its worst over the problems checked."
    return Sheet("checks", caption, columns, rows)


def every_check(record: Record) -> Sheet:
    """What `checks` summarises. It is written as a file only."""
    columns = [
        *map(Column, ("quantity", "problem", "witness", "verdict")),
        Column("error", _rough),
        Column("would catch", _rough),
        Column("unit"),
        Column("z", score),
        Column("detail"),
    ]
    return Sheet("every-check", "", columns, [astuple(check) for check in record.checks])


def values(record: Record) -> Sheet:
    rows = [(name, *_outline(value)) for name, value in record.values.items()]
    columns = [Column("quantity"), Column("size"), Column("value, or first entries")]
    return Sheet("values", "The values claimed. result.json has every entry.", columns, rows)


def beside_nuts(name: str, caption: str, entries: Sequence[Row]) -> Sheet:
    """The formula beside NUTS, entry by entry."""
    columns = [
        Column("quantity"),
        Column("entry"),
        Column("formula", partial(number, figures=5)),
        Column("NUTS", partial(number, figures=5)),
        Column("std. error", _rough),
        Column("z", score),
    ]
    if any(entry.detectable is not None for entry in entries):
        columns.append(Column("would catch", _rough))
    fields = ("quantity", "label", "claimed", "sampled", "standard_error", "z", "detectable")
    cells = attrgetter(*fields[: len(columns)])
    rows: list[tuple[Any, ...]] = []
    shown: list[tuple[Any, ...]] = []
    for group in by_quantity(entries).values():
        rows += map(cells, group)
        first, *rest = map(cells, furthest(group, MOST_OF_A_QUANTITY))
        shown += [first, *(("", *row[1:]) for row in rest)]
    caption += _left_out(name, shown, rows, "those of each quantity with the largest |z|")
    return Sheet(name, caption, columns, rows, shown)


def summary(variables: Sequence[VariableSummary]) -> Sheet:
    whole = "{:.0f}".format
    columns = [
        Column("variable"),
        Column("mean", number),
        Column("sd", number),
        Column("MCSE mean", _rough),
        Column("MCSE sd", _rough),
        Column("bulk ESS", whole),
        Column("tail ESS", whole),
        Column("R-hat", "{:.3f}".format),
    ]
    rows = [astuple(variable) for variable in variables]
    shown = _most_telling(rows, MOST_ROWS, lambda row: -min(row[5], row[6]))
    cut = _left_out("summary", shown, rows, "those with the smallest ESS")
    return Sheet("summary", "ArviZ's summary of the draws." + cut, columns, rows, shown)


def calibration(result: Calibration, checks: Sequence[Check]) -> Sheet:
    verdicts = {c.quantity: c.verdict for c in checks if c.witness == "calibration"}
    rows = [(name, p, verdicts.get(name, "")) for name, p in result.p_values.items()]
    shown = _most_telling(rows, MOST_ROWS, lambda row: -row[1])
    cut = _left_out("calibration", shown, rows, "those with the smallest p-values")
    columns = [Column("ranked quantity"), Column("p-value", _rough), Column("verdict")]
    return Sheet("calibration", "Tests that the ranks are uniform." + cut, columns, rows, shown)


def by_quantity(entries: Sequence[Row]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for entry in entries:
        groups.setdefault(entry.quantity, []).append(entry)
    return groups


def furthest(entries: Sequence[Row], most: int) -> list[Row]:
    """Return the entries with the largest |z|, in their own order."""
    return _most_telling(entries, most, lambda entry: size(entry.z))


def _most_telling[T](rows: Sequence[T], most: int, weight: Callable[[T], float]) -> list[T]:
    """Return the `most` heaviest rows, in their own order."""
    heaviest = sorted(range(len(rows)), key=lambda index: -weight(rows[index]))[:most]
    return [rows[index] for index in sorted(heaviest)]


def _left_out(name: str, shown: Sequence[Any], rows: Sequence[Any], which: str) -> str:
    if len(shown) == len(rows):
        return ""
    return (
        f" Shown are {len(shown)} of {len(rows):,} rows, {which}; tables/{name}.csv has them all."
    )


def _outline(value: Any) -> tuple[str, str]:
    """Return the shape of a number or nested list, and the start of its first row."""
    shape, row = [], [value]
    while row and isinstance(row[0], list):
        row = row[0]
        shape.append(len(row))
    listed = ", ".join(number(x, 6) if isinstance(x, float) else str(x) for x in row[:MOST_VALUES])
    more = len(row) > MOST_VALUES or any(length > 1 for length in shape[:-1])
    return " × ".join(map(str, shape or [1])), f"[{listed}{', …' * more}]" if shape else listed
