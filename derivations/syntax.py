"""What is written, as a tree, before any symbol has a meaning."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any


@dataclass(frozen=True)
class Name:
    """A letter, a word such as ln, or a sign that stands in a run: ·, / or the bar of f|ₓ."""

    text: str
    bold: bool = False
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Numeral:
    text: str
    bold: bool = False


@dataclass(frozen=True)
class Scripted:
    base: "Syntax"
    sub: "Syntax | None" = None
    sups: tuple["Syntax", ...] = ()


@dataclass(frozen=True)
class Group:
    """Brackets around a list, and around what follows a conditioning bar.

    `kind` is the opening sign, one of ( [ ⟨ { | ‖, or "frac", "binom", "root", "!" or a relation
    for the things that are written with their operands in a fixed order.
    """

    kind: str
    items: tuple["Syntax", ...]
    given: tuple["Syntax", ...] = ()


@dataclass(frozen=True)
class Run:
    """Items side by side."""

    items: tuple["Syntax", ...]


@dataclass(frozen=True)
class Terms:
    signs: tuple[int, ...]
    items: tuple["Syntax", ...]


type Syntax = Name | Numeral | Scripted | Group | Run | Terms


def children(node: Syntax) -> tuple[Syntax, ...]:
    match node:
        case Scripted(base, sub, sups):
            return (base, *sups) if sub is None else (base, sub, *sups)
        case Group(_, items, given):
            return items + given
        case Run(items) | Terms(_, items):
            return items
    return ()


def walk(node: Syntax) -> Iterator[Syntax]:
    waiting = [node]
    while waiting:
        yield (current := waiting.pop())
        waiting += reversed(children(current))


def rewritten(node: Syntax, change: Callable[[Syntax], Syntax | None]) -> Syntax:
    """Return the tree with each outermost part replaced for which `change` gives something."""
    if (changed := change(node)) is not None:
        return changed
    parts: dict[str, Any] = {}
    for name in {"base", "sub", "sups", "items", "given"} & {f.name for f in fields(node)}:
        part = getattr(node, name)
        if isinstance(part, tuple):
            parts[name] = tuple(rewritten(item, change) for item in part)
        elif part is not None:
            parts[name] = rewritten(part, change)
    return replace(node, **parts)


def run_of(items: tuple[Syntax, ...] | list[Syntax]) -> Syntax:
    return items[0] if len(items) == 1 else Run(tuple(items))


def items_of(node: Syntax) -> tuple[Syntax, ...]:
    return node.items if isinstance(node, Run) else (node,)


def scripted(node: Syntax) -> Scripted:
    """Return any item as a base with its scripts, of which there may be none."""
    return node if isinstance(node, Scripted) else Scripted(node)


def word(node: Syntax) -> str:
    """Return the name that an item is, scripts aside; empty if it is not a name."""
    base = scripted(node).base
    return base.text if isinstance(base, Name) else ""


def names(node: Syntax) -> set[str]:
    return {part.text for part in walk(node) if isinstance(part, Name)}


def offset(node: Syntax) -> int | None:
    return next((part.at for part in walk(node) if isinstance(part, Name)), None)


def label(node: Syntax | None) -> str:
    """Return a script as plain text, such as "N+1" or "ML"."""
    match node:
        case None:
            return ""
        case Name(text) | Numeral(text):
            return text
        case Scripted(base, sub, sups):
            below = f"_{label(sub)}" if sub else ""
            return label(base) + below + "".join(f"^{label(sup)}" for sup in sups)
        case Run(items):
            return "".join(map(label, items))
        case Terms(signs, items):
            parts = ("+-"[sign < 0] + label(item) for sign, item in zip(signs, items, strict=True))
            return "".join(parts).removeprefix("+")
    inside = ",".join(map(label, node.items)) + "|" * bool(node.given)
    inside += ",".join(map(label, node.given))
    return (
        inside
        if node.kind == "{"
        else f"({inside})"
        if node.kind in "(["
        else f"{node.kind}({inside})"
    )
