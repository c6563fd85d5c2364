"""Turning what users pass into checked, read-only arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayescheck.problems.errors import InputError

type Array = NDArray[np.float64]

# Squares and products of anything within this range stay finite in double precision.
LARGEST = 1e100


def numbers(name: str, value: Any, *, infinite: bool = False) -> Array:
    """Return a read-only copy of `value` as floats, so later edits cannot change a problem."""
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked entries. Fill them in or delete their rows.")
    try:
        given = np.asarray(value)
        if given.dtype.kind in "cmM":
            raise TypeError(f"its type is {given.dtype}")
        array = np.array(given, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers ({error}).") from None
    if array.size and not -LARGEST <= array.min() <= array.max() <= LARGEST:
        _refuse_extremes(name, array, infinite)
    array.flags.writeable = False
    return array


def _refuse_extremes(name: str, array: Array, infinite: bool) -> None:
    bad = ~(np.abs(array) <= LARGEST) & ~(infinite & (array == np.inf))
    if bad.any():
        index = tuple(np.argwhere(bad)[0].tolist())
        where = f"{name}[{', '.join(map(str, index))}]" if index else name
        remedy = "Use larger units." if np.isfinite(array[index]) else "Replace it or remove it."
        raise InputError(f"{where} is {array[index]}, not a number within ±{LARGEST:g}. {remedy}")


def vector(name: str, value: Any) -> Array:
    """Return `value` with shape (N,), accepting a single row or column."""
    array = numbers(name, value)
    if sum(length != 1 for length in array.shape) > 1:
        raise InputError(f"{name} has shape {array.shape}. Give one number for each row.")
    return array.reshape(-1)


def table(name: str, value: Any) -> Array:
    """Return `value` with shape (N, D); a vector is one column."""
    array = numbers(name, value)
    if array.ndim > 2:
        raise InputError(f"{name} has shape {array.shape}. Give a vector or a table of rows.")
    return array if array.ndim == 2 else array.reshape(-1, 1)


def positive(name: str, value: Any) -> float:
    """Return `value` as one positive, finite number."""
    try:
        number = float(np.asarray(value, dtype=np.float64).item())
    except (TypeError, ValueError):
        raise InputError(f"{name} must be one positive number.") from None
    if not 0 < number < math.inf:
        raise InputError(f"{name} is {number:g}. Give a positive, finite number.")
    if not 1 / LARGEST <= number <= LARGEST:
        raise InputError(f"{name} is {number:g}. Keep it between {1 / LARGEST:g} and {LARGEST:g}.")
    return number


def whole(name: str, value: Any, least: int = 0) -> int:
    """Return `value` as an integer of at least `least`."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} is {value!r}. Give a whole number, {least} or more.")
    return int(value)


def rows(x: Any, t: Any) -> tuple[Array, Array]:
    """Return inputs (N, D) and targets (N,) of the same length."""
    inputs, targets = table("x", x), vector("t", t)
    if len(inputs) != len(targets):
        raise InputError(
            f"x has {len(inputs)} rows and t has {len(targets)}. Give one target for each row."
        )
    return inputs, targets
