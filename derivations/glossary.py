"""How a written symbol becomes a key, and what the keys mean so far in one text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bayescheck.derivations.faults import Unreadable
from bayescheck.derivations.meanings import Meaning, Notation
from bayescheck.derivations.parsing import parse_latex
from bayescheck.derivations.syntax import (
    Group,
    Name,
    Numeral,
    Run,
    Scripted,
    Syntax,
    Terms,
    items_of,
    label,
    rewritten,
    scripted,
    word,
)
from bayescheck.derivations.tree import Definition
from bayescheck.derivations.vocabulary import GREEK
from bayescheck.problems.errors import InputError

INDEX_LETTERS = frozenset("ijklmn")
_TAGS = frozenset({"*", "'", "new", "old", "map", "ml", "mle", "mp", "ols", "ls", "opt", "post"})


@dataclass(frozen=True)
class Written:
    """A symbol taken apart: `α_i^{new}` has the letter α, the tag "new" and the subscript i."""

    letter: str
    bold: bool
    tags: str
    sub: Syntax | None
    powers: tuple[Syntax, ...]
    at: int

    @property
    def stem(self) -> str:
        return self.letter + self.tags

    @property
    def key(self) -> str:
        return self.stem + (f"_{_tag(self.sub)}" if self.sub else "")

    @property
    def text(self) -> str:
        return (
            self.letter
            + (f"_{label(self.sub)}" if self.sub else "")
            + self.tags.replace("_", "^").replace("^'", "'")
        )

    @property
    def is_squared(self) -> bool:
        return self.powers[:1] == (Numeral("2"),)


def written(item: Syntax, prime_is_tag: bool = True) -> Written | None:
    """Return the parts of an item that is a symbol."""
    node = scripted(item)
    if not isinstance(node.base, Name):
        return None
    tags, sub, powers = "", node.sub, []
    for sup in node.sups:
        tag = _tag(sup).strip("()")
        if (tag in _TAGS and (prime_is_tag or tag != "'")) or (
            isinstance(sup, Name) and tag.isalpha() and len(tag) > 1
        ):
            tags += f"_{tag}"
        elif sub is None and isinstance(sup, Group) and sup.kind == "(" and tag in INDEX_LETTERS:
            sub = sup.items[0]  # x^{(i)}
        else:
            powers.append(sup)
    if sub is not None and _tag(sub) in _TAGS:
        tags, sub = f"_{_tag(sub)}{tags}", None
    return Written(node.base.text, node.base.bold, tags, sub, tuple(powers), node.base.at)


def _tag(script: Syntax) -> str:
    text = label(script)
    return text.lower() if text.isascii() and text.isalpha() and len(text) > 1 else text


def index_letters(sub: Syntax | None, bound: frozenset[str] = frozenset()) -> tuple[str, ...]:
    """Return the indices that a subscript lists, or nothing if it is anything else."""
    if sub is None or (label(sub).lower() in _TAGS and not set(label(sub)) <= bound):
        return ()
    parts = sub.items if isinstance(sub, Group) and sub.kind == "{" else items_of(sub)
    letters = tuple(label(part).replace("^'", "'") for part in parts)
    fits = all(name.rstrip("'") in INDEX_LETTERS or name in bound for name in letters)
    return letters if fits and len(letters) <= 2 else ()


@dataclass
class Glossary:
    """A notation, with the symbols that one text has added to it."""

    notation: Notation
    seen: frozenset[str] = frozenset()  # the letters in the text, with * before the bold ones
    definitions: dict[str, Definition] = field(default_factory=dict)
    failed: dict[str, int] = field(default_factory=dict)  # by key, the line that did not define it

    def defined(self, key: str, bold: bool) -> Definition | None:
        """Bold and plain are two symbols if the text defines both, else one."""
        exact, other = ("*" + key, key) if bold else (key, "*" + key)
        return self.definitions.get(exact) or self.definitions.get(other)

    def meanings(self, key: str, bold: bool) -> list[Meaning]:
        by_key = self.notation.by_key
        return (by_key.get("*" + key) if bold else None) or by_key.get(key, [])


def aliases(symbols: Mapping[str, str], notation: Notation) -> dict[str, Syntax]:
    """Return what each of the user's symbols stands for, by key."""
    quantities = {m.quantity: m.key for m in reversed(notation.meanings) if m.quantity}
    found: dict[str, Syntax] = {}
    for theirs, ours in symbols.items():
        try:
            symbol = written(parse_latex(_as_latex(theirs)))
            target = parse_latex(_as_latex(quantities.get(ours.strip(), ours).replace("()", "")))
            if symbol is None or symbol.powers not in ((), (Numeral("2"),)):
                raise Unreadable("the left must be one symbol")
        except Unreadable as fault:
            raise InputError(
                f"The symbol {theirs}={ours} cannot be read: {fault}. Write it like H=Phi."
            ) from None
        key = "*" * symbol.bold + symbol.key
        if symbol.is_squared:
            found[key + "^2"] = target
            target = Group("root", (Numeral("2"), target))
        found[key] = target
    return found


def _as_latex(text: str) -> str:
    """Let a shell user leave out backslashes and braces: Phi, m0, sigma_n^2, w_MAP."""
    text = re.sub(r"(?<![\\A-Za-z])([A-Za-z]+)(?=\d)", r"\1_", text.strip(" $"))
    text = re.sub(r"_([A-Za-z0-9]{2,})", r"_{\1}", text)
    return re.sub(r"(?<![\\A-Za-z])[A-Za-z]+", lambda m: GREEK.get(m[0], m[0]), text)


def with_aliases(tree: Syntax, table: Mapping[str, Syntax]) -> Syntax:
    """Return the tree in the model's own notation."""

    def change(node: Syntax) -> Syntax | None:
        symbol = written(node)
        if symbol is None:
            return None
        item = scripted(node)
        powers = tuple(
            p if label(p) in ("T", "-T") else with_aliases(p, table) for p in symbol.powers
        )
        others = tuple(sup for sup in item.sups if sup not in symbol.powers)
        options = [(symbol.key, None, powers), (symbol.letter, item.sub, others + powers)]
        if symbol.is_squared:
            options.insert(0, (symbol.key + "^2", None, powers[1:]))
        for key, sub, sups in options:
            target = (table.get("*" + key) if symbol.bold else None) or table.get(key)
            if target is not None:
                return _in_place(target, symbol, sub, sups)
        sub = (
            item.sub
            if index_letters(item.sub) or word(node) not in ("sum", "prod", "∇")
            else with_aliases(item.sub, table)
            if item.sub
            else None
        )
        return Scripted(item.base, sub, others + powers) if isinstance(node, Scripted) else node

    return rewritten(tree, change) if table else tree


def _in_place(
    target: Syntax, symbol: Written, sub: Syntax | None, sups: tuple[Syntax, ...]
) -> Syntax:
    target = rewritten(target, lambda n: replace(n, at=symbol.at) if isinstance(n, Name) else None)
    if isinstance(target, Name):
        target = replace(target, bold=target.bold or symbol.bold)
    if isinstance(target, Run | Terms):
        target = Group("(", (target,))
    if sub is None and not sups:
        return target
    item = scripted(target)
    if item.sub is not None and sub is not None:
        item = Scripted(Group("(", (item,)))
    return Scripted(item.base, sub or item.sub, item.sups + sups)
