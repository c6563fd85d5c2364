"""Files that must be refused, because any reading of them would be a guess."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayescheck.problems.errors import InputError
from bayescheck.problems.tables import read_table

FIXED = "".join(f"{i}.500,{i}.125\n" for i in range(9))
ONE = {"needs_inputs": False}


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        ("# note\n\nx,t\n1,2\n\n3,n/a\n", {}, 'data.csv, row 6, column "t": "n/a" is not a number'),
        ('a,x,t\n"two\nlines",1,2\nb,,4\n', {}, 'row 4, column "x": the cell is empty'),
        ("a,b,t\n1,2,3\n4,five,6\n", {}, 'row 3, column "b": "five"'),
        ("x,t\n1,2\n#N/A,4\n5,6\n", {}, 'row 3, column "x": "#N/A"'),
        ("x,t\n1,2\n3,1_0\n", {}, '"1_0" is not a number'),
        ("x,t\n1,2\n3,inf\n", {}, '"inf" is not a number'),
        ("x,t\n1,2\n3,1e999\n", {}, "Use larger units"),
        ("a,b,t\n1,5%,3\n4,7%,6\n", {}, '"5%" is not a plain number'),
        ("a,b,t\n1,2,$3\n4,5,$6\n", {}, '"$3" is not a plain number'),
        ("a,b,price\n1,2,\n3,4,\n", {}, 'row 2, column "price": the cell is empty'),
        ('t\n1.5\n""\n2.5\n', ONE, "row 3"),
        ("x,c\n1,a\n2,\n3,b\n", {"labels": True}, 'row 3, column "c": the cell is empty'),
        # A damaged first row is neither a header nor a title.
        ("1.0,2.O\n3,4\n5,6\n", {}, "row 1, column 2"),
        ("1.O,2.O\n3,4\n5,6\n", {}, "row 1, column 1"),
        ("NA,NA\n3,4\n5,6\n", {}, "row 1, column 1"),
        ("O.5\n0.7\n0.9\n", ONE, "row 1, column 1"),
        ("1.5\n3,4\n5,6\n7,8\n", {}, "row 1"),
        ("1.5;2\n3,4\n5,6\n7,8\n", {}, "row 1"),
        ("x,t\nnone,none\n3,4\n5,6\n", {}, "row 2"),
        ("x,t\noops\n3,4\n5,6\n", {}, "row 2"),
        ("name,t\nAnn,absent\nBob,4\nCy,6\n", ONE, 'row 2, column "t"'),
        ("name,x,t\nAnn,,\nBob,1,4\nCy,2,6\n", {}, "row 2"),
        ("name,x,t\nAnn\nBob,1,4\nCy,2,6\n", {}, "row 2"),
        ("oops,yes\n1,no\n2,yes\n3,yes\n", {"labels": True}, "row 1"),
        (",no\n0.5,yes\n2.5,no\n", {"labels": True}, "row 1, column 1: the cell is empty"),
        ("who,a,t\nAnn,9.5\nBob,1,4\nCy,2,6\n", {}, "row 2"),
        ("Ann,1.5\nBob,2.5\nCy,3.5,7\n", ONE, "row 3"),
        ("x,t\n1,2\n3,4\nx,t\n5,6\n7,8\n", {}, "row 4"),
        ("0,1\n" + FIXED, {}, "could be data or the columns' numbers"),
        # Commas and points.
        ('x,t\n1,"1,234"\n2,987\n', {}, '"1,234" could be 1234 or 1.234'),
        ("x;t\n1;1.234\n2;987\n", {}, '"1.234" could be 1234 or 1.234'),
        ("x;t\n1;1.5\n2;2,5\n3;3.5\n", {}, "row 3"),
        ("x,t\n1,2.5\n2,3,5\n3,4.5\n", {}, "has 3 cells and the other rows have 2"),
        ("x,t\n0,5,1,5\n1,5,2,5\n", {}, "the header has 2 names and the rows have 4"),
        ("year,t\n2001,1,234\n2002,1,456\n", {}, "the header has 2 names and the rows have 3"),
        ("1,72\n1,65\n1,8\n", ONE, "could part columns or lie inside numbers"),
        ("h\n1,5\n2,25\n", ONE, "could part columns or lie inside numbers"),
        ("0,5,1,05\n1,5,2,25\n", {}, "could part columns or lie inside numbers"),
        # The foot of the file.
        ("a,x,t\np,1,2\nq,3,4\nTotal,4,6\n", {}, "marks a summary"),
        ("x,t\n1,2\n3,4\nMean,3\n", {}, "row 4"),
        ("x,t\n1,2\n3,4\n5,7\n9,13\n", {}, 'row 5, column "t": this is the sum'),
        ("x,t\n1,2\n3,4\n5", {}, "row 4"),
        ("a,x,t\np,1,2\nq,3,4\nr", {}, "row 4"),
        (FIXED + "9.500,9.1", {}, "looks cut short"),
        ('a,x,t\np,1,2\n"q,3,4\nr",5,6\ns,7,8\n', {}, "row 3: a cell runs on too far"),
        # Columns.
        ("x,t\n", {}, "no rows of data"),
        ("# nothing\n", {}, "no rows of data"),
        ("id,t\n1,2.5\n2,3.5\n", {}, "no column is left as an input"),
        (",t\n0,2.5\n1,3.5\n", {}, "no column is left as an input"),
        ("day,t\n01/02/2024,2.5\n02/02/2024,3.5\n", {}, "Write the dates as numbers"),
        ("day,t\n01.02.2024,2.5\n02.02.2024,3.5\n", {"x": ["day"]}, "is a date or a time"),
        ("t,x\n1,2\n3,4\n", {}, "Choose the target with --t"),
        ("age,pay\n1,2\n", {"t": "pya"}, 'Did you mean "pay"?'),
        ("age,pay\n1,2\n", {"t": "0"}, "Give a number from 1 to 2"),
        ("1,2\n", {"t": "pay"}, "no header"),
        ("a,a,t\n1,2,3\n", {"x": ["a"]}, 'columns 1 and 2 are each called "a"'),
        ("a,t\n1,2\n", {"x": ["a"], "t": "1"}, "chosen twice"),
        ("x,t\n1,2\n3,4\n5,6\n", {"most_rows": 2}, "3 rows in data.csv is past the limit of 2"),
        pytest.param('"\n' * 2000, {"most_rows": 2}, "2,000 rows in data.csv", id="not parsed"),
    ],
)
def test_refusals_name_the_cause_on_one_line(saved, contents, options, message):
    with pytest.raises(InputError) as refusal:
        read_table(saved(contents), **options)
    assert message in str(refusal.value)
    assert "\n" not in str(refusal.value)


PIECES = ["1", "2.5", "-3", "0", "x", "id", "yes", "NA", "#", '"', " ", ",", ",", ";", "\t", "\n"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*PIECES, "\n"]), max_size=30), st.booleans(), st.booleans())
def test_any_text_is_read_or_refused(tmp_path_factory, pieces, labels, needs_inputs):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("".join(pieces))
    with contextlib.suppress(InputError):
        table = read_table(path, labels=labels, needs_inputs=needs_inputs)
        assert table.x.shape == (len(table.t), len(table.x_names))
