from datetime import date

import openpyxl
import pytest

from bayescheck.problems.errors import InputError
from bayescheck.problems.tables import read_table

ROWS = [["x", "t"], [1.234, 2], [1 / 8, "3.5"]]


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            sheet.sheet_state = "hidden" if title == "hidden" else "visible"
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return save


def test_a_table_away_from_the_corner_on_the_only_sheet_with_numbers(workbook):
    moved = [["Lab results"], [], *([None, *row] for row in ROWS)]
    table = read_table(workbook(cover=[["Read me"]], hidden=ROWS, data=moved))
    assert (table.x.tolist(), table.t.tolist()) == ([[1.234], [0.125]], [2, 3.5])
    assert 'Read the sheet "data"' in " ".join(table.notes)


def test_booleans_are_labels(workbook):
    path = workbook(data=[["x", "won"], [1, True], [2, False]])
    assert read_table(path, labels=True).t.tolist() == ["True", "False"]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"train": ROWS, "test": ROWS}, r"2 sheets \(train, test\)"),
        ({"data": [[], [], *ROWS, [4, None]]}, 'row 6, column "t": the cell is empty'),
        ({"data": [*ROWS, [4, date(2024, 1, 2)]]}, "is a date"),
        ({"data": [["day", "t"], [date(2024, 1, 2), 1], [date(2024, 1, 3), 2]]}, "dates"),
        ({}, "no rows of data"),
    ],
)
def test_refused_workbooks(workbook, sheets, message):
    with pytest.raises(InputError, match=message):
        read_table(workbook(**sheets))


def test_a_workbook_cut_short(workbook):
    path = workbook(data=ROWS)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="damaged"):
        read_table(path)
