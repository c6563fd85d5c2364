"""Files that must be read, and the values that they hold."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from bayescheck.problems.errors import InputError
from bayescheck.problems.tables import read_queries, read_table

X, T = [[0.5], [1.25], [2.0]], [-1.5, 2000.0, 3.75]
BODY = "0.5,-1.5\n1.25,2000\n2,3.75\n"
SPACED = BODY.replace(",", " ")

SAME_TABLE = {
    "no header": BODY,
    "header": "x,t\n" + BODY,
    "no last line break": "x,t\n" + BODY.strip(),
    "tabs": "my x\tmy t\n" + BODY.replace(",", "\t"),
    "aligned": "  x       t\n  0.5   -1.5\n 1.25\t2000 \n    2 \t 3.75\n",
    "spaces and units": "time (s) height (m)\n" + SPACED,
    "spaces and a title": "Results of run 3\n" + SPACED,
    "spaces and a footnote": SPACED + "Source: the lab book\n",
    "spaces and decimal commas": SPACED.replace(".", ","),
    "semicolons": "x;t\n0,5;-1,5\n1,25;2000\n2;3,75\n",
    "grouped with points": "x;t\n0,5;-1,50\n1,25;2.000,00\n2;3,75\n",
    "grouped with commas": 'x,t\n0.5,-1.50\n1.25,"2,000.00"\n2,3.75\n',
    "grouped with spaces": "x,t\n0.5,−1.5\n1.25,2 000\n2,0.375D1\n",
    "quoted decimal commas": '"0,5","-1,5"\n"1,25",2000\n2,"3,75"\n',
    "spaces after commas": "x , t\n" + BODY.replace(",", " , "),
    "spare delimiters": "x,t,\n0.5,-1.5,\n1.25,2000\n2,3.75,,\n,,\n",
    "empty rows": "\nx,t\n\n0.5,-1.5\n,\n1.25,2000\n2,3.75\n\n",
    "comments": '# a "quote\nx,t\n0.5,-1.5\n# 9,9\n1.25,2000\n% so\n2,3.75\n',
    "title": "Lab 3, Tuesday, 2024\n\nx,t\n" + BODY,
    "padded title": "Lab results,\nRuns,3\nx,t\n" + BODY,
    "title and no header": "Lab results\n" + BODY,
    "units": "x,t\n(s),(m)\n" + BODY,
    "header over two lines": '"x\n(s)",t\n' + BODY,
    "footnote": "x,t\n" + BODY + "\nSource: the lab in 2024\n",
    "sep line": "sep=,\nx,t\n" + BODY,
    "Markdown": "| x | t |\n|---|---|\n| 0.5 | -1.5 |\n| 1.25 | 2000 |\n| 2 | 3.75 |\n",
    "pandas index": ",x,t\n0,0.5,-1.5\n4,1.25,2000\n7,2,3.75\n",
    "pandas without names": ",0,1\n0,0.5,-1.5\n1,1.25,2000\n2,2,3.75\n",
    "R row names": '"x" "t"\n"1" 0.5 -1.5\n"2" 1.25 2000\n"5" 2 3.75\n',
    "id": "x,t,StudentID\n0.5,-1.5,81\n1.25,2000,17\n2,3.75,40\n",
    "hash": "#,x,t\n1,0.5,-1.5\n2,1.25,2000\n3,2,3.75\n",
    "counter": "No.,x,t\n1,0.5,-1.5\n2,1.25,2000\n3,2,3.75\n",
    "labels": 'name,x,t,note\n"Li, A",0.5,-1.5,\nO\'Neil,1.25,2000,"two\nlines"\nMax,2,3.75,\n',
    "labels and no header": "Ann,0.5,-1.5\nBob,1.25,2000\nCy,2,3.75\n",
    "dates": "day,x,t\n2024-01-31,0.5,-1.5\n2024-02-01,1.25,2000\n2024-02-02,2,3.75\n",
    "y before x": "y,x\n-1.5,0.5\n2000,1.25\n3.75,2\n",
    "digits in names": "PM2.5,CO2\n" + BODY,
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_gives_the_same_table(saved, form):
    table = read_table(saved(SAME_TABLE[form]))
    assert (table.x.tolist(), table.t.tolist()) == (X, T)


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("header", 'Read 3 rows from data.csv, under the header in row 1: x is column "x"; t is'),
        ("empty rows", "Passed over 1 empty row among the data."),
        ("comments", "Left out the comments in rows 1, 4 and 6."),
        ("title", 'Left out the text above the table, in row 1 ("Lab 3 Tuesday 2024").'),
        ("footnote", "Left out the text below the table, in row 6"),
        ("units", "Left out the units in row 2."),
        ("labels", 'Left out columns "name" and "note": each holds words.'),
        ("pandas index", "Left out column 1: it identifies the rows."),
        ("semicolons", 'Read commas as the decimal mark in columns "x" and "t".'),
    ],
)
def test_the_notes_say_what_was_taken_and_left(saved, form, note):
    assert note in " ".join(read_table(saved(SAME_TABLE[form])).notes)


@pytest.mark.parametrize("header", ["", "n,t\n", "index,t\n", "day,t\n"])
@pytest.mark.parametrize("first", [0, 1])
def test_a_sole_input_may_count_the_rows(saved, header, first):
    table = read_table(saved(header + "".join(f"{first + i},{i}.5\n" for i in range(6))))
    assert table.x[:, 0].tolist() == list(range(first, first + 6))


@pytest.mark.parametrize(
    ("contents", "t"),
    [
        ('x,t\n0.5,"1,234"\n1.5,987\n', [1234, 987]),
        ('x,t\n1,"1,234"\n2,"1,234,567"\n', [1234, 1234567]),
        ("x;t\n1;1,234\n2;5,678\n", [1.234, 5.678]),
        ("x\tt\n1\t1,234\n2\t0,678\n", [1.234, 0.678]),
        ("x;t\n1;1.234\n2;5.678\n", [1.234, 5.678]),
        ("x,t\n1,1\n2,2\n3,3\n6,6.5\n", [1, 2, 3, 6.5]),
        ("0,1\n1,2.72\n2,7.39\n3,20.1\n4,54.6\n", [1, 2.72, 7.39, 20.1, 54.6]),
        ("x,t\n3,4\n", [4]),
    ],
)
def test_close_calls_that_the_file_settles(saved, contents, t):
    assert read_table(saved(contents)).t.tolist() == t


def test_columns_by_name_in_any_case_or_by_number(saved):
    path = saved(" Age ,id,Pay  rate,z\n30,7,1.5,n/a\n40,9,2.5,1\n")
    table = read_table(path, x=["2", "AGE"], t="pay rate")
    assert (table.x.tolist(), table.t.tolist()) == ([[7, 30], [9, 40]], [1.5, 2.5])
    assert (table.x_names, table.t_name) == (("id", "Age"), "Pay rate")


@pytest.mark.parametrize(
    ("contents", "labels"),
    [
        ("toss\nH\nT\nT\n", "H T T"),
        ("H\nT\nT\n", "H T T"),
        ("t\nH\nT\nH\n", "H T H"),
        ("colour\nred\nblue\nred\n", "red blue red"),
        ("red\nblue\nred\n", "red blue red"),
        ("Tosses of my coin\ntoss\nH\nT\n", "H T"),
        ('Coin report\n""\ntoss\nH\nT\n', "H T"),
        ("name,passed\nAnn,yes\nBob, no \n", "yes no"),
        ("Ann,yes\nBob,no\n", "yes no"),
        ("x,class,notes\n0.5,a,\n1.5,b,late\n", "a b"),
        ("1\n0\n0\n", "1 0 0"),
    ],
)
def test_labels(saved, contents, labels):
    table = read_table(saved(contents), labels=True, needs_inputs=False)
    assert table.t.tolist() == labels.split()
    assert table.x.shape == (len(table.t), 0)


@pytest.mark.parametrize(
    "contents",
    ["1.5\n2.25\n", "Heights of my class\nh\n1.5\n2.25\n", 'h\n"1,5"\n"2,25"\n'],
)
def test_one_column(saved, contents):
    assert read_table(saved(contents), needs_inputs=False).t.tolist() == [1.5, 2.25]


shapes = st.tuples(st.integers(1, 6), st.integers(2, 4))
dialects = st.sampled_from([",.", ";,", ";.", "\t.", " .", "|."])


@given(arrays(np.float64, shapes, elements=st.floats(-1e9, 1e9)), dialects, st.booleans())
def test_what_pandas_writes_comes_back_to_the_last_bit(tmp_path_factory, values, dialect, index):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    frame = pd.DataFrame(values, columns=list("abcd")[: values.shape[1]])
    frame.to_csv(path, sep=dialect[0], decimal=dialect[1], index=index and dialect[0] != " ")
    table = read_table(path)
    np.testing.assert_array_equal(np.column_stack([table.x, table.t]), values)


def test_the_header_that_numpy_writes_as_a_comment(tmp_path):
    np.savetxt(tmp_path / "a.txt", np.column_stack([X, T]), header="time height")
    table = read_table(tmp_path / "a.txt")
    assert (table.x_names, table.t_name, table.t.tolist()) == (("time",), "height", T)


@pytest.mark.parametrize(
    ("name", "header_rows", "delimiter"),
    [("curvefitting.txt", 0, None), ("mcycle.csv", 1, ","), ("synth.tr.csv", 1, ",")],
)
def test_the_books_data(shared, name, header_rows, delimiter):
    path = shared / "data" / name
    table = read_table(path)
    expected = np.loadtxt(path, skiprows=header_rows, delimiter=delimiter)
    np.testing.assert_array_equal(np.column_stack([table.x, table.t]), expected)


@pytest.mark.parametrize("name", ["Filip", "Longley", "Norris", "Pontius", "Wampler3", "Wampler4"])
def test_nist_files_with_their_long_preamble_and_y_first(shared, name):
    path = shared / "data" / "nist" / f"{name}.dat"
    table = read_table(path)
    expected = np.loadtxt(path, skiprows=60)
    np.testing.assert_array_equal(np.column_stack([table.t, table.x]), expected)


@pytest.mark.parametrize(
    ("contents", "names", "points"),
    [
        ("B,t,a\n1,,2\n3,,4\n", ("a", "b"), [[2, 1], [4, 3]]),
        ("1,2\n3,4\n", ("a", "b"), [[1, 2], [3, 4]]),
        ("0\n0.5\n", ("times",), [[0], [0.5]]),
        ("# points\n0.5\n", ("times",), [[0.5]]),
        ("x\n0.5\n", ("times",), [[0.5]]),
        ("times\n0.5\n", ("x",), [[0.5]]),
    ],
)
def test_query_points(saved, contents, names, points):
    assert read_queries(saved(contents), names).tolist() == points


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("age,hieght\n1,2\n", 'unknown column "height". Did you mean "hieght"'),
        ("1,2,3\n", "3 column.s. of numbers and the model has 2"),
        ("age,height\n1,2\n3,\n", 'row 3, column "height": the cell is empty'),
    ],
)
def test_bad_query_points(saved, contents, message):
    with pytest.raises(InputError, match=message):
        read_queries(saved(contents), ("age", "height"))
