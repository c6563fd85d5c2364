"""Marks a whole derivation, chain by chain."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from bayescheck.comparisons.record import Step
from bayescheck.derivations import heads, steps
from bayescheck.derivations.claims import Claim
from bayescheck.derivations.conclusions import concluded
from bayescheck.derivations.context import Context
from bayescheck.derivations.excuses import is_numerical
from bayescheck.derivations.faults import PastLimit, Unknown, Unreadable
from bayescheck.derivations.glossary import Glossary, with_aliases
from bayescheck.derivations.judging import Outcome, unread
from bayescheck.derivations.meanings import Notation
from bayescheck.derivations.parsing import parse
from bayescheck.derivations.results import Results
from bayescheck.derivations.statements import Chain, Side
from bayescheck.derivations.steps import Reading
from bayescheck.derivations.syntax import Syntax
from bayescheck.derivations.trials import Trials
from bayescheck.problems.probes import Probes

LOOKAHEAD = 12  # definitions that wait for later ones, as in "… where b = …"
_INEQUALITIES = ("<", "≠")
_TOO_DEEP = "its operators or definitions are nested too deeply"


@dataclass(eq=False)
class _Parsed:
    chain: Chain
    trees: list[Syntax | Unreadable]
    opening: Reading | None = None  # its first step, if an earlier step needed the definition
    is_begun: bool = False

    @cached_property
    def head(self) -> heads.Head | None:
        return _head(self.trees[0])

    def is_aside(self, position: int) -> bool:
        """Is the step no equation at all, like n = 1, …, N or w ∈ ℝᴹ or α > 0?"""
        relation = self.chain.relations[position]
        left, right = (side.tokens for side in self.chain.sides[position : position + 2])
        if relation.sign in _INEQUALITIES:
            return self.chain.is_qualifier or not relation.block.displayed or len(right) < 3
        is_range = all(
            token.kind in ("NUMBER", "SIGN") or token.text in "ijknNM" for token in right
        )
        return relation.sign == "∈" or (len(left) == 1 and left[0].text in "ijkn" and is_range)


class Marker:
    def __init__(
        self, notation: Notation, probes: Probes, chains: list[Chain], aliases: Mapping[str, Syntax]
    ) -> None:
        self.glossary = Glossary(notation, _letters(chains))
        self.context = Context(self.glossary, Results(notation), Trials(notation, probes))
        self.parsed = [_Parsed(c, [_tree(side, aliases) for side in c.sides]) for c in chains]
        self.defining: dict[str, list[_Parsed]] = {}  # by their first symbol, the latest first
        for parsed in reversed(self.parsed):
            for key in {parsed.head.symbol.key, parsed.head.symbol.stem} if parsed.head else ():
                self.defining.setdefault(key, []).append(parsed)
        self.waiting = 0

    def mark(self, name: str, advance: Callable[[int], None]) -> list[Step]:
        found = []
        for parsed in self.parsed:
            relations = parsed.chain.relations
            parsed.is_begun = True
            readings = [parsed.opening or self._step(parsed, 0)]
            readings += [self._step(parsed, position) for position in range(1, len(relations))]
            location = relations[0].block.page.location(name, relations[0].at)
            for position, reading in enumerate(concluded(readings, self.context.results, location)):
                if not parsed.is_aside(position):
                    found.append(self._record(parsed.chain, position, reading))
            advance(len(relations))
        return found

    def _step(self, parsed: _Parsed, position: int) -> Reading:
        relation, first = parsed.chain.relations[position], parsed.trees[0]
        left, right = parsed.trees[position : position + 2]
        if relation.sign in _INEQUALITIES or parsed.is_aside(position):
            return Reading(Outcome("unread", "Inequalities are not checked."))
        if isinstance(left, Unreadable):
            return Reading(unread(left))
        if isinstance(right, Unreadable):
            reading = Reading(unread(right))
        else:
            claim = Claim(
                left, right, relation.sign, None if isinstance(first, Unreadable) else first
            )
            claim = claim.as_equation().at_last_row(self.glossary.notation.by_key)
            reading = self._read(claim, parsed.chain, position)
            if reading.outcome.verdict == "defines" and reading.definition:
                key, definition = reading.definition
                self.glossary.definitions[key] = definition
            if reading.outcome.verdict == "defines" or is_numerical(right):
                return reading
        if relation.sign == "=" and (head := _head(left)) and heads.is_new(head, self.glossary):
            self.glossary.failed[head.symbol.key] = relation.block.page.place(relation.at)[0]
        return reading

    def _read(self, claim: Claim, chain: Chain, position: int) -> Reading:
        """Read a step, and again after each definition that it needs and that comes later."""
        doubt = chain.sides[position].doubt or chain.sides[position + 1].doubt
        last = heads.head(claim.right)
        may_define_right = claim.sign == "=" and not (last and self.defining.get(last.symbol.key))
        while True:
            needed: list[str] = []
            try:
                reading = self.context.read(
                    claim, chain.relations[position].block, doubt, may_define_right
                )
            except Unreadable as fault:
                reading = Reading(unread(fault))
                needed += [fault.symbol] if isinstance(fault, Unknown) else []
            except RecursionError:
                reading = Reading(unread(PastLimit(_TOO_DEEP)))
            if (link := reading.outcome.link) and reading.outcome.verdict not in (
                "holds",
                "defines",
            ):
                needed += sorted(meaning.key for meaning in link.uses.meanings if meaning.definable)
            if not any(map(self._define_ahead, needed)):
                return reading

    def _define_ahead(self, key: str) -> bool:
        """Take the next chain that begins with a symbol out of turn, if there is one."""
        for name in (key, key.partition("_")[0], key.removeprefix("*").partition("(")[0]):
            later = self.defining.get(name, [])
            while later and self.waiting < LOOKAHEAD:
                parsed = later.pop()
                if not parsed.is_begun and parsed.head and heads.is_new(parsed.head, self.glossary):
                    parsed.is_begun, self.waiting = True, self.waiting + 1
                    parsed.opening = self._step(parsed, 0)
                    self.waiting -= 1
                    return True
        return False

    def _record(self, chain: Chain, position: int, reading: Reading) -> Step:
        relation, outcome = chain.relations[position], reading.outcome
        page, (left, right) = relation.block.page, chain.sides[position : position + 2]
        line, column = page.place(relation.at)
        message = outcome.message
        if outcome.at is not None and outcome.at < len(page.text):
            row, place = page.place(outcome.at)
            message = f"{'Column' if row == line else f'Line {row}, column'} {place}: {message}"
        asked = self.context.judge(outcome.link.uses).asked if outcome.link else frozenset()
        how = steps.described(reading, relation.sign, self.context.trials.usual(asked)[0])
        latex = f"{left.latex} {relation.latex} {right.latex}".strip()
        displayed = relation.block.displayed
        return Step(line, column, page.cell, outcome.verdict, latex, how, message, displayed)


def _head(tree: Syntax | Unreadable) -> heads.Head | None:
    return None if isinstance(tree, Unreadable) else heads.head(tree)


def _tree(side: Side, aliases: Mapping[str, Syntax]) -> Syntax | Unreadable:
    try:
        return side.fault or with_aliases(parse(side.tokens), aliases)
    except Unreadable as fault:
        return fault
    except RecursionError:
        return PastLimit(_TOO_DEEP)


def _letters(chains: list[Chain]) -> frozenset[str]:
    """Return the symbols' letters, apart from those that open a superscript, such as T."""
    found = set()
    for side in (side for chain in chains for side in chain.sides):
        kinds = ["", "", *(token.kind for token in side.tokens)]
        for before, token in zip(kinds, side.tokens, strict=False):
            if token.kind == "NAME" and before != "SUP":
                found.add("*" * token.bold + token.text)
    return frozenset(found)
