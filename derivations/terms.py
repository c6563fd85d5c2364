"""Reads terms that are added, among which may be an unnamed constant."""

from bayescheck.derivations import ellipses
from bayescheck.derivations.brackets import listed_items
from bayescheck.derivations.sums import Items, big_operator, loose_indices, summed_indices
from bayescheck.derivations.symbols import SymbolReader, is_name
from bayescheck.derivations.syntax import (
    Group,
    Name,
    Run,
    Syntax,
    Terms,
    items_of,
    label,
    run_of,
    scripted,
    word,
)
from bayescheck.derivations.tree import (
    Constant,
    Expr,
    Sum,
)

FUNCTION_NAMES = frozenset({"ln", "exp", "det", "tr", "diag", "sin", "cos", "tanh", "sigmoid"})

PREFIXES = FUNCTION_NAMES | {"sum", "prod", "int", "∇", "arg", "argmax", "argmin"}

_CONSTANTS = frozenset({"C", "c", "K", "k", "Z"})


def sum_of(reader: SymbolReader, node: Terms) -> Expr:
    signs, items = list(node.signs), list(node.items)
    if any(map(ellipses.is_dots, items)) and min(signs) > 0:
        parts = listed_items(reader, items, "sum")
        return Sum((1,) * len(parts), tuple(parts))
    first = items_of(items[0])
    if word(first[0]) in ("arg", "argmax", "argmin") and len(items) > 1 and signs[0] > 0:
        count = 1 + (word(first[0]) == "arg")
        body = Terms(node.signs, (run_of(first[count:]), *items[1:]))
        if len(first) == count:  # argmin -ln p
            body = Terms(node.signs[1:], node.items[1:])
        return reader.read(Run((*first[:count], Group("(", (body,)))))
    counts_weights = reader.notation.weight_for_each_row and label(node) == "N+1"
    if counts_weights and reader.choices.pick("weights", (True, False)):
        return reader.read(Name("M"))
    terms: list[Expr] = []
    while len(terms) < len(items):
        position = len(terms)
        _widen_sum(reader, signs, items, position)
        is_constant = (
            position and position == len(items) - 1 and _may_be_constant(reader, items[-1])
        )
        terms.append(constant(reader, False) if is_constant else reader.read(items[position]))
    return Sum(tuple(signs), tuple(terms))


def _may_be_constant(reader: SymbolReader, item: Syntax) -> bool:
    """Is a last term such as C or c₁ a constant of integration?"""
    first, *rest = items_of(item)
    if word(first) == "const":  # as in "terms independent of" w
        return all(word(part) not in ("·", *PREFIXES) for part in rest)
    name, node = word(item), scripted(item)
    if name not in _CONSTANTS or name in reader.bound or any(label(s) != "'" for s in node.sups):
        return False
    if not reader.letters & {"w", "ln", "E"}:
        return False
    if loose_indices(item) or reader.glossary.defined(label(item), False):
        return False
    return not reader.glossary.meanings(label(item), False) or reader.choices.pick(
        "constant", (False, True)
    )


def is_normaliser(reader: SymbolReader, items: Items) -> bool:
    """Is the first item a constant factor, such as Z or the C of C exp(…)?"""
    name = word(items[0])
    if name not in _CONSTANTS or name in reader.bound or reader.glossary.defined(name, False):
        return False
    after = [word(item) for item in items[1:] if not is_name(item, "·")][:1]
    is_density = bool(reader.letters & {"p", "P", "exp", "e"})
    return (name == "Z" and is_density) or (
        after in (["exp"], ["e"]) and not loose_indices(items[0])
    )


def constant(reader: SymbolReader, is_factor: bool) -> Expr:
    reader.uses.up_to = "factor" if is_factor or reader.in_exponent else "term"
    return Constant(is_factor)


def _widen_sum(reader: SymbolReader, signs: list[int], items: list[Syntax], position: int) -> None:
    """Let Σₙ aₙ - bₙ reach over the terms that have its index."""
    run = items_of(items[position])
    start = next((p for p, item in enumerate(run) if big_operator(item) == "sum"), None)
    if start is None or start == len(run) - 1 or position == len(items) - 1:
        return
    indices = set(summed_indices(reader, run[start:])) - reader.bound
    last = max(
        (
            p
            for p in range(position + 1, len(items))
            if indices & set(loose_indices(Run((items[p],))))
        ),
        default=0,
    )
    if last:
        inside = (run_of(run[start + 1 :]), *items[position + 1 : last + 1])
        body = Group("(", (Terms((1, *signs[position + 1 : last + 1]), inside),))
        items[position : last + 1] = [Run((*run[: start + 1], body))]
        del signs[position + 1 : last + 1]
        reader.doubt("A sum with no brackets was taken to reach over the terms after it")
