"""Entries, and sums and products over an index, each evaluated along one batch axis."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from bayescheck.derivations import algebra, calculus, faults
from bayescheck.derivations.algebra import Identity, Point, Shapes, Value, Zero, array, matrix
from bayescheck.derivations.calculus import Evaluate
from bayescheck.derivations.faults import Fault, Misfit, PastLimit, Undefined, Unreadable
from bayescheck.derivations.functions import beside
from bayescheck.derivations.scopes import Index, Scope
from bayescheck.derivations.tree import (
    Entry,
    Expr,
    Known,
    Local,
    Over,
    Product,
)
from bayescheck.problems.arrays import Array

CHUNK_ENTRIES = 4_000_000


class _Ranged(Exception):
    """An index whose range was sought has met an axis."""

    def __init__(self, name: str, length: int) -> None:
        self.name, self.length = name, length


def argument(node: Expr, scope: Scope, evaluate: Evaluate) -> Value | Index:
    return scope.locals[node.name] if isinstance(node, Local) else evaluate(node, scope)


def _whole_numbers(value: Value, what: str) -> NDArray[np.intp]:
    numbers = algebra.number(value, what)[..., 0, 0]
    if np.any(np.abs(numbers) > 1e9):
        raise PastLimit(f"{what} is past the limit of {faults.TERMS:,} terms")
    if np.any(numbers != np.round(numbers)):
        raise Unreadable(f"{what} is not a whole number")
    return numbers.astype(np.intp)


def _positions(node: Expr, length: int, scope: Scope, evaluate: Evaluate) -> NDArray[np.intp]:
    index = argument(node, scope, evaluate)
    is_data = length == scope.world.axes["N"]
    if not isinstance(index, Index):
        numbers = _whole_numbers(index, "an index")
        index = Index(numbers, int(is_data or numbers.max() == length), length)
    if index.seeking:
        raise _Ranged(index.seeking, length)
    count = index.high - index.low + 1
    if index.is_whole and count != length:
        raise Misfit(f"one index runs over both {count} entries and {length}")
    # Weights are counted from 0 or from 1, and the limits of the sum tell which.
    from_zero = index.low == 0 or (index.high == length - 1 and not is_data)
    positions = index.numbers - (not from_zero)
    if positions.size and (positions.min() < 0 or positions.max() >= length):
        raise Misfit(f"an index runs from {index.low} to {index.high} over {length} entries")
    return positions


def entry(node: Entry, scope: Scope, evaluate: Evaluate) -> Value:
    base = evaluate(node.base, scope)
    if isinstance(base, Point) and node.of_family:
        return Point(_positions(node.indices[0], len(base.rows), scope, evaluate), base.table)
    if isinstance(base, Identity) and len(node.indices) == 2:
        first, second = (array(evaluate(index, scope)) for index in node.indices)
        return np.asarray(base.scale * (first == second))
    values = array(base)
    if node.of_family:
        return np.asarray(values[_positions(node.indices[0], len(values), scope, evaluate)])
    if algebra.is_number(values) and min(scope.world.axes.values()) > 1:
        if (
            scope.world.notation.weight_for_each_row
            and isinstance(node.base, Known)
            and node.base.meaning.field
        ):
            raise Misfit(f"{node.base.text} is one number, and has no entries")
        raise Unreadable("a number has an index, though it is not a vector in this model")
    rows, columns = values.shape[-2:]
    if len(node.indices) == 2 and (min(rows, columns) > 1 or min(scope.world.axes.values()) == 1):
        flat = columns * _positions(node.indices[0], rows, scope, evaluate)
        flat = flat + _positions(node.indices[1], columns, scope, evaluate)
    elif len(node.indices) == 1 and min(rows, columns) == 1:
        flat = _positions(node.indices[0], rows * columns, scope, evaluate)
    else:
        raise Unreadable(f"{len(node.indices)} indices do not pick one entry here")
    entries = values.reshape(*values.shape[:-2], -1)
    if entries.ndim == 1:
        return np.asarray(entries[flat][..., None, None])
    batch = np.broadcast_shapes(entries.shape[:-1], flat.shape)
    entries = np.broadcast_to(entries, (*batch, rows * columns))
    return np.take_along_axis(entries, np.broadcast_to(flat, batch)[..., None], -1)[..., None]


def _whole_range(name: str, work: Callable[[Scope], object], scope: Scope) -> tuple[int, int]:
    """Return the limits of an index, from the first axis that it meets."""
    try:
        work(scope.with_locals({name: Index(np.ones((), np.intp), 1, 1, seeking=name)}))
    except _Ranged as met:
        if met.name != name:
            raise
        world = scope.world
        low = int(not world.notation.weights_from_zero or met.length == world.axes["N"])
        return low, low + met.length - 1
    raise Unreadable(f"the range of the index {name} cannot be told. Give its limits")


def with_free_indices(
    names: Sequence[str], sides: Sequence[Expr], scope: Scope, evaluate: Evaluate
) -> Scope:
    """Return a scope in which each index that nothing sums runs over all that it indexes."""
    first = {name: Index(np.ones((), np.intp), 1, -1) for name in names}
    for name in names:
        low, high = _whole_range(
            name, lambda inner: [evaluate(side, inner) for side in sides], scope.with_locals(first)
        )
        del first[name]
        index = Index(scope.along(np.arange(low, high + 1)), low, high, is_whole=True)
        scope = scope.deeper(high - low + 1).with_locals({name: index})
    return scope


def over(node: Over, scope: Scope, evaluate: Evaluate) -> Value:
    if node.limits:
        limits = [_whole_numbers(evaluate(end, scope), "a limit") for end in node.limits]
        if any(limit.size > 1 for limit in limits):
            raise Unreadable("a limit depends on another index")
        low, high = (int(limit.item()) for limit in limits)
    else:
        low, high = _whole_range(node.index, lambda inner: evaluate(node.body, inner), scope)
    axes = scope.world.axes
    if node.kind == "family":  # Its members lie along a first axis, so none may vary otherwise.
        numbers = np.arange(low, high + 1)
        inner = scope.deeper(len(numbers)).with_locals(
            {node.index: Index(scope.along(numbers), low, high, True)}
        )
        members = calculus.along_first_axis(array(evaluate(node.body, inner)), inner, len(numbers))
        return members.reshape(len(numbers), -1, *members.shape[-2:])[:, 0]
    if high - low > faults.TERMS + axes["N"]:
        raise PastLimit(f"it is past the limit of {faults.TERMS:,} terms")
    if high < low:
        if node.kind == "column":
            raise Undefined("a list is empty")
        return Zero() if node.kind == "sum" else matrix(1)
    width = max([length for name, length in axes.items() if name != "N"], default=1)
    chunk = max(256, CHUNK_ENTRIES // (scope.batch * width**2))
    parts = []
    for start in range(low, high + 1, chunk):
        numbers = np.arange(start, min(start + chunk, high + 1))
        index = Index(scope.along(numbers), low, high, is_whole=not node.limits)
        inner = scope.deeper(len(numbers)).with_locals({node.index: index})
        parts.append(_reduced(node, inner, index, evaluate))
        if node.kind == "sum":
            parts = [algebra.add([1] * len(parts), parts)]
    if node.kind == "column":
        return beside(*parts).mT
    return algebra.multiply(parts) if len(parts) > 1 else parts[0]


def _reduced(node: Over, scope: Scope, index: Index, evaluate: Evaluate) -> Value:
    """Evaluate the body along the first axis of the scope, and take that axis away."""
    count = len(index.numbers)

    def spread(values: Array) -> Array:
        return calculus.along_first_axis(values, scope, count)

    if node.kind == "sum" and isinstance(node.body, Product) and not node.skipped:
        factors = [evaluate(factor, scope) for factor in node.body.factors]
        if outer := _outer_product(factors):  # Σφφᵀ, without a matrix for each term
            left, right = (np.moveaxis(spread(values), 0, -1) for values in outer)
            return np.asarray(left[..., 0, :] @ right[..., 0, :, :].mT)
        value = algebra.multiply(factors)
    else:
        value = evaluate(node.body, scope)
    if isinstance(value, Identity) and node.kind == "sum" and not node.skipped:
        return Identity(spread(value.scale).sum(axis=0))
    terms = array(value)
    if node.skipped:
        skipped = algebra.number(evaluate(node.skipped, scope), "the index that is left out")
        is_skipped = index.numbers[..., None, None] == skipped
        terms = np.where(is_skipped, float(node.kind == "prod"), terms)
    if node.kind == "sum":
        return np.asarray(spread(terms).sum(axis=0))
    if node.kind == "prod":
        return np.asarray(spread(algebra.number(terms, "a factor of Π")).prod(axis=0))
    if min(terms.shape[-2:]) > 1:
        raise Shapes("it lists things that are {}", terms)
    listed = spread(terms)
    return np.moveaxis(listed.reshape(*listed.shape[:-2], -1), 0, -1)


def _outer_product(factors: list[Value]) -> tuple[Array, Array] | None:
    last = factors[-1]
    if not isinstance(last, np.ndarray) or not last.shape[-2] == 1 < last.shape[-1]:
        return None
    try:
        rest = algebra.multiply(factors[:-1])
    except Fault:
        return None
    return (rest, last) if isinstance(rest, np.ndarray) and rest.shape[-1] == 1 else None
