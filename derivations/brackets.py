"""Reads numbers, brackets, fractions and lists, and the scripts on them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from bayescheck.derivations import densities, ellipses
from bayescheck.derivations.faults import Unreadable
from bayescheck.derivations.sums import loose_indices
from bayescheck.derivations.symbols import SymbolReader
from bayescheck.derivations.syntax import (
    Group,
    Name,
    Numeral,
    Scripted,
    Syntax,
    label,
    names,
    offset,
)
from bayescheck.derivations.tree import (
    ONE,
    Apply,
    Entry,
    Expr,
    Eye,
    Number,
    Over,
    Product,
    Sum,
    apply,
    power,
)


def sized(reader: SymbolReader, node: Syntax) -> Expr:
    """In |αI| only the rest of the step can tell how large I is."""
    value = reader.read(node)
    if not _is_multiple_of_identity(value):
        return value
    axes = ["weights", "N"] if "α" in names(node) else ["N", "weights"]
    return Product((value, Eye(reader.choices.pick(("size", label(node)), axes))))


def atom(reader: SymbolReader, item: Scripted) -> Expr:
    node = item.base
    if isinstance(node, Numeral):
        if node.bold and float(node.text):
            raise Unreadable(f"a bold {node.text} has no known length")
        return Number(float(node.text))
    if not isinstance(node, Group):
        return reader.read(node)
    kind, items = node.kind, node.items
    if node.given or kind in ("=", "≠", "<", "∝", "≈", "∼", "←", "∈", "≐"):
        raise Unreadable(
            "a bar or a relation stands within brackets that are not a density's", offset(node)
        )
    match kind:
        case "frac":
            return apply("divide", *map(reader.read, items))
        case "binom":
            return apply("binom", *map(reader.read, items))
        case "root":
            return apply(
                "power", reader.read(items[1]), apply("divide", ONE, reader.read(items[0]))
            )
        case "!":
            return apply("Γ", Sum((1, 1), (reader.read(items[0]), ONE)))
        case "|":
            return apply("bars", sized(reader, items[0]))
        case "‖":
            return apply("norm", reader.read(items[0]))
        case "⟨" if len(items) == 2:
            return apply("dot", *map(reader.read, items))
        case "⟨" if len(items) == 1:
            return densities.moment(reader, "𝔼", node, offset(node) or 0)
        case "matrix":
            rows = listed_items(reader, items, "column")
            return apply("transpose", apply("beside", *(apply("transpose", row) for row in rows)))
    if len(items) == 1:
        return reader.read(items[0])
    columns = listed_items(reader, items, "column")
    if any(map(ellipses.is_dots, items)):
        columns[-1] = apply("transpose", columns[-1])
    else:
        reader.doubt("A list of a fixed length cannot be compared with the probes")
    row = apply("beside", *columns)
    # A list is a row if it is then transposed, and otherwise more often meant as a column.
    likely = not any(label(sup) in ("T", "'") for sup in item.sups)
    is_column = kind != "row" and reader.choices.pick(("list", id(node)), (likely, not likely))
    return apply("transpose", row) if is_column else row


def listed_items(
    reader: SymbolReader, items: Sequence[Syntax], kind: Literal["sum", "column"]
) -> list[Expr]:
    if not any(map(ellipses.is_dots, items)):
        return [reader.read(item) for item in items]
    span = ellipses.as_range(items, reader.bound)
    doubt = reader.uses.doubt
    leading = [reader.read(item) for item in span.leading]
    reader.uses.doubt = doubt
    limits: tuple[Expr, Expr] | None = Number(span.low), reader.read(span.high)
    if reader.notation.weight_for_each_row and label(span.high) in ("N", "N+1") and not leading:
        limits = reader.choices.pick(("weights", label(span.template)), (limits, None))
    with reader.binding(span.index):
        return [*leading, Over(kind, span.index, reader.read(span.template), limits)]


def with_scripts(
    reader: SymbolReader, value: Expr, item: Scripted, is_factor: bool = False
) -> Expr:
    base = item.base
    if isinstance(base, Group) and base.kind == "{" and (item.sups or is_factor):
        reader.doubt("Braces, which are not printed, were read as brackets")
    is_norm = isinstance(base, Group) and base.kind in ("‖", "|")
    if item.sub is not None and not (is_norm and label(item.sub) == "2"):
        if is_norm or not loose_indices(replace(item, base=Name("")), reader.bound):
            raise Unreadable(f"the subscript {label(item.sub)} is not understood", offset(item))
        value = Entry(value, reader.indices(item.sub))
    return with_powers(reader, value, item.sups)


def with_powers(reader: SymbolReader, value: Expr, sups: Sequence[Syntax]) -> Expr:
    for sup in sups:
        text = label(sup)
        if text in ("T", "'") or (text == "t" and reader.choices.pick("^t", (True, False))):
            value = apply("transpose", value)
        elif text == "-T":
            value = power(apply("transpose", value), -1)
        elif text == "†":
            gram = Product((apply("transpose", value), value))
            value = Product((power(gram, -1), apply("transpose", value)))
        elif text == "-1":
            value = power(value, -1)
        else:
            value = apply("power", value, reader.read(sup))
    return value


def _is_multiple_of_identity(node: Expr) -> bool:
    match node:
        case Product(parts) | Apply("divide" | "power" | "dot", parts):
            return any(map(_is_multiple_of_identity, parts))
    return isinstance(node, Eye)
