"""Finds the result, if any, that a marked chain arrives at."""

from dataclasses import replace
from itertools import takewhile

from bayescheck.derivations import heads
from bayescheck.derivations.results import Results, is_closed_form
from bayescheck.derivations.steps import Reading
from bayescheck.derivations.tree import Known


def concluded(readings: list[Reading], results: Results, location: str) -> list[Reading]:
    """Record the chain's result. Return its steps, the first unread if it rests on itself."""

    def is_equality(reading: Reading) -> bool:
        outcome = reading.outcome
        is_general = results.notation.at_mode or not outcome.is_conditional
        is_exact = outcome.link is not None and not outcome.link.up_to
        return is_general and is_exact and outcome.verdict != "unread" and not reading.definition

    equalities = list(takewhile(is_equality, readings))
    links = [(r.outcome.link, r.sides) for r in equalities if r.outcome.link]
    if not links:
        return readings
    is_right = all(reading.outcome.verdict == "holds" for reading in equalities)
    said = heads.statement(links[0][0].left)
    values = [(link.right, sides[1]) for link, sides in links]
    if said is None:  # αI + βΦᵀΦ = S⁻¹ states S, unless S has been derived and is being used.
        said, values = heads.statement(values[-1][0]), [(links[0][0].left, links[0][1][0])]
        if said is None or said.meaning in results.derived:
            return readings
        if results.is_circular(said.meaning, values[0][1]):
            return readings
    meaning = said.meaning
    # A side with another free index is many values, not one.
    values = [
        v for v, (link, _) in zip(values, links, strict=False) if set(link.indices) <= {said.index}
    ]
    if not values:
        return readings
    usable = [pair for pair in values if meaning.parts or not results.is_circular(meaning, pair[1])]
    closed = [pair for pair in usable if is_closed_form(pair[1], results.notation)]
    closed = [
        (v, uses)
        for v, uses in closed
        if not isinstance(v, Known) or meaning not in results.derived
    ]
    if is_right and closed:
        results.record(said, *closed[-1], location, is_right)
    elif usable:
        earlier = results.derived.get(meaning)
        if not (is_right and earlier and earlier.is_right):
            results.record(said, *usable[-1], location, is_right)
    elif is_right and meaning not in results.derived and meaning in values[-1][1].meanings:
        message = f"{said.text} is given in terms of itself, so this does not check it."
        first = replace(readings[0].outcome, verdict="unread", message=message)
        return [replace(readings[0], outcome=first), *readings[1:]]
    return readings
