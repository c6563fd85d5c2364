"""Reads the operators that reach over what follows them: ∫, derivatives and argmax.

Each takes the items of a run from the operator on, and returns its value with the items left.
"""

from collections.abc import Sequence
from dataclasses import replace

from bayescheck.derivations.distributions import DISTRIBUTIONS
from bayescheck.derivations.faults import Unreadable
from bayescheck.derivations.meanings import Meaning
from bayescheck.derivations.printing import show
from bayescheck.derivations.sums import Items
from bayescheck.derivations.symbols import SymbolReader, is_name
from bayescheck.derivations.syntax import (
    Group,
    Name,
    Numeral,
    Syntax,
    items_of,
    label,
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

_DIFFERENTIALS = ("d", "∂")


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
            uses = definition.uses
            return uses.exponentiates or any(m.kind == "density" for m in uses.meanings)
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
