"""Matrix algebra that never broadcasts a number over a matrix.

An array's last two axes are its rows and columns, and a number is 1×1. Any axes before them run
over the values of indices and free variables, so that a sum is evaluated all at once.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayescheck.derivations import faults
from bayescheck.derivations.faults import Misfit, PastLimit, Undefined, Unreadable
from bayescheck.problems.arrays import Array

CANCELLED = 1e-11  # what is left of a sum, beside its largest term, that is only round-off
SINGULAR = 1e11


@dataclass(frozen=True)
class Identity:
    """A multiple of I, of any size."""

    scale: Array


class Zero:
    """A written 0, of any shape."""


@dataclass(frozen=True)
class Point:
    """An input: its rows in a table of the data's inputs followed by the query points."""

    rows: NDArray[np.intp]
    table: Array


type Value = Array | Identity | Zero | Point


class Shapes(Misfit):
    """A misfit whose message has a {} for each shape, to be filled in with named lengths."""

    def __init__(self, message: str, *values: Array) -> None:
        self.template, self.shapes = message, [value.shape[-2:] for value in values]
        super().__init__(self.worded({}))

    def worded(self, axes: dict[str, int]) -> str:
        return self.template.format(*(shape_text(shape, axes) for shape in self.shapes))


def shape_text(shape: tuple[int, ...], axes: dict[str, int]) -> str:
    named = {length: name for name, length in reversed(axes.items()) if length > 1}
    return "a number" if shape == (1, 1) else "×".join(named.get(n, str(n)) for n in shape)


def matrix(value: Any) -> Array:
    """Return a number as 1×1 and a vector as a column."""
    given = np.asarray(value, dtype=float)
    return given if given.ndim >= 2 else given.reshape(-1, 1)


def array(value: Value, like: Value | None = None) -> Array:
    """Return a value as an array. I and 0 take their shape from `like`."""
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, Point):
        return value.table[value.rows][..., None]
    shape = array(like).shape[-2:] if isinstance(like, np.ndarray | Point) else (1, 1)
    if isinstance(value, Zero):
        return np.zeros(shape)
    if like is None:
        raise Unreadable("the size of I cannot be told here")
    if shape[0] != shape[1]:
        raise Shapes("I is square, and meets {}", array(like))
    return np.asarray(value.scale * np.eye(shape[0]))


def is_number(value: Array) -> bool:
    return value.shape[-2:] == (1, 1)


def number(value: Value, what: str) -> Array:
    if isinstance(value, Identity):
        raise Misfit(f"{what} is a multiple of I, where a number is needed")
    if not is_number(result := array(value)):
        raise Shapes(what + " is {}, where a number is needed", result)
    return result


def size_of(value: Array) -> Array:
    return np.asarray(np.abs(value).max(axis=(-2, -1), keepdims=True, initial=0))


def make_room(entries: int) -> None:
    if entries > faults.DATA_ENTRIES:
        raise PastLimit(f"it needs an array past the limit of {faults.DATA_ENTRIES:,} entries")


def add(signs: Sequence[int], values: Sequence[Value]) -> Value:
    terms = [(s, v) for s, v in zip(signs, values, strict=True) if not isinstance(v, Zero)]
    if not terms:
        return Zero()
    scales = [sign * v.scale for sign, v in terms if isinstance(v, Identity)]
    if len(scales) == len(terms):
        return Identity(reduce(np.add, scales))
    like = next(array(v) for _, v in terms if not isinstance(v, Identity))
    arrays = [array(value, like) for _, value in terms]
    total = arrays[0] if terms[0][0] > 0 else -arrays[0]
    for (sign, _), term in zip(terms[1:], arrays[1:], strict=True):
        if term.shape[-2:] != total.shape[-2:]:
            raise Shapes("it adds {} and {}", total, term)
        total = total + term if sign > 0 else total - term
    if len(arrays) > 1:
        total[np.abs(total) < CANCELLED * np.maximum(np.abs(arrays[0]), np.abs(arrays[-1]))] = 0
    return total


def multiply(values: Sequence[Value]) -> Value:
    """Multiply in order. Factors that make a number, such as φᵀφ, may stand anywhere."""
    numbers: list[Array] = []
    chains: list[list[Array]] = []
    for value in values:
        if isinstance(value, Zero):
            return value
        factor = value.scale if isinstance(value, Identity) else array(value)
        if is_number(factor):
            numbers.append(factor)
        elif chains and chains[-1][-1].shape[-1] == factor.shape[-2]:
            chains[-1].append(factor)
            if chains[-1][0].shape[-2] == 1 == factor.shape[-1]:
                numbers.append(_chain(chains.pop()))
        else:
            chains.append([factor])
    if len(chains) > 1:
        raise Shapes("it multiplies {} by {}", chains[0][-1], chains[1][0])
    scale = reduce(np.multiply, numbers) if numbers else np.ones((1, 1))
    if chains:
        whole = _chain(chains[0])
        make_room(scale.size * whole.shape[-1] * whole.shape[-2])
        return scale * whole if numbers else whole
    # In wᵀIw the identity is used up; in (wᵀw)I it is not.
    return Identity(scale) if _identity_is_left(values) else scale


def _identity_is_left(values: Sequence[Value]) -> bool:
    inside = False
    for value in values:
        if isinstance(value, Identity):
            if not inside:
                return True
        elif not is_number(factor := array(value)):
            inside = factor.shape[-1] > 1
    return False


def _chain(factors: list[Array]) -> Array:
    # Starting from a vector keeps every partial product a vector.
    if factors[-1].shape[-1] == 1:
        return reduce(lambda right, left: _matmul(left, right), reversed(factors))
    return reduce(_matmul, factors)


def _matmul(left: Array, right: Array) -> Array:
    batch = max(math.prod(left.shape[:-2]), math.prod(right.shape[:-2]))
    make_room(batch * left.shape[-2] * right.shape[-1])
    return left @ right


def transpose(value: Value) -> Value:
    return value if isinstance(value, Identity | Zero) else array(value).mT


def dot(left: Value, right: Value) -> Value:
    """Multiply, or take the inner product of two columns."""
    if isinstance(left, np.ndarray | Point) and isinstance(right, np.ndarray | Point):
        first, second = array(left), array(right)
        if first.shape[-2:] == second.shape[-2:] and first.shape[-1] == 1:
            return first.mT @ second
    return multiply([left, right])


def square(value: Value, what: str) -> Array:
    result = array(value)
    if result.shape[-1] != result.shape[-2]:
        raise Shapes(f"it takes {what} of {{}}, which is not square", result)
    return result


def inverse(value: Array, checked: bool = True) -> Array:
    try:
        result = np.linalg.inv(square(value, "the inverse"))
    except np.linalg.LinAlgError:
        raise Undefined("it inverts a singular matrix") from None
    if checked and np.any(size_of(result) * size_of(value) > SINGULAR):
        raise Undefined("it inverts a singular matrix")
    return result


def power(base: Value, exponent: Value, checked: bool = True) -> Value:
    times = number(exponent, "the exponent")
    if isinstance(base, Identity):
        return Identity(base.scale**times)
    values = array(base)
    if is_number(values):
        return np.asarray(values**times)
    if times.size > 1:
        raise Unreadable("a matrix is raised to a power that varies")
    count = times.item()
    if count == 2 and values.shape[-1] == 1:
        return values.mT @ values
    if not abs(count) <= faults.MATRIX_POWER:
        raise PastLimit(f"a matrix's power is past the limit of {faults.MATRIX_POWER}")
    values = inverse(values, checked) if count < 0 else square(values, "a power")
    if count == round(count):
        return np.linalg.matrix_power(values, abs(round(count)))
    if not np.allclose(values, values.mT):
        raise Unreadable("it takes a root of a matrix that is not symmetric")
    spectrum, axes = np.linalg.eigh(values)
    return np.asarray((axes * spectrum[..., None, :] ** abs(count)) @ axes.mT)


def divide(above: Value, below: Value, checked: bool = True) -> Value:
    if isinstance(below, Identity) or is_number(divisor := array(below)):
        return multiply([above, power(below, matrix(-1))])
    if divisor.shape[-1] != divisor.shape[-2]:
        raise Shapes("it divides by {}", divisor)
    if isinstance(above, np.ndarray) and not is_number(above):
        raise Unreadable("a fraction of matrices does not say on which side the inverse stands")
    return multiply([above, inverse(divisor, checked)])
