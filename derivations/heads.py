"""What stands alone on one side of a step: a new symbol to define, or a result to state."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from bayescheck.derivations.choices import Choices
from bayescheck.derivations.distributions import DISTRIBUTIONS
from bayescheck.derivations.glossary import Glossary, Written, index_letters, written
from bayescheck.derivations.meanings import Meaning
from bayescheck.derivations.reading import Reader
from bayescheck.derivations.syntax import Group, Syntax, Terms, items_of, label, names
from bayescheck.derivations.tree import (
    ONE,
    Apply,
    Call,
    Entry,
    Expr,
    Known,
    Local,
    Number,
    Over,
    Parameter,
    apply,
    power,
)

_RESERVED = frozenset(
    {"I", "π", "p", "P", "const", "dots", "ln", "exp", "det", "tr", "diag", "sum", "prod", "int"}
    | {"∇", "∂", "∞", "𝔼", "var", "cov", "Γ", *DISTRIBUTIONS}
)
_UNDONE = {"": 1, "-1": -1, "2": 0.5, "-2": -0.5}


@dataclass(frozen=True)
class Head:
    """A lone symbol, with any index, power and arguments."""

    symbol: Written
    arguments: Group | None

    @property
    def power(self) -> str:
        return "".join(map(label, self.symbol.powers))

    @property
    def text(self) -> str:
        return self.symbol.text + "²" * bool(self.square)

    @property
    def square(self) -> str:
        """In s²(x) the square is part of the name."""
        return "^2" if self.arguments and self.power == "2" else ""

    def solved(self, value: Expr) -> Expr:
        """Return the symbol's value, given that of the whole side."""
        if self.power == "T":
            return apply("transpose", value)
        return value if self.square else power(value, _UNDONE[self.power])


def head(tree: Syntax) -> Head | None:
    first, *rest = items_of(tree)
    symbol = written(first)
    if symbol is None or len(rest) > 1 or isinstance(tree, Terms):
        return None
    group = rest[0] if rest else None
    if group is not None:
        if not isinstance(group, Group) or group.kind != "(":
            return None
        if not all(
            (one := written(node)) and label(one.powers[0] if one.powers else None) in ("", "2")
            for node in group.items + group.given
        ):
            return None
    found = Head(symbol, group)
    return found if found.power in (*_UNDONE, "T") else None


def is_new(found: Head, glossary: Glossary) -> bool:
    """Has the symbol no meaning yet, other than one that a text may replace?"""
    symbol = found.symbol
    if symbol.letter in _RESERVED or symbol.letter.lower() in (
        "prior",
        "likelihood",
        "posterior",
        "evidence",
    ):
        return False
    if symbol.letter in glossary.notation.functions and found.arguments:
        given = names(found.arguments)
        return not any(
            glossary.meanings(name, False) or glossary.defined(name, False) for name in given
        )
    squares = ("^2", "") if found.power == "2" else ("",)
    stems = [symbol.key]
    if letters := index_letters(symbol.sub):
        stems += [f"{symbol.stem}_{'#' * len(letters)}", symbol.stem]
    elif isinstance(symbol.sub, Terms) and symbol.sub.signs == (-1,):
        stems.append(f"{symbol.stem}_-#")
    calls = [""]
    if found.arguments:
        calls = ["()", Reader(glossary, Choices(), set()).signature(found.arguments)]
    keys = [stem + square + call for stem in stems for square in squares for call in calls]
    if any("*" * symbol.bold + key in glossary.definitions for key in keys):
        return False
    # E and E(w) are one symbol, and so are the column y and its entries yₙ.
    other = glossary.definitions.get(
        "*" * symbol.bold + symbol.key + ("" if found.arguments else "()")
    )
    if other and other.uses.variables and other.is_closed:
        return False
    return not any(not m.definable for key in keys for m in glossary.meanings(key, symbol.bold))


def parameters(found: Head, reader: Reader) -> tuple[Parameter, ...]:
    result = []
    for node in found.arguments.items + found.arguments.given if found.arguments else ():
        symbol = written(node)
        assert symbol is not None
        meanings = [m for m in reader.glossary.meanings(symbol.key, symbol.bold) if not m.guess]
        variable = reader.variable_named(node)
        if variable and variable.definable and not variable.guess:  # z, which may be anything
            result.append(Parameter("local", symbol.text))
        elif variable:
            result.append(Parameter("variable", variable.role))
        elif meanings or reader.glossary.defined(symbol.key, symbol.bold) or symbol.sub:
            result.append(Parameter("label", meanings[0].key if meanings else symbol.text))
        else:
            result.append(Parameter("local", symbol.text))
    return tuple(result)


@dataclass(frozen=True)
class Statement:
    """A side that is a result, or its inverse, logarithm, square or entry."""

    meaning: Meaning
    solved: Callable[[Expr], Expr]  # from the other side to the result
    text: str
    is_inverse: bool = False
    index: str = ""  # that runs over its entries


def statement(side: Expr) -> Statement | None:
    match side:
        case Known(meaning, text) if meaning.kind == "result" or meaning.parts:
            return Statement(meaning, lambda value: value, text)
        case Call(Known() as inner, variables, (), text):
            is_general = all(
                isinstance(v, Known) and v.meaning.kind == "free" and v.meaning.role == name
                for name, v in variables
            )
            found = statement(inner) if is_general else None
            return found and replace(found, text=text)
        case Apply("power", (inner, Number(-1))) | Apply("divide", (Number(1), inner)):
            return _through(inner, lambda value: power(value, -1), is_inverse=True)
        case Apply("power", (inner, Number(2))):
            return _through(
                inner, lambda value: apply("power", value, apply("divide", ONE, Number(2)))
            )
        case Apply("transpose", (inner,)):
            return _through(inner, lambda value: apply("transpose", value))
        case Apply("ln", (inner,)):
            return _through(inner, lambda value: apply("exp", value))
        case Entry(inner, (Local(index),), of_family):
            kind: Literal["family", "column"] = "family" if of_family else "column"
            found = _through(inner, lambda value: Over(kind, index, value))
            return found and replace(found, index=index)
    return None


def _through(
    inner: Expr, undo: Callable[[Expr], Expr], is_inverse: bool = False
) -> Statement | None:
    found = statement(inner)
    if found is None:
        return None
    solved, is_inverse = found.solved, is_inverse and isinstance(inner, Known)
    return replace(found, solved=lambda value: solved(undo(value)), is_inverse=is_inverse)
