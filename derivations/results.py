"""The results that a text states, and those of them that go on to the witnesses as formulas."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from bayescheck.comparisons.claims import Formula, TooLarge
from bayescheck.derivations import faults
from bayescheck.derivations.algebra import Point, Value, array, matrix
from bayescheck.derivations.evaluation import evaluate
from bayescheck.derivations.faults import Fault, Misfit, PastLimit
from bayescheck.derivations.heads import Statement
from bayescheck.derivations.meanings import Meaning, Notation
from bayescheck.derivations.scopes import Budget, Scope, World
from bayescheck.derivations.tree import Apply, Definition, Expr, Known, Uses, apply, power
from bayescheck.problems.arrays import Array

DATA_OPERATIONS = 2_000_000
LARGEST_PROBE = 50  # rows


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

    def formulas(self, quantities: Iterable[str], probe: Any) -> list[Formula]:
        """Return the results that are quantities of the model and can be worked out from a problem."""
        definitions = {
            meaning: one.definition
            for meaning, one in self.derived.items()
            if not (one.definition.uses.integrates or one.definition.uses.differentiates)
            and not any(used.asks in self.notation.special for used in one.definition.uses.meanings)
        }
        wanted, sent = set(quantities), list[Meaning]()
        for meaning in definitions:
            if meaning.quantity in wanted and self._has_value(meaning, definitions, probe):
                sent.append(meaning)
        sent = list({meaning.quantity: meaning for meaning in sent}.values())
        return [self._formula(meaning, sent, definitions) for meaning in sent]

    def _has_value(
        self, meaning: Meaning, definitions: Mapping[Meaning, Definition], probe: Any
    ) -> bool:
        # S = A⁻¹ says nothing of S while A is only supplied.
        if (
            meaning.inverse in self.rests_on(definitions[meaning].uses)
            and meaning.inverse not in definitions
        ):
            return False
        if any(
            other.inverse is meaning and other not in definitions
            for other in self.rests_on(definitions[meaning].uses)
        ):
            return False
        try:
            _value(self.notation, meaning, definitions, {}, problem=probe)
        except Misfit:
            return True
        except (Fault, TooLarge):
            return False
        return True

    def _formula(
        self, meaning: Meaning, sent: list[Meaning], definitions: Mapping[Meaning, Definition]
    ) -> Formula:
        uses = definitions[meaning].uses
        passed = {
            m.quantity: m
            for m in sent
            if m in uses.meanings
            and not m.needs
            and m.kind == "result"
            and m.sent is np.asarray
            and not m.quantity.startswith("log_")
            and "#" not in m.key
        }
        asks = sorted({other.asks for other in self.rests_on(uses)} - {""})
        function = partial(_value, self.notation, meaning, definitions, passed)
        parameters = ("problem", *sorted(passed), *asks)
        return Formula(meaning.quantity, function, parameters, self.derived[meaning].location)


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


def _value(
    notation: Notation,
    meaning: Meaning,
    definitions: Mapping[Meaning, Definition],
    passed: Mapping[str, Meaning],
    *,
    problem: Any,
    **given: Any,
) -> Array:
    """Return a result on a whole problem, at every query point."""
    world = World(notation, problem, {m: matrix(given[name]) for name, m in passed.items()})
    stated = {m: d for m, d in definitions.items() if m not in passed.values()}
    scope = Scope(
        world, Budget(DATA_OPERATIONS, faults.DATA_ENTRIES, on_probe=False), {}, stated, depth=0
    )
    body = definitions[meaning].body
    is_log = meaning.quantity.startswith("log_")
    try:
        with np.errstate(all="ignore"):
            scope, lengths = _at_every_input(meaning, scope)
            value = array(evaluate(apply("ln", body) if is_log else body, scope))
    except PastLimit as fault:
        raise TooLarge(str(fault)) from None
    if is_log and world.axes["N"] > LARGEST_PROBE and not np.isfinite(value).all():
        raise TooLarge("the evidence is written as a product, which underflows on this much data")
    if lengths:
        value = np.broadcast_to(value, (*lengths, *value.shape[-2:]))
    return meaning.sent(
        value.reshape([*lengths, *(n for n in value.shape[len(lengths) :] if n > 1)])
    )


def _at_every_input(meaning: Meaning, scope: Scope) -> tuple[Scope, list[int]]:
    notation, variables, lengths = scope.world.notation, dict[str, Value](), list[int]()
    for variable in reversed(notation.variables):
        if variable.every and variable.name in meaning.needs:
            points = variable.every(scope.world.state)
            variables[variable.name] = Point(scope.along(points.rows), points.table)
            scope = scope.deeper(len(points.rows))
            lengths.insert(0, len(points.rows))
    if notation.at_mode and (mode := notation.optima[0].find(scope.world.state)):
        variables |= {name: matrix(value) for name, value in mode[1].items()}
    return replace(scope, variables=variables), lengths
