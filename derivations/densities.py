"""Reads p(·|·), the named distributions, and expectations."""

from dataclasses import replace

from bayescheck.derivations.distributions import DISTRIBUTIONS
from bayescheck.derivations.faults import NoSuchDensity, Unreadable
from bayescheck.derivations.glossary import index_letters
from bayescheck.derivations.meanings import DATA, FIXED
from bayescheck.derivations.printing import show
from bayescheck.derivations.roles import role
from bayescheck.derivations.symbols import SymbolReader
from bayescheck.derivations.syntax import Group, Syntax, label, scripted, word
from bayescheck.derivations.tree import (
    Apply,
    Call,
    Entry,
    Expr,
    Integral,
    Known,
    Product,
    Sum,
    apply,
    product,
)

ANY_CONDITIONS = "?"  # marks the density that `w ∼ …` speaks of


def density(reader: SymbolReader, group: Group, at: int, loose: bool = False) -> Expr:
    """Return one of the model's densities. If `loose`, what it is conditioned on is not said."""
    with reader.binding(slot="subject"):
        subjects = [_argument(reader, node) for node in group.items]
    with reader.binding(slot="condition"):
        conditions = [_argument(reader, node) for node in group.given]
    text = ", ".join(name for _, _, name in subjects) + " | " * bool(conditions)
    text = f"p({text}{', '.join(name for _, _, name in conditions)})"
    variables: dict[str, Expr] = {}
    entry: tuple[Expr, ...] = ()
    parts: tuple[set[str], set[str]] = (set(), set())
    for found, arguments in zip(parts, (subjects, conditions), strict=True):
        for part, value, name in arguments:
            if not part:
                raise NoSuchDensity(f"{text} is not a density of this model, because of {name}", at)
            if isinstance(value, Entry) and part == f"{DATA}_#" and "x_#" in reader.notation.by_key:
                inputs = reader.known(reader.notation.by_key["x_#"][0], "x")
                variables.setdefault("x", Entry(inputs, value.indices, of_family=True))
                part = "t*"
            if isinstance(value, Entry) and part.endswith("_#"):
                entry = value.indices
            elif value is not None and part.endswith("=#"):
                entry = (value,)
            elif value is not None and part not in (DATA, FIXED):
                variables[part] = value
            if part not in (FIXED, "x") or found is parts[0]:
                found.add(part)
    key = "|".join(",".join(sorted(found)) for found in parts)
    table = reader.notation.densities
    options = list(table.get(key, ()))
    if loose and not parts[1]:
        options = [m for name, listed in table.items() if name.startswith(key) for m in listed]
    if not options:
        raise NoSuchDensity(f"{text} is not one of this model's densities", at)
    known = reader.known(reader.choices.pick(("density", key), options), text)
    call = Call(known, tuple(variables.items()), text=text)
    return Entry(call, entry) if entry else call


def _argument(reader: SymbolReader, node: Syntax) -> tuple[str, Expr | None, str]:
    """Return an argument's role, value and text."""
    if isinstance(node, Group) and node.kind == "=":  # p(x = 1 | D)
        part, text = role(reader.read(node.items[0])), "=".join(map(label, node.items))
        if index := index_letters(node.items[1], reader.bound):
            return f"{part}=#", reader.index(index[0]), text
        return f"{part}={label(node.items[1])}", None, text
    item = scripted(node).base
    if isinstance(item, Group) and item.kind == "[" and len(item.items) == 1:  # {αᵢ}
        return _argument(reader, scripted(item.items[0]).base)
    if label(node) == "𝓒_1" or label(node) == "C_1":
        return "t*=1", None, "C_1"
    if word(node) in ("𝓓", "D", "data") and not reader.glossary.defined(word(node), False):
        return DATA, None, label(node)
    is_model = word(node) in ("𝓜", "𝓗", "θ") or (word(node) in ("M", "H") and scripted(node).sub)
    if is_model and not reader.variable_named(node):
        return FIXED, None, label(node)
    value = reader.read(node)
    inner = value.arguments[0] if isinstance(value, Apply) and value.function == "power" else value
    return role(inner) if role(inner) == FIXED else role(value), value, show(value)


def distribution(
    reader: SymbolReader, name: str, group: Group, subject: Syntax | None, at: int
) -> Expr:
    """Return a named distribution's density. Without a variable of its own it takes `subject`."""
    count = DISTRIBUTIONS[name][1]
    nodes = group.items + group.given
    if len(nodes) == count and not group.given and subject is not None:
        nodes = (subject, *nodes)
    if len(nodes) != count + 1 or (group.given and len(group.items) > 1):
        raise Unreadable(
            f"{name} needs its variable and {count} parameter(s), as in {name}(x|…)", at
        )
    if name == "𝓝" and label(nodes[0]) == "x":
        reader.doubt("A Gaussian over x may be any Gaussian, not one of this model's")
    reader.uses.exponentiates = True
    with reader.binding(slot="subject"):
        variable = reader.read(nodes[0])
    return Apply(name, (variable, *(reader.read(node) for node in nodes[1:])))


def moment(reader: SymbolReader, name: str, group: Group, at: int) -> Expr:
    """Return E[·], var[·] or cov[·] over the model's unknown, under its posterior or its prior."""
    unknown = reader.notation.variables[0].name
    first = scripted(group.items[0])
    if index_letters(first.sub, reader.bound) and first.sub and not first.sups:  # E[μₖ|D]
        whole = reader.signature(replace(group, items=(first.base,)))
        if known := reader.glossary.meanings(name + whole, False):
            return Entry(
                reader.known(reader.choices.pick(name + whole, known), name + whole),
                reader.indices(first.sub),
            )
    table = reader.notation.densities
    keys = [f"{unknown}|{DATA}"] + [f"{unknown}|"] * (not group.given)
    options = [meaning for key in keys for meaning in table.get(key, ())]
    if not options or len(group.items) > 2:
        raise Unreadable("this expectation is not understood", at)
    weight: Known = reader.known(reader.choices.pick("expectation", options))
    reader.doubt(f"The expectation was taken over {unknown} alone")
    reader.uses.integrates = True

    def mean(*factors: Expr) -> Expr:
        return Integral(product([weight, *factors]), unknown, weight)

    value, last = reader.read(group.items[0]), apply("transpose", reader.read(group.items[-1]))
    if name == "𝔼":
        return mean(value)
    both = Product((mean(value), mean(last)))
    return Sum((1, -1), (mean(value, last), both))
