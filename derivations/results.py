"""The results that a text states."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from bayescheck.derivations.heads import Statement
from bayescheck.derivations.meanings import Meaning, Notation
from bayescheck.derivations.tree import Apply, Definition, Expr, Known, Uses, power


@dataclass(frozen=True)
class Derived:
    definition: Definition
    location: str
    is_right: bool


@dataclass
class Results:
    """The last statement of each result that does not rest on the result itself."""

    notation: Notation
    derived: dict[Meaning, Derived] = field(default_factory=dict)
    # Those that may be wrong. Replaced and never changed, as cached values go by its identity.
    stated: Mapping[Meaning, Definition] = field(default_factory=dict)

    def rests_on(self, uses: Uses) -> set[Meaning]:
        found, waiting = set[Meaning](), list(uses.meanings)
        while waiting:
            if (meaning := waiting.pop()) not in found:
                found.add(meaning)
                if meaning in self.derived:
                    waiting += self.derived[meaning].definition.uses.meanings
        return found

    def is_circular(self, meaning: Meaning, uses: Uses) -> bool:
        at_own_mode = self.notation.at_mode and meaning.role in uses.variables
        return at_own_mode or meaning in self.rests_on(uses)

    def record(
        self, said: Statement, value: Expr, uses: Uses, location: str, is_right: bool
    ) -> None:
        meaning = said.meaning
        if meaning.parts:
            if isinstance(value, Apply) and value.function in ("𝓝", "Beta", "Dir", "Gam", "St"):
                self._record_parts(meaning, value.arguments[1:], uses, location, is_right)
        elif said.is_inverse and meaning.inverse and not self.is_circular(meaning.inverse, uses):
            self._keep(meaning.inverse, Definition(said.text, value, uses), location, is_right)
            inverse = power(Known(meaning.inverse), -1)
            self._keep(
                meaning, Definition(said.text, inverse, Uses({meaning.inverse})), location, is_right
            )
        else:
            self._keep(meaning, Definition(said.text, said.solved(value), uses), location, is_right)

    def _record_parts(
        self, density: Meaning, values: Iterable[Expr], uses: Uses, location: str, is_right: bool
    ) -> None:
        for part, value in zip(density.parts, values, strict=False):
            own = uses_of(value)
            if part not in self.derived and not self.is_circular(part, own):
                own.integrates = uses.integrates
                self._keep(part, Definition(part.key, value, own), location, is_right)

    def _keep(
        self, meaning: Meaning, definition: Definition, location: str, is_right: bool
    ) -> None:
        self.derived[meaning] = Derived(definition, location, is_right)
        if not is_right or meaning in self.stated:
            others = {m: d for m, d in self.stated.items() if m is not meaning}
            self.stated = others if is_right else others | {meaning: definition}


def uses_of(node: Any) -> Uses:
    """Return the symbols in a part of an expression."""
    found, waiting = Uses(), [node]
    while waiting:
        part = waiting.pop()
        if isinstance(part, Meaning):
            found.meanings.add(part)
        elif isinstance(part, Definition):
            found.add(part.uses)
            found.definitions.append(part)
        elif isinstance(part, tuple):
            waiting += part
        elif hasattr(part, "__dataclass_fields__"):
            waiting += vars(part).values()
    return found


def is_closed_form(uses: Uses, notation: Notation) -> bool:
    """Can a result be worked out from this on any problem, to full precision?"""
    is_special = any(used.asks in notation.special for used in uses.meanings)
    return not (uses.integrates or uses.differentiates or is_special)
