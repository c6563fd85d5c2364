"""The value of an expression in a scope."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bayescheck.derivations import algebra, calculus, faults
from bayescheck.derivations.algebra import Identity, Point, Shapes, Value, Zero, array, matrix
from bayescheck.derivations.distributions import DISTRIBUTIONS
from bayescheck.derivations.faults import Fault, Misfit, PastLimit, Undefined, Unreadable
from bayescheck.derivations.meanings import Meaning
from bayescheck.derivations.scopes import Index, Scope
from bayescheck.derivations.tree import (
    Apply,
    Call,
    Constant,
    Defined,
    Definition,
    Derivative,
    Entry,
    Expr,
    Extremum,
    Eye,
    Integral,
    Known,
    Local,
    Number,
    Over,
    Product,
    Sum,
)
from bayescheck.problems.arrays import Array

CHUNK_ENTRIES = 4_000_000


class _Ranged(Exception):
    """An index whose range was sought has met an axis."""

    def __init__(self, name: str, length: int) -> None:
        self.name, self.length = name, length


def evaluate(node: Expr, scope: Scope) -> Value:
    value = _value(node, scope)
    scope.budget.spend(value.size if isinstance(value, np.ndarray) else 0)
    return value


def _value(node: Expr, scope: Scope) -> Value:
    match node:
        case Known(meaning):
            return _known(meaning, scope)
        case Apply():
            return _application(node, scope)
        case Product(factors):
            return algebra.multiply([evaluate(factor, scope) for factor in factors])
        case Number(value):
            return matrix(value) if value else Zero()
        case Sum(signs, terms):
            return algebra.add(signs, [evaluate(term, scope) for term in terms])
        case Defined(definition):
            return _defined(definition, scope)
        case Call(body, variables, names):
            inner = scope.with_variables({k: evaluate(v, scope) for k, v in variables})
            if names:
                inner = inner.with_locals({k: _argument(v, scope) for k, v in names})
            return evaluate(body, inner)
        case Entry():
            return _entry(node, scope)
        case Over():
            return _over(node, scope)
        case Local(name):
            local = scope.locals[name]
            return local.numbers[..., None, None] * 1.0 if isinstance(local, Index) else local
        case Eye(axis):
            if not axis:
                return Identity(matrix(1))
            size = scope.world.axes.get(axis, list(scope.world.axes.values())[-1])
            algebra.make_room(size**2)
            return np.eye(size)
        case Constant(is_factor):
            return matrix(1) if is_factor else Zero()
        case Derivative():
            return calculus.derivative(node, scope, evaluate)
        case Integral():
            return calculus.integral(node, scope, evaluate)
        case Extremum():
            return calculus.extremum(node, scope, evaluate)


def _known(meaning: Meaning, scope: Scope) -> Value:
    world = scope.world
    if meaning in world.held and world.origin:
        return _known(meaning, scope.in_world(world.origin))
    if meaning in scope.stated:
        return _defined(scope.stated[meaning], scope)
    cache = scope.cache if meaning.needs else world.values
    if meaning not in cache:
        if missing := [name for name in meaning.needs if name not in scope.variables]:
            raise Undefined(f"it depends on the free variable {missing[0]}")
        given = [scope.variables[name] for name in meaning.needs]
        if meaning.kind != "free":
            given = [_in_place_of(name, scope) for name in meaning.needs]
        value = meaning.value(world.state, *given)
        cache[meaning] = value if isinstance(value, Point | Zero) else matrix(value)  # type: ignore[index]
    return cache[meaning]


def _in_place_of(name: str, scope: Scope) -> Value:
    """Return a variable's value, having checked that what was put in its place can stand there."""
    value, usual = scope.variables[name], (scope.root or scope).variables.get(name)
    if isinstance(usual, Point) and not isinstance(value, Point):
        raise Unreadable(f"only an input can stand in place of {name}")
    if isinstance(usual, np.ndarray):
        value = array(value, usual)
        if value.shape[-2:] != usual.shape[-2:]:
            raise Shapes(f"{{}} stands in place of {name}, which is {{}}", value, usual)
    return value


def _defined(definition: Definition, scope: Scope) -> Value:
    if not definition.is_closed:
        return evaluate(definition.body, scope)
    if definition in _home(definition, scope).cache:
        return _home(definition, scope).cache[definition]
    # Earliest first and without recursion, so that a long chain of definitions has no depth.
    waiting = [(definition, iter(definition.uses.definitions))]
    while waiting:
        current, earlier = waiting[-1]
        needed = next((d for d in earlier if d.is_closed and d not in _home(d, scope).cache), None)
        if needed:
            waiting.append((needed, iter(needed.uses.definitions)))
            scope.budget.spend(0)
            continue
        home = _home(waiting.pop()[0], scope)
        home.cache[current] = evaluate(current.body, replace(home, by_entry=False))
    return _home(definition, scope).cache[definition]


def _home(definition: Definition, scope: Scope) -> Scope:
    return scope.root if scope.root and not scope.moved & definition.uses.variables else scope


def _application(node: Apply, scope: Scope) -> Value:
    function, first = node.function, node.arguments[0]
    if function == "ln" and isinstance(first, Apply):  # These would overflow on the way.
        if first.function == "exp":
            return evaluate(first.arguments[0], scope)
        if first.function == "Γ":
            return evaluate(Apply("lnΓ", first.arguments), scope)
        if first.function in ("det", "bars"):
            inside = array(evaluate(first.arguments[0], scope))
            if inside.shape[-1] == inside.shape[-2] > 1:
                return algebra.log_determinant(inside)
            return np.log(array(algebra.FUNCTIONS[first.function](inside)))
    inner = replace(scope, by_entry=True) if function == "diag" else scope
    values = [evaluate(argument, inner) for argument in node.arguments]
    if function in ("power", "divide"):
        vector = values[function == "divide"]
        if scope.by_entry and isinstance(vector, np.ndarray) and vector.shape[-1] == 1:
            by_entry = np.power if function == "power" else np.divide
            return np.asarray(by_entry(array(values[0]), array(values[1])))
        operation = algebra.power if function == "power" else algebra.divide
        return operation(values[0], values[1], scope.budget.on_probe)
    if function in DISTRIBUTIONS:
        return DISTRIBUTIONS[function][0](*values)
    return algebra.FUNCTIONS[function](*values)


def _argument(node: Expr, scope: Scope) -> Value | Index:
    return scope.locals[node.name] if isinstance(node, Local) else evaluate(node, scope)


def _whole_numbers(value: Value, what: str) -> NDArray[np.intp]:
    numbers = algebra.number(value, what)[..., 0, 0]
    if np.any(np.abs(numbers) > 1e9):
        raise PastLimit(f"{what} is past the limit of {faults.TERMS:,} terms")
    if np.any(numbers != np.round(numbers)):
        raise Unreadable(f"{what} is not a whole number")
    return numbers.astype(np.intp)


def _positions(node: Expr, length: int, scope: Scope) -> NDArray[np.intp]:
    index = _argument(node, scope)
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


def _entry(node: Entry, scope: Scope) -> Value:
    base = evaluate(node.base, scope)
    if isinstance(base, Point) and node.of_family:
        return Point(_positions(node.indices[0], len(base.rows), scope), base.table)
    if isinstance(base, Identity) and len(node.indices) == 2:
        first, second = (array(evaluate(index, scope)) for index in node.indices)
        return np.asarray(base.scale * (first == second))
    values = array(base)
    if node.of_family:
        return values[_positions(node.indices[0], len(values), scope)]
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
        flat = columns * _positions(node.indices[0], rows, scope)
        flat = flat + _positions(node.indices[1], columns, scope)
    elif len(node.indices) == 1 and min(rows, columns) == 1:
        flat = _positions(node.indices[0], rows * columns, scope)
    else:
        raise Unreadable(f"{len(node.indices)} indices do not pick one entry here")
    entries = values.reshape(*values.shape[:-2], -1)
    if entries.ndim == 1:
        return entries[flat][..., None, None]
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


def with_free_indices(names: Sequence[str], sides: Sequence[Expr], scope: Scope) -> Scope:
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


def _over(node: Over, scope: Scope) -> Value:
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
        return members[:, *[0] * scope.depth]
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
        parts.append(_reduced(node, inner, index))
        if node.kind == "sum":
            parts = [algebra.add([1] * len(parts), parts)]
    if node.kind == "column":
        return algebra.beside(*parts).mT
    return algebra.multiply(parts) if len(parts) > 1 else parts[0]


def _reduced(node: Over, scope: Scope, index: Index) -> Value:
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
        is_skipped = index.numbers[..., None, None] == array(evaluate(node.skipped, scope))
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
