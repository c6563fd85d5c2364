"""Reads Σ and Π, with their indices and limits."""

from collections.abc import Sequence
from typing import Literal

from bayescheck.derivations.faults import Unreadable
from bayescheck.derivations.glossary import index_letters
from bayescheck.derivations.symbols import SymbolReader
from bayescheck.derivations.syntax import (
    Group,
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
    Expr,
    Number,
    Over,
)

type Items = Sequence[Syntax]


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
        if label(low) not in ("", "0", "1"):
            raise Unreadable(f"the sum starts at {label(low)} and has no upper limit")
        return None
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
