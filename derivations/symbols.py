"""Gives symbols, calls and densities their meanings."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from bayescheck.derivations.choices import Choices
from bayescheck.derivations.faults import Unknown, Unreadable
from bayescheck.derivations.glossary import INDEX_LETTERS, Glossary, Written, index_letters, written
from bayescheck.derivations.meanings import DATA, Meaning
from bayescheck.derivations.printing import show
from bayescheck.derivations.roles import by_role
from bayescheck.derivations.syntax import Group, Name, Numeral, Syntax, Terms, label, names
from bayescheck.derivations.tree import (
    Call,
    Defined,
    Definition,
    Entry,
    Expr,
    Eye,
    Known,
    Local,
    Number,
    Over,
    Uses,
)

_DENSITY_WORDS = {
    "prior": "{}|",
    "likelihood": "data|{}",
    "posterior": "{}|data",
    "evidence": "data|",
}
_SIZES = frozenset("NMDK")


class SymbolReader(ABC):
    """Reads one side, and notes what it rests on."""

    def __init__(self, glossary: Glossary, choices: Choices, letters: set[str]) -> None:
        self.glossary, self.notation, self.choices = glossary, glossary.notation, choices
        self.letters = letters  # of the whole step
        self.uses = Uses()
        self.bound: frozenset[str] = frozenset()
        self.free_indices: list[str] = []
        self.slot = ""  # t may be the new target before a bar and the data after it
        self.in_exponent = False
        self.symbols: dict[str, Expr] = {}

    @abstractmethod
    def read(self, node: Syntax) -> Expr: ...

    @contextmanager
    def binding(self, *names: str, slot: str | None = None) -> Iterator[None]:
        before = self.bound, self.slot
        self.bound, self.slot = self.bound.union(names), self.slot if slot is None else slot
        yield
        self.bound, self.slot = before

    def doubt(self, reason: str) -> None:
        self.uses.doubt = self.uses.doubt or reason

    def known(self, meaning: Meaning, text: str = "") -> Known:
        self.uses.meanings.add(meaning)
        reason = f"{text} was taken to be {meaning.words}. If not, define it or use --symbol"
        if meaning.rival and not self.glossary.seen & {"t", "*t"}:
            self.uses.shape_doubt = reason
        elif meaning.guess or (meaning.definable and text in self.glossary.failed):
            self.doubt(reason)
        return Known(meaning, text)

    def defined(self, definition: Definition) -> Defined:
        self.uses.add(definition.uses)
        self.uses.definitions.append(definition)
        return Defined(definition)

    def index(self, name: str) -> Local:
        if name not in self.bound and name not in self.free_indices:
            self.free_indices.append(name)
        return Local(name)

    def indices(self, sub: Syntax) -> tuple[Expr, ...]:
        if letters := index_letters(sub, self.bound):
            return tuple(self.index(name) for name in letters)
        if label(sub) != "N":
            self.doubt(f"It is not certain which entry has the number {label(sub)}")
        parts = sub.items if isinstance(sub, Group) and sub.kind == "{" else (sub,)
        with self.binding(*(self.index(name).name for name in sorted(names(sub) & INDEX_LETTERS))):
            return tuple(self.read(part) for part in parts)

    def symbol(
        self, item: Syntax, following: Syntax | None
    ) -> tuple[Expr, tuple[Syntax, ...], bool]:
        """Return a symbol's meaning, the powers left over, and whether `following` was its call."""
        arguments = following if isinstance(following, Group) and following.kind in "([" else None
        for prime_is_tag in (True, False):
            symbol = written(item, prime_is_tag)
            assert symbol is not None
            if symbol.text in self.bound:
                return Local(symbol.text), symbol.powers, False
            for square in ("^2", "")[not symbol.is_squared :]:
                for group in dict.fromkeys((arguments, None)):
                    if found := self._lookup(symbol, square, group):
                        if isinstance(found, Known | Defined):
                            self.symbols[show(found)] = found
                        return found, symbol.powers[bool(square) :], group is not None
        assert symbol is not None
        return self._built_in(symbol), symbol.powers, False

    def _built_in(self, symbol: Written) -> Expr:
        if symbol.letter == "I" and not symbol.tags:
            if len(index_letters(symbol.sub, self.bound)) == 2:
                raise Unreadable(
                    f"{symbol.text} may be an entry of I or a matrix. Write δ for an entry",
                    symbol.at,
                )
            return Eye()
        if (pattern := _DENSITY_WORDS.get(symbol.key.lower())) and (
            found := self.notation.densities.get(pattern.format(self.notation.variables[0].name))
        ):
            return self.known(self.choices.pick(pattern, found), symbol.key)
        if symbol.key == "π":
            return Number(math.pi)
        if symbol.key in self.free_indices:
            return Local(symbol.key)
        if symbol.letter == "δ" and len(index_letters(symbol.sub, self.bound)) == 2 and symbol.sub:
            return Entry(Eye(), self.indices(symbol.sub))
        if line := self.glossary.failed.get(symbol.key):
            raise Unreadable(
                f"the definition of {symbol.text} on line {line} has no value", symbol.at
            )
        advice = "Define it, or say what it stands for with --symbol"
        fault = Unknown(f"{symbol.text} is not in this model's notation. {advice}", symbol.at)
        fault.symbol = symbol.key
        raise fault

    def _lookup(self, symbol: Written, square: str, group: Group | None) -> Expr | None:
        """Try the subscript as part of the name, then as a family's index, then as an entry's."""
        sub, letters = symbol.sub, index_letters(symbol.sub, self.bound)
        if not (letters and set(letters) <= self.bound):
            found = self._named(symbol.key + square, symbol.text + square, symbol, group)
            if found or sub is None:
                return found
        assert sub is not None
        text = symbol.stem.replace("_", "^") + square
        if (
            isinstance(sub, Terms)
            and sub.signs == (-1,)
            and index_letters(sub.items[0], self.bound)
        ):
            family = self._named(f"{symbol.stem}_-#{square}", f"{text}_-", symbol, group)
            return Entry(family, self.indices(sub.items[0]), True) if family else None
        is_place = isinstance(sub, Numeral | Terms) or label(sub) in _SIZES
        if not letters and not (is_place and names(sub) <= INDEX_LETTERS | _SIZES):
            return None
        count = len(letters) or 1
        family = self._named(f"{symbol.stem}_{'#' * count}{square}", text, symbol, group)
        if family is not None:
            return self._member(family, self.indices(sub), symbol.text)
        whole = self._named(symbol.stem + square, text, symbol, group, indexed=True)
        if whole is None or (not letters and not _is_given(whole)):
            return None
        return Entry(whole, self.indices(sub))

    def _member(self, family: Expr, indices: tuple[Expr, ...], text: str) -> Expr:
        inner = family.body if isinstance(family, Call) else family
        if not isinstance(inner, Defined):
            return Entry(family, indices, of_family=True)
        return Call(family, (), tuple(zip(inner.definition.indices, indices, strict=True)), text)

    def _named(
        self, key: str, text: str, symbol: Written, group: Group | None, indexed: bool = False
    ) -> Expr | None:
        if group is not None:
            return self._call(key, text, symbol, group)
        glossary, bold = self.glossary, symbol.bold
        meanings = glossary.meanings(key, bold)
        meanings = [m for m in meanings if not (indexed and _is_at_new_point(m))] or meanings
        if len(meanings) > 1 and not self._prefers_first(key, meanings):
            meanings = [meanings[1], meanings[0], *meanings[2:]]
        own = glossary.defined(key, bold) or glossary.defined(key + "()", bold)
        family = (
            None
            if own or indexed or (meanings and not meanings[0].definable)
            else glossary.defined(key + "_#", bold)
        )
        if own and (
            any(p.kind == "local" for p in own.parameters) or (own.indices and "#" not in key)
        ):
            own = None
        options: list[Meaning | Definition] = list(meanings)
        if definition := own or family:
            options = [definition, *(meaning for meaning in meanings if meaning.rival)]
        if not options:
            return None
        if "w" in self.letters or any("w" in d.uses.variables for d in self._definitions_named()):
            options = [o for o in options if not _stands_in_for_w(o, key)] or options
        if self.slot in ("argument", "condition") and key == "x":
            options = options[:1]
        chosen = self.choices.pick((key, bold, self.slot, indexed), options)
        if isinstance(chosen, Meaning):
            return self.known(chosen, text)
        found = self.defined(chosen)
        return Over("column", chosen.indices[0], found) if chosen is family else found

    def _definitions_named(self) -> Iterator[Definition]:
        for letter in self.letters:
            if found := self.glossary.defined(letter, False) or self.glossary.defined(
                letter + "()", False
            ):
                yield found

    def _prefers_first(self, key: str, meanings: list[Meaning]) -> bool:
        """A plain t is the data in a text that has no other way to write the data."""
        if meanings[1].role != DATA or "x" in self.letters:
            return True
        return bool(self.glossary.seen & set(meanings[1].spellings.split()) - {key})

    def _call(self, key: str, text: str, symbol: Written, group: Group) -> Expr | None:
        glossary, bold = self.glossary, symbol.bold
        fixed = key + self.signature(group)
        if own := glossary.defined(fixed, bold):
            return self.defined(own)
        own = glossary.defined(key + "()", bold) or glossary.defined(key, bold)
        if own and not (own.parameters or own.uses.variables):
            own = None
        if not own and (meanings := glossary.meanings(fixed, bold)):
            return self.known(self.choices.pick(fixed, meanings), text + label(group))
        meanings = glossary.meanings(key + "()", bold)
        nodes = group.items + group.given
        if not own and not meanings:
            return None
        is_plain = all(written(node) for node in nodes)
        if not is_plain and not (own and own.parameters and not glossary.meanings(key, bold)):
            return None
        with self.binding(slot="argument"):
            arguments = [self.read(node) for node in nodes]
        shown = f"{text}({', '.join(map(show, arguments))})"
        if own and "#" not in key and not set(own.indices) <= self.bound.union(self.free_indices):
            raise Unreadable(f"{own.text} was defined with another index", symbol.at)
        if own:
            return self._own_call(own, arguments, shown, symbol.at)
        fitting = [(m, v) for m in meanings if (v := by_role(m.needs, arguments)) is not None]
        if not fitting:
            return None
        meaning, variables = self.choices.pick((key, "call"), fitting)
        return Call(self.known(meaning, text), variables, text=shown)

    def _own_call(self, own: Definition, arguments: list[Expr], shown: str, at: int) -> Expr | None:
        parameters = own.parameters
        wanted = [p.name for p in parameters if p.kind == "variable"] or sorted(own.uses.variables)
        if all(p.kind != "local" for p in parameters):
            variables = by_role(wanted, arguments)
            if variables is not None and (variables or parameters):
                return Call(self.defined(own), variables, text=shown)
        if not parameters:
            return None
        if len(parameters) != len(arguments):
            raise Unreadable(f"{own.text} was defined with {len(parameters)} argument(s)", at)
        pairs = list(zip(parameters, arguments, strict=True))
        if any(p.kind == "label" and p.name != _key_of(argument) for p, argument in pairs):
            raise Unreadable(
                f"{own.text} cannot be taken at other values of the model's givens", at
            )
        variables, local = (
            tuple((p.name, a) for p, a in pairs if p.kind == kind) for kind in ("variable", "local")
        )
        return Call(self.defined(own), variables, local, shown)

    def signature(self, group: Group) -> str:
        """Return a list of arguments as a key, whichever way each of them is spelt."""

        def keys(nodes: tuple[Syntax, ...]) -> Iterator[str]:
            for node in nodes:
                symbol = written(node)
                found = (
                    symbol and not symbol.powers and self.glossary.meanings(symbol.key, symbol.bold)
                )
                yield found[0].key if found else label(node)

        return (
            f"({','.join(keys(group.items))}{'|' * bool(group.given)}{','.join(keys(group.given))})"
        )

    def variable_named(self, node: Syntax) -> Meaning | None:
        """Return the free variable that a lone symbol is, if it can be one."""
        symbol = written(node)
        found = (
            self.glossary.meanings(symbol.key, symbol.bold) if symbol and not symbol.powers else []
        )
        return next((meaning for meaning in found if meaning.kind == "free"), None)


def _key_of(node: Expr) -> str:
    return node.meaning.key if isinstance(node, Known) else show(node)


def _is_given(node: Expr) -> bool:
    inner = node.body if isinstance(node, Call) else node
    return isinstance(inner, Known) and inner.meaning.kind != "result"


def _is_at_new_point(meaning: Meaning) -> bool:
    return meaning.whole or bool({"t*", "x"} & set(meaning.needs))


def _stands_in_for_w(option: Meaning | Definition, key: str) -> bool:
    """x is the variable of a Gaussian at large only in a step that has no w."""
    return (
        isinstance(option, Meaning) and option.kind == "free" and option.role == "w" and key == "x"
    )


def is_name(node: Syntax | None, *texts: str) -> bool:
    return isinstance(node, Name) and node.text in texts
