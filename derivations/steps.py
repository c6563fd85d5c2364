"""Marks one step, under every reading that it has."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from bayescheck.derivations import faults, heads
from bayescheck.derivations.algebra import Identity, Zero, array, shape_text
from bayescheck.derivations.choices import Choices
from bayescheck.derivations.claims import Claim
from bayescheck.derivations.comparing import Link, Trial, UpTo
from bayescheck.derivations.evaluation import evaluate
from bayescheck.derivations.faults import (
    Fault,
    Misfit,
    NoSuchDensity,
    PastLimit,
    Undefined,
    Unknown,
    Unreadable,
)
from bayescheck.derivations.glossary import Glossary, index_letters
from bayescheck.derivations.indexing import with_free_indices
from bayescheck.derivations.judging import Judge, Outcome, misfit_message, unread
from bayescheck.derivations.printing import show
from bayescheck.derivations.reading import Reader
from bayescheck.derivations.sums import loose_indices
from bayescheck.derivations.syntax import Syntax, names
from bayescheck.derivations.tree import (
    Apply,
    Call,
    Defined,
    Definition,
    Expr,
    Known,
    Local,
    Sum,
    Uses,
)

_RANK = {"holds": 0, "defines": 0, "inherited": 1, "unread": 2, "wrong": 3}


@dataclass(frozen=True)
class Reading:
    outcome: Outcome
    sides: tuple[Uses, Uses] = (Uses(), Uses())
    symbols: tuple[tuple[str, Expr], ...] = ()
    definition: tuple[str, Definition] | None = None  # with its key
    is_void: bool = False  # it names something that there is not, so any other reading is better


def _is_defined_logarithm(side: Expr) -> bool:
    match side:
        case Call(inner) | Sum(_, (inner,)):
            return _is_defined_logarithm(inner)
        case Defined(definition):
            return _is_defined_logarithm(definition.body)
    return isinstance(side, Apply) and side.function == "ln"


def best(attempt: Callable[[Choices], Reading]) -> Reading:
    """Return the reading that was meant, or say that the text does not tell."""
    by_turns: dict[tuple[int, ...], Reading] = {}
    for choices, reading in _all_readings(attempt):
        held = by_turns.get(choices.strict)
        # A reading with values to compare is not set aside for a later one that has none.
        is_settled = held and held.outcome.seen and reading.outcome.verdict == "unread"
        if held is None or (_rank(reading) < _rank(held) and not is_settled):
            by_turns[choices.strict] = reading
        if not choices.strict and _rank(reading) == 0:
            break
    fitting = [r for r in by_turns.values() if r.outcome.verdict != "wrong" or r.outcome.seen]
    if len(fitting) < 2:
        return (fitting or list(by_turns.values()))[0]
    verdicts = {reading.outcome.verdict for reading in fitting}
    if len(verdicts) == 1 and verdicts != {"defines"}:
        return fitting[0]
    listed = "; or as ".join(
        f"{show(link.left)} = {show(link.right)}"
        + {"holds": ", which holds", "wrong": ", which is false"}.get(r.outcome.verdict, "")
        for r in fitting[:4]
        if (link := r.outcome.link)
    )
    return Reading(
        Outcome("unread", f"It is ambiguous, so add brackets. It can be read as {listed}.")
    )


def _rank(reading: Reading) -> float:
    outcome = reading.outcome
    if outcome.verdict == "unread" and outcome.link is None:
        return 4 if reading.is_void else 3.2  # after a reading whose sides have values
    return _RANK[outcome.verdict] + 0.5 * (outcome.verdict == "wrong" and outcome.seen is None)


def _all_readings(attempt: Callable[[Choices], Reading]) -> Iterator[tuple[Choices, Reading]]:
    choices: Choices | None = Choices()
    for _ in range(faults.READINGS):
        if choices is None:
            return
        try:
            reading = attempt(choices)
        except Unreadable as fault:
            if isinstance(fault, PastLimit) or (isinstance(fault, Unknown) and not choices.script):
                raise
            reading = Reading(unread(fault), is_void=isinstance(fault, NoSuchDensity | Unknown))
        yield choices, reading
        choices = choices.next()
    if choices is not None:
        raise PastLimit(f"it can be read in more than {faults.READINGS} ways. Add brackets")


def read_claim(
    claim: Claim, glossary: Glossary, judge_for: Callable[[Uses], Judge], choices: Choices
) -> Reading:
    reader = Reader(glossary, choices, names(claim.left) | names(claim.right))
    reader.subject = claim.subjects[0] if len(claim.subjects) == 1 else None
    left, first = reader.read(claim.left), reader.uses
    reader.uses = second = Uses()
    right, uses = reader.read(claim.right), Uses()
    uses.add(first)
    uses.add(second)
    up_to: UpTo = {"∝": "factor", "≐": "term"}.get(claim.sign, uses.up_to)  # type: ignore[assignment]
    if claim.sign == "∝" and (claim.is_logarithm or _is_defined_logarithm(left)):
        up_to = choices.pick("log ∝", ("term", "factor"))
    subjects = filter(None, map(reader.variable_named, claim.subjects))
    link = Link(
        left,
        right,
        uses,
        tuple(reader.free_indices),
        up_to,
        also_in=tuple(m.role for m in subjects) if len(claim.subjects) > 1 else (),
        states=claim.is_first and heads.statement(left) is not None,
        is_density=bool(claim.subjects),
    )
    return Reading(judge_for(uses).outcome(link), (first, second), tuple(reader.symbols.items()))


def read_definition(
    head: heads.Head,
    value: Syntax,
    sign: str,
    glossary: Glossary,
    judge_for: Callable[[Uses], Judge],
    choices: Choices,
) -> Reading:
    reader = Reader(glossary, choices, names(value) | set(head.symbol.letter))
    parameters = heads.parameters(head, reader)
    with reader.binding(*(p.name for p in parameters if p.kind == "local")):
        whole = reader.read(value)
    symbol, uses = head.symbol, reader.uses
    uses.up_to = "factor" if sign == "∝" else uses.up_to
    indices = index_letters(symbol.sub) if reader.free_indices else ()
    labelled = (
        tuple(loose_indices(head.arguments)) if head.arguments and not indices else ()
    )  # λ(αᵢ)
    if loose := [name for name in reader.free_indices if name not in indices + labelled]:
        raise Unreadable(f"the index {loose[0]} is neither summed nor on the left", symbol.at)
    if len(set(indices)) < len(indices):
        raise Unreadable(f"only the diagonal of {symbol.letter} is defined", symbol.at)
    key = (f"{symbol.stem}_{'#' * len(indices)}" if indices else symbol.key) + head.square
    if head.arguments:
        is_at_a_result = all(p.kind == "label" for p in parameters) and any(
            m.kind == "result" for p in parameters for m in glossary.meanings(p.name, False)
        )
        key += reader.signature(head.arguments) if is_at_a_result else "()"
    body = head.solved(whole)
    definition = Definition(
        symbol.stem if indices else head.text, body, uses, parameters, indices + labelled
    )
    link = Link(Local(head.text), body, uses, tuple(reader.free_indices))
    outcome = _defining(link, definition, judge_for(uses))
    return Reading(
        outcome,
        (Uses(), uses),
        tuple(reader.symbols.items()),
        ("*" * symbol.bold + key, definition),
    )


def _defining(link: Link, definition: Definition, judge: Judge) -> Outcome:
    if any(parameter.kind == "local" for parameter in definition.parameters):
        return Outcome("defines", link=link)
    reason = Unreadable("it has no value")
    for trial in judge.trials.usual(judge.asked):
        try:
            return Outcome(
                "defines", link=link, remark=_shape(Defined(definition), trial, link.indices)
            )
        except Misfit as fault:
            return Outcome("wrong", misfit_message(fault, trial), link)
        except PastLimit:
            raise
        except (Undefined, Unreadable) as fault:
            reason = Unreadable(str(fault), fault.at)
    return unread(reason, link)


def _shape(node: Expr, trial: Trial, indices: tuple[str, ...] = ()) -> str:
    value = evaluate(node, with_free_indices(indices, [node], trial.scope({}), evaluate))
    if isinstance(value, Identity | Zero):
        return "of any size"
    return shape_text(array(value).shape[-2:], trial.world.axes)


def described(reading: Reading, sign: str, trial: Trial) -> str:
    """Return how a step was read, with the shapes of its sides and symbols."""
    outcome = reading.outcome
    if outcome.link is None:
        return ""
    link, parts = outcome.link, []
    sign = (
        ":="
        if reading.definition
        else "∝"
        if sign == "∝" and link.up_to == "factor"
        else "≈"
        if sign == "≈"
        else "="
    )
    if outcome.seen is not None:
        axes = outcome.seen.cases[0][0].world.axes
        parts.append(f"each side is {shape_text(outcome.seen.left.shape[-2:], axes)}")
    if link.indices:
        parts.append(f"for every {' and '.join(link.indices)}")
    shapes = []
    for text, node in reading.symbols:
        with suppress(Fault):
            if (shape := _shape(node, trial)) != "a number":
                shapes.append(f"{text} is {shape}")
    guesses = [
        node for _, node in reading.symbols if isinstance(node, Known) and node.meaning.guess
    ]
    parts += [f"{show(node)} is taken to be {node.meaning.words}" for node in guesses]
    remark = f"it is {outcome.remark}" if reading.definition and outcome.remark else outcome.remark
    return "; ".join(
        filter(
            None,
            [f"{show(link.left)} {sign} {show(link.right)}", *parts, remark, ", ".join(shapes)],
        )
    )
