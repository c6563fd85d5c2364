"""Marks a whole derivation, chain by chain, keeping track of what the text has said so far."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from bayescheck.comparisons.record import Step
from bayescheck.derivations import heads, steps
from bayescheck.derivations.densities import ANY_CONDITIONS
from bayescheck.derivations.excuses import excuse, is_numerical, lone_meaning
from bayescheck.derivations.faults import PastLimit, Unknown, Unreadable
from bayescheck.derivations.glossary import Glossary, with_aliases, written
from bayescheck.derivations.judging import Judge, Outcome, unread
from bayescheck.derivations.meanings import Notation
from bayescheck.derivations.parsing import parse
from bayescheck.derivations.results import Results
from bayescheck.derivations.statements import Chain, Relation, Side
from bayescheck.derivations.steps import Claim, Reading
from bayescheck.derivations.syntax import (
    Group,
    Name,
    Run,
    Scripted,
    Syntax,
    offset,
    rewritten,
    scripted,
)
from bayescheck.derivations.tree import Number, Uses
from bayescheck.derivations.trials import Trials
from bayescheck.problems.probes import Probes

LOOKAHEAD = 12  # definitions that wait for later ones, as in "… where b = …"
_NOT_CHECKED = {"<": "Inequalities are not checked.", "≠": "Inequalities are not checked."}


@dataclass(eq=False)
class _Parsed:
    chain: Chain
    trees: list[Syntax | Unreadable]
    opening: Reading | None = None  # its first step, if an earlier step needed the definition
    is_begun: bool = False


class Marker:
    def __init__(
        self,
        notation: Notation,
        probes: Probes,
        chains: list[Chain],
        aliases: Mapping[str, Syntax],
        name: str,
    ) -> None:
        self.notation, self.name = notation, name
        self.trials, self.results = Trials(notation, probes), Results(notation)
        self.glossary = Glossary(notation, _letters(chains))
        self.parsed = [
            _Parsed(chain, [_tree(side, aliases) for side in chain.sides]) for chain in chains
        ]
        self.defining: dict[str, list[_Parsed]] = {}
        for parsed in reversed(self.parsed):
            first = parsed.trees[0]
            if not isinstance(first, Unreadable) and (head := heads.head(first)):
                for key in {head.symbol.key, head.symbol.stem}:
                    self.defining.setdefault(key, []).append(parsed)
        self.general: frozenset[str] = (
            frozenset()
        )  # the parts of the general prior that are in force
        self.is_centred = False  # it has said that m₀ = 0
        self.is_optimising = False
        self.waiting = 0

    def mark(self, advance: Callable[[int], None]) -> list[Step]:
        found = []
        for parsed in self.parsed:
            relations = parsed.chain.relations
            parsed.is_begun = True
            readings = [parsed.opening or self._step(parsed, 0)]
            readings += [self._step(parsed, position) for position in range(1, len(relations))]
            readings = self._note_result(parsed, readings)
            found += [
                self._record(parsed, position, reading)
                for position, reading in enumerate(readings)
                if not self._is_aside(parsed, position)
            ]
            advance(len(relations))
        return found

    def _is_aside(self, parsed: _Parsed, position: int) -> bool:
        """Is it no equation at all, like n = 1, …, N or w ∈ ℝᴹ?"""
        relation, sides = parsed.chain.relations[position], parsed.chain.sides
        left = [token.text for token in sides[position].tokens]
        is_index = len(left) == 1 and left[0] in "ijkn" and len(sides[position + 1].tokens) < 4
        is_bound = relation.sign in _NOT_CHECKED and (
            parsed.chain.is_qualifier
            or not relation.block.displayed
            or len(sides[position + 1].tokens) < 3
        )
        return relation.sign == "∈" or is_bound or is_index

    def _judge(self, uses: Uses) -> Judge:
        own = frozenset(meaning.asks for meaning in uses.meanings) & self.trials.optional
        asked = own - {"S0", "alpha"} if "alpha" in own else own | self.general
        return Judge(self.trials, self.results.stated, asked, self.is_optimising)

    def _step(self, parsed: _Parsed, position: int) -> Reading:
        relation = parsed.chain.relations[position]
        left, right, first = *parsed.trees[position : position + 2], parsed.trees[0]
        if relation.sign in _NOT_CHECKED or self._is_aside(parsed, position):
            return Reading(Outcome("unread", _NOT_CHECKED.get(relation.sign, "")))
        if isinstance(left, Unreadable) or isinstance(right, Unreadable):
            self._note_failure(left, relation)
            return Reading(unread(left if isinstance(left, Unreadable) else right))  # type: ignore[arg-type]
        claim = _claim(left, right, relation.sign, None if isinstance(first, Unreadable) else first)
        while True:
            try:
                reading = self._read(claim, parsed, position)
            except Unknown as fault:
                if self._define_ahead(fault.symbol):
                    continue
                reading = Reading(unread(fault))
            except Unreadable as fault:
                reading = Reading(unread(fault))
            except RecursionError:
                reading = Reading(
                    unread(PastLimit("its operators or definitions are nested too deeply"))
                )
            link = reading.outcome.link
            guessed = [m.key for m in link.uses.meanings if m.definable] if link else []
            if reading.outcome.verdict in ("holds", "defines") or not any(
                map(self._define_ahead, sorted(guessed))
            ):
                break
        if reading.outcome.verdict == "defines" and reading.definition:
            self.glossary.definitions.__setitem__(*reading.definition)
        elif not is_numerical(right):
            self._note_failure(left, relation)
        return reading

    def _note_failure(self, left: Syntax | Unreadable, relation: Relation) -> None:
        head = None if isinstance(left, Unreadable) else heads.head(left)
        if head and heads.is_new(head, self.glossary) and relation.sign == "=":
            self.glossary.failed[head.symbol.key] = relation.block.page.place(relation.at)[0]

    def _define_ahead(self, key: str) -> bool:
        """Take the next chain that begins with a symbol out of turn. Return whether there was one."""
        for name in (key, key.partition("_")[0], key.removeprefix("*").partition("(")[0]):
            later = self.defining.get(name, [])
            while later and self.waiting < LOOKAHEAD:
                parsed = later.pop()
                head = (
                    None if isinstance(parsed.trees[0], Unreadable) else heads.head(parsed.trees[0])
                )
                if not parsed.is_begun and head and heads.is_new(head, self.glossary):
                    parsed.is_begun, self.waiting = True, self.waiting + 1
                    parsed.opening = self._step(parsed, 0)
                    self.waiting -= 1
                    return True
        return False

    def _read(self, claim: Claim, parsed: _Parsed, position: int) -> Reading:
        relation, sides = (
            parsed.chain.relations[position],
            parsed.chain.sides[position : position + 2],
        )
        reading = self._definition(claim) or steps.best(
            partial(steps.read_claim, claim, self.glossary, self._judge)
        )
        if reading.outcome.verdict == "wrong" and not reading.definition:
            reading = self._second_look(claim, reading, relation)
        outcome, link = reading.outcome, reading.outcome.link
        if outcome.verdict == "wrong":
            doubts = [f"It is false as it was read. {side.doubt}." for side in sides if side.doubt]
            reason = excuse(claim, outcome, relation.block.displayed, self.notation.at_mode)
            if reason or doubts:
                outcome = replace(outcome, verdict="unread", message=reason or doubts[0])
            elif link:
                outcome = self._judge(link.uses).explained(outcome)
        if link:
            self._note_assumptions(link.uses, link.right == Number(0))
            self.is_optimising |= link.has_zero_side and outcome.is_conditional
        return replace(reading, outcome=outcome)

    def _definition(self, claim: Claim) -> Reading | None:
        if claim.sign not in ("=", "∝", "←"):
            return None
        for side, value in ((claim.left, claim.right), (claim.right, claim.left)):
            head = heads.head(side)
            if head is None or not heads.is_new(head, self.glossary):
                continue
            has_meaning = any(
                self.glossary.meanings(head.symbol.key + call, head.symbol.bold)
                for call in ("", "()")
            )
            # On the right, a symbol is defined only if it can be nothing else.
            if side is claim.right and (
                has_meaning
                or (head.symbol.sub and self.glossary.meanings(head.symbol.stem, False))
                or self.defining.get(head.symbol.key)
                or claim.sign != "="
            ):
                return None
            if has_meaning and is_numerical(value):
                return None
            return steps.best(
                partial(steps.read_definition, head, value, claim.sign, self.glossary, self._judge)
            )
        return None

    def _second_look(self, claim: Claim, reading: Reading, relation: Relation) -> Reading:
        """A false step may be an update, a condition for an optimum, or about a simpler prior."""
        outcome, link = reading.outcome, reading.outcome.link
        assert link is not None
        meaning = lone_meaning(link.left)
        is_update = bool(meaning and meaning.field)
        if is_update and claim.is_first and reading.sides[1].meanings:
            left = _as_new(claim.left)
            try:
                update = steps.best(
                    partial(
                        steps.read_claim,
                        replace(claim, left=left, first=left),
                        self.glossary,
                        self._judge,
                    )
                )
                if update.outcome.verdict in ("holds", "inherited"):
                    return replace(update, outcome=replace(update.outcome, remark="as an update"))
            except Unreadable:
                pass  # This model has no such update.
        judge = self._judge(link.uses)
        if there := judge.at_an_optimum(outcome, is_update):
            return replace(reading, outcome=there)
        if (
            judge.asked & {"m0", "S0"}
            and (simple := replace(judge, asked=frozenset()).outcome(link)).verdict == "holds"
        ):
            asks = {m.asks for m in link.uses.meanings}
            beside = any(piece.text in ("\\alpha", "α") for piece in relation.block.pieces)
            if (
                link.has_zero_side
                or (self.is_centred and judge.asked == {"m0"})
                or ((self.is_centred or beside) and "m0" not in asks)
                or (self.is_centred and "alpha" in asks)
            ):
                return replace(reading, outcome=replace(simple, remark="with m₀ = 0 and S₀ = I/α"))
            if "α" in self.glossary.seen and (
                "m0" not in asks or {"S0", "alpha"} <= asks or self.is_centred
            ):
                message = "It holds only if m₀ = 0 and S₀ = I/α. Say so before it."
                return replace(reading, outcome=replace(outcome, verdict="unread", message=message))
        return reading

    def _note_assumptions(self, uses: Uses, is_zero: bool) -> None:
        own = frozenset(meaning.asks for meaning in uses.meanings) & self.trials.optional
        if is_zero and own == {"m0"} and len(uses.meanings) == 1:
            self.is_centred, self.general = True, self.general - own
        else:
            self.general = own & {"m0"} if "alpha" in own else self.general | own & {"m0", "S0"}

    def _note_result(self, parsed: _Parsed, readings: list[Reading]) -> list[Reading]:
        """Keep the last side of a chain that states a result, or say that it rests on itself."""
        relation, link = parsed.chain.relations[0], readings[0].outcome.link
        if link is None or readings[0].definition:
            return readings
        said = heads.statement(link.left)
        values = []
        for reading in readings:
            outcome = reading.outcome
            if outcome.link is None or outcome.verdict == "unread" or outcome.link.up_to:
                break
            if outcome.is_conditional and not self.notation.at_mode:
                break
            values.append((outcome.link.right, reading.sides[1]))
            if reading.definition:
                values.pop()
        is_right = all(
            reading.outcome.verdict in ("holds", "defines") for reading in readings[: len(values)]
        )
        if said is None and values and readings[len(values) - 1].outcome.link:  # αI + βΦᵀΦ = S⁻¹
            said, values = heads.statement(values[-1][0]), [(link.left, readings[0].sides[0])]
            if (
                said is None
                or said.meaning in self.results.derived
                or self.results.is_circular(said.meaning, values[0][1])
            ):
                return readings
        if said is None or not values:
            return readings
        usable = [
            (v, uses)
            for v, uses in values
            if said.meaning.parts or not self.results.is_circular(said.meaning, uses)
        ]
        if usable:
            location = relation.block.page.location(self.name, relation.at)
            self.results.record(said, *usable[-1], location, is_right)
        elif (
            is_right
            and said.meaning not in self.results.derived
            and said.meaning in values[-1][1].meanings
            and not readings[0].outcome.is_conditional
        ):
            message = f"{said.text} is given in terms of itself, so this does not check it."
            first = replace(readings[0].outcome, verdict="unread", message=message)
            return [replace(readings[0], outcome=first), *readings[1:]]
        return readings

    def _record(self, parsed: _Parsed, position: int, reading: Reading) -> Step:
        relation, outcome = parsed.chain.relations[position], reading.outcome
        page, (left, right) = relation.block.page, parsed.chain.sides[position : position + 2]
        line, column = page.place(relation.at)
        message = outcome.message
        if outcome.at is not None and outcome.at < len(page.text):
            where = page.place(outcome.at)
            message = f"{'Column' if where[0] == line else f'Line {where[0]}, column'} {where[1]}: {message}"
        asked = self._judge(outcome.link.uses).asked if outcome.link else frozenset()
        how = steps.described(reading, relation.sign, self.trials.usual(asked)[0])
        latex = f"{left.latex} {relation.latex} {right.latex}".strip()
        return Step(
            line, column, page.cell, outcome.verdict, latex, how, message, relation.block.displayed
        )


def _tree(side: Side, aliases: Mapping[str, Syntax]) -> Syntax | Unreadable:
    try:
        return side.fault or with_aliases(parse(side.tokens), aliases)
    except Unreadable as fault:
        return fault
    except RecursionError:
        return PastLimit("it is nested too deeply")


def _letters(chains: list[Chain]) -> frozenset[str]:
    found = set()
    for side in (side for chain in chains for side in chain.sides):
        kinds = ["", "", *(token.kind for token in side.tokens)]
        for before, token in zip(kinds, side.tokens, strict=False):
            if token.kind == "NAME" and before != "SUP":
                found.add("*" * token.bold + token.text)
    return frozenset(found)


def _claim(left: Syntax, right: Syntax, sign: str, first: Syntax | None) -> Claim:
    """Write `w ∼ …` as a density and `α ← …` as an update."""
    changed = left
    if sign == "∼":
        group = left if isinstance(left, Group) and left.kind == "{" else Group("{", (left,))
        changed = Run(
            (
                Scripted(Name("p", at=offset(left) or 0), Name(ANY_CONDITIONS)),
                replace(group, kind="("),
            )
        )
    elif sign == "←":
        changed = _as_new(left)
    return Claim(changed, right, sign, changed if first is left else first)


def _as_new(side: Syntax) -> Syntax:
    def tagged(node: Syntax) -> Syntax | None:
        item, symbol = scripted(node), written(node)
        if symbol is None or symbol.letter in "/·":
            return None
        return Scripted(item.base, symbol.sub, (Name("new"), *symbol.powers))

    return rewritten(side, tagged)
