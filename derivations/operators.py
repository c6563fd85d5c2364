"""Reads the operators that reach over what follows them: Σ, Π, ∫, derivatives and argmax.

Each takes the items of a run from the operator on, and returns its value with the items left.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from bayescheck.derivations.distributions import DISTRIBUTIONS
from bayescheck.derivations.faults import Unreadable
from bayescheck.derivations.glossary import index_letters
from bayescheck.derivations.meanings import Meaning
from bayescheck.derivations.printing import show
from bayescheck.derivations.symbols import SymbolReader, is_name
from bayescheck.derivations.syntax import (
    Group,
    Name,
    Numeral,
    Scripted,
    Syntax,
    children,
    items_of,
    label,
    names,
    offset,
    run_of,
    scripted,
    word,
)
from bayescheck.derivations.tree import (
    Apply,
    Call,
    Defined,
    Derivative,
    Expr,
    Extremum,
    Integral,
    Known,
    Number,
    Over,
    Product,
    Uses,
    apply,
    product,
)

type Items = Sequence[Syntax]

_DIFFERENTIALS = ("d", "∂")


def big_operator(item: Syntax) -> Literal["sum", "prod"] | None:
    """Σ and Π are operators, and not symbols, when they have limits."""
    name, sub = word(item), scripted(item).sub
    has_limits = isinstance(sub, Group) and sub.kind == "="
    if name == "sum" or (name == "Σ" and has_limits):
        return "sum"
    return "prod" if name == "prod" or (name == "Π" and sub is not None) else None


def loose_indices(node: Syntax, bound: frozenset[str] = frozenset()) -> list[str]:
    """Return the indices in subscripts that no Σ or Π within the node runs over."""
    found: list[str] = []
    summed: set[str] = set()
    for part in children(node) if not isinstance(node, Scripted) else (node.base, *node.sups):
        if big_operator(part):
            summed |= names(scripted(part).sub or part) if scripted(part).sub else set("ijklmn")
        else:
            found += [name for name in loose_indices(part, bound) if name not in summed]
    if isinstance(node, Scripted):
        found += index_letters(node.sub, bound)
        for sup in node.sups:
            found += (
                index_letters(sup.items[0], bound)
                if isinstance(sup, Group) and sup.kind == "("
                else ()
            )
    return list(dict.fromkeys(found))


def summed_indices(reader: SymbolReader, items: Items) -> list[str]:
    """Return the indices of the operator that `items` begins with."""
    sub = scripted(items[0]).sub
    if sub is None:
        found = [
            name for name in loose_indices(run_of(list(items[1:]))) if name not in reader.bound
        ]
        if len(found) != 1:
            raise Unreadable("it is not clear which index this runs over", offset(items[0]))
        return found
    parts = sub.items if isinstance(sub, Group) and sub.kind == "{" else (sub,)
    heads = [p.items[0] if isinstance(p, Group) and p.kind in ("=", "≠") else p for p in parts]
    found = [label(item).replace("^'", "'") for head in heads for item in items_of(head)]
    if not all(len(name.rstrip("'")) == 1 and name[0].islower() for name in found):
        raise Unreadable("the range of this sum or product is not understood", offset(items[0]))
    return list(dict.fromkeys(found))


def repeated(reader: SymbolReader, items: Items) -> tuple[Expr, Items]:
    kind, operator = big_operator(items[0]), scripted(items[0])
    assert kind is not None
    if len(items) < 2:
        raise Unreadable("nothing follows the sum or product", offset(operator))
    indices = summed_indices(reader, items)
    body = list(items[1:])
    indexed = [p for p, item in enumerate(body) if set(indices) & names(item)]
    if indexed and (end := indexed[-1] + 1) < len(body) and not any(map(big_operator, body)):
        # Π p(tₙ|w) p(w) has one prior.
        is_apart = kind == "prod" and not isinstance(body[end], Group) and word(body[end]) != "/"
        body = (
            reader.choices.pick(("reach", id(items[0])), [body[:end], body]) if is_apart else body
        )
    with reader.binding(*indices):
        value = reader.read(run_of(body))
    parts = (
        operator.sub.items
        if isinstance(operator.sub, Group) and operator.sub.kind == "{"
        else (operator.sub,)
    )
    low = next((p.items[1] for p in parts if isinstance(p, Group) and p.kind == "="), None)
    other = next((p.items[1] for p in parts if isinstance(p, Group) and p.kind == "≠"), None)
    limits = _limits(reader, low, operator.sups[0] if operator.sups else None)
    for name in reversed(indices):
        skipped = reader.indices(other)[0] if other and name == indices[-1] else None
        value = Over(kind, name, value, limits, skipped)
    return value, items[1 + len(body) :]


def _limits(
    reader: SymbolReader, low: Syntax | None, high: Syntax | None
) -> tuple[Expr, Expr] | None:
    if high is None:
        return None if low is None or label(low) in ("0", "1") else _unlimited(low)
    spans = [("0", "N"), ("1", "N+1")] + [("1", "N")] * ("M" not in reader.glossary.seen)
    counts_rows = (label(low), label(high)) in spans
    if (
        reader.notation.weight_for_each_row
        and counts_rows
        and reader.choices.pick(("weights", id(high)), (False, True))
    ):
        return None
    if low is None:
        reader.read(high)
        return (Number(1), reader.read(high)) if label(high) == "N" else None
    return reader.read(low), reader.read(high)


def _unlimited(low: Syntax) -> None:
    raise Unreadable(f"the sum starts at {label(low)} and has no upper limit")


def integral(reader: SymbolReader, items: Items) -> tuple[Expr, Items]:
    at = offset(items[0])
    limits = label(scripted(items[0]).sub), "".join(map(label, scripted(items[0]).sups))
    if limits[1] not in ("", "∞", "1"):
        raise Unreadable("only integrals over the whole range of a variable are understood", at)
    rest = list(items[1:])
    while rest and word(rest[0]) == "int":
        rest.pop(0)
    variables: list[Meaning] = []
    marks = [
        p
        for p in range(len(rest) - 1)
        if word(rest[p]) == "d" and reader.variable_named(rest[p + 1])
    ]
    end = marks[-1] + 2 if marks and marks[-1] + 2 > 2 * len(marks) else len(rest)
    body, after = rest[:end], rest[end:]
    for position in reversed(marks):
        variables += filter(None, [reader.variable_named(body[position + 1])])
        del body[position : position + 2]
    if not variables and (sub := scripted(items[0]).sub):
        variables += filter(None, [reader.variable_named(sub)])
    unknowns = {v.name for v in reader.notation.variables if v.name not in ("x", "x'")}
    if not variables or not body or not all(m.role in unknowns for m in variables):
        raise Unreadable("only integrals over the model's free variables are understood", at)
    value = reader.read(run_of(body))
    reader.uses.integrates = True
    order = [variable.name for variable in reader.notation.variables]
    for meaning in sorted(variables, key=lambda m: order.index(m.role)):
        reader.uses.meanings.add(meaning)
        value = Integral(value, meaning.role, _kernel(value))
    return value, after


def _kernel(body: Expr) -> Expr | None:
    """Return the factors that can be Gaussian, if the body has others that are not numbers."""
    if not isinstance(body, Product):
        return None
    kernel = [factor for factor in body.factors if _is_exponential(factor)]
    return (
        product(kernel)
        if 0 < len(kernel) < len(body.factors)
        and any(map(_varies, set(body.factors) - set(kernel)))
        else None
    )


def _is_exponential(node: Expr) -> bool:
    match node:
        case Apply(function, arguments):
            return function in ("exp", *DISTRIBUTIONS) or any(map(_is_exponential, arguments))
        case Call(body) | Over(body=body):
            return _is_exponential(body)
        case Defined(definition):
            return _is_exponential(definition.body)
        case Product(factors):
            return any(map(_is_exponential, factors))
    return isinstance(node, Known) and node.meaning.kind == "density"


def _varies(node: Expr) -> bool:
    match node:
        case Known(meaning):
            return bool(meaning.needs)
        case Apply(_, parts) | Product(parts):
            return any(map(_varies, parts))
    return not isinstance(node, Number)


def derivative_fraction(node: Syntax) -> tuple[Items, list[Syntax]] | None:
    """Return what is differentiated above the line, if anything, and the variables below it."""
    if not isinstance(node, Group) or node.kind != "frac":
        return None
    above, below = (items_of(part) for part in node.items)
    if (
        word(above[0]) not in _DIFFERENTIALS
        or word(below[0]) not in _DIFFERENTIALS
        or len(below) < 2
    ):
        return None
    groups: list[list[Syntax]] = []
    for item in below:
        if word(item) in _DIFFERENTIALS:
            groups.append([])
        else:
            groups[-1].append(item)
    if not all(groups):
        return None
    variables = [run_of(group) for group in groups]
    if scripted(above[0]).sups == (Numeral("2"),) and len(variables) == 1:
        last = scripted(variables[0])
        variables = [
            replace(last, sups=last.sups[:-1]) if last.sups[-1:] == (Numeral("2"),) else last
        ] * 2
    return above[1:], variables


def derivative(
    reader: SymbolReader, body: Syntax, variables: Sequence[Syntax], at: int | None
) -> Expr:
    value = reader.read(body)
    reader.uses.differentiates = True
    for variable in variables:
        outer, reader.uses = reader.uses, Uses()
        by = reader.read(variable)
        targets = [m for m in reader.uses.meanings if m.field or m.kind == "free"]
        others = reader.uses.meanings - set(targets)
        outer.add(reader.uses)
        reader.uses = outer
        if len(targets) != 1 or others or targets[0].role in ("x", "x'"):
            raise Unreadable(f"derivatives in {label(variable)} are not understood", at)
        has_results = targets[0].field and any(m.kind == "result" for m in outer.meanings)
        held = reader.choices.pick("held", ("none", "means", "all")) if has_results else "none"
        value = Derivative(value, by, targets[0], held)
    # A gradient is a column in one book and a row in the next.
    is_vector = (
        len(variables) == 1
        and isinstance(value, Derivative)
        and isinstance(value.by, Known | Apply)
        and not value.target.field
    )
    return (
        apply("transpose", value)
        if is_vector and reader.choices.pick("layout", (False, True))
        else value
    )


def gradient_variables(reader: SymbolReader, items: Items) -> tuple[list[Syntax], Items]:
    """Return the variables of the ∇s that `items` begins with, and what follows them."""
    variables: list[Syntax] = []
    usual = Name(reader.notation.variables[0].name)
    while items and word(items[0]) in ("∇", "∂") and len(variables) < 3:
        operator = scripted(items[0])
        if word(operator) == "∂" and operator.sub is None:
            raise Unreadable("write a derivative as a fraction", offset(operator))
        variables += [operator.sub or usual] * (2 if Numeral("2") in operator.sups else 1)
        items = items[1:]
    return variables, items


def extremum(reader: SymbolReader, items: Items) -> tuple[Expr, Items]:
    at = offset(items[0])
    name, operator, body = word(items[0]), scripted(items[0]), items[1:]
    if name == "arg" and body and word(body[0]) in ("max", "min"):
        name, operator, body = name + word(body[0]), scripted(body[0]), body[1:]
    usual = reader.notation.variables[0].name
    meaning = reader.variable_named(operator.sub or Name(usual))
    if name == "arg" or not body or meaning is None or meaning.role != usual:
        raise Unreadable(f"only argmax and argmin over {usual} are understood", at)
    reader.uses.integrates = True
    return Extremum(reader.read(run_of(list(body))), usual, 1 if name == "argmax" else -1), ()


def evaluated_at(reader: SymbolReader, value: Expr, bar: Syntax) -> Expr:
    """Read the |_{w = m} after an expression."""
    place = scripted(bar).sub
    variable: Syntax = Name(reader.notation.variables[0].name)
    if isinstance(place, Group) and place.kind == "=":
        variable, place = place.items
    meaning = reader.variable_named(variable)
    if place is None or meaning is None or is_name(place, "w"):
        raise Unreadable("only a free variable can be given a value after a bar", offset(bar))
    point = reader.read(place)
    return Call(
        value, ((meaning.role, point),), text=f"({show(value)} at {meaning.key} = {show(point)})"
    )
