import numpy as np
import pandas as pd
import polars as pl
import pytest

from bayescheck.problems.errors import InputError
from bayescheck.problems.frames import column_names
from bayescheck.problems.labels import class_counts, two_classes


@pytest.mark.parametrize(
    ("zero", "one"),
    [
        (0, 1),
        (-1, 1),
        (1, 2),
        (2, 10),
        (False, True),
        ("no", "yes"),
        ("tails", "heads"),
        ("T", "H"),
        ("F", "T"),
        ("not spam", "spam"),
        ("unhappy", "happy"),
        ("cat", "dog"),
    ],
)
@pytest.mark.parametrize("container", [list, np.array, pd.Series, pl.Series])
def test_two_classes_fall_the_natural_way_in_any_order(zero, one, container):
    for labels, expected in (([zero, one, one], [0, 1, 1]), ([one, one, zero], [1, 1, 0])):
        targets, names = two_classes(container(labels))
        assert targets.tolist() == expected
        assert names == (str(zero), str(one))


def test_case_spaces_and_spelling_of_numbers_are_ignored():
    assert two_classes(["Yes", " no", "YES ", "No"])[0].tolist() == [1, 0, 1, 0]
    assert two_classes(["1.0", "0", "1", -0.0])[0].tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(("label", "value"), [(1, 1), (0, 0), ("heads", 1), ("No", 0), (True, 1)])
def test_one_class_with_a_clear_meaning(label, value):
    assert two_classes([label] * 2)[0].tolist() == [value] * 2


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["cat", "cat"], "either class"),
        (["T", "T"], "either class"),
        ([2, 2], "either class"),
        (["yes", "no", "yes", "yse", "no"], '"yse", is first in data row 4'),
        ([0, 1, np.nan], "no label in data row 3"),
        (["a", None, "b"], "no label in data row 2"),
        (pd.Series([True, pd.NA], dtype="boolean"), "no label in data row 2"),
        (np.ma.array([0, 1], mask=[True, False]), "no label in data row 1"),
        ([[0, 1], [1, 0]], "shape"),
        ("yes", "shape"),
    ],
)
def test_unclear_labels_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        two_classes(labels)


def test_class_counts():
    counts, names = class_counts(["red", "Blue", "10", "blue ", "9", "red", "red"])
    assert counts.tolist() == [1, 1, 2, 3]
    assert names == ("9", "10", "Blue", "red")


@pytest.mark.parametrize("library", [pd, pl])
def test_names_from_frames(library):
    frame = library.DataFrame({"age": [1], "name": [2], "pay": [3]})
    assert column_names(frame[["age", "name"]], frame["pay"]) == (("age", "name"), "pay")
    assert column_names(frame["age"], frame[["pay"]]) == (("age",), "pay")
    assert column_names(library.Series([1]), library.Series([1])) == ((), "t")


def test_arrays_and_numbered_columns_have_no_names():
    assert column_names(np.ones((2, 2)), [1, 2]) == ((), "t")
    assert column_names(pd.DataFrame(np.ones((2, 2))), None) == ((), "t")
