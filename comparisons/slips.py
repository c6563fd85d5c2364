"""Naming a mistake by replaying the textbook with one slip in it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bayescheck.analytic.slips.textbook import Textbook
from bayescheck.comparisons.case import Case
from bayescheck.comparisons.claims import Answers, Formula, rests_on
from bayescheck.comparisons.observations import Observations, as_formulas

# The precisions, whose confusion with variances and standard deviations is a whole kind of slip.
PRECISIONS = {"beta": "β", "alpha": "α", "A": "α"}
MISREADINGS: dict[str, Callable[[Any], Any]] = {
    "1/{0} stands where {0} belongs: {0} is a precision, not a variance": lambda v: 1 / v,
    "{0} is left out, as if it were 1": np.ones_like,
    "{0} is left out, as if it were 0": np.zeros_like,
    "{0}² stands where {0} belongs": np.square,
    "√{0} stands where {0} belongs": np.sqrt,
    "1/{0}² stands where {0} belongs: {0} is a precision, not a standard deviation": lambda v: (
        v**-2
    ),
    "2{0} stands where {0} belongs": lambda v: 2 * v,
    "{0}/2 stands where {0} belongs": lambda v: v / 2,
    "{0} has the wrong sign": np.negative,
}


def known_slip(seen: Observations, textbook: Textbook) -> tuple[str, str] | None:
    """Return the quantity where a slip from the table was made, and its words."""
    chain = as_formulas(textbook.rules)
    reach = {seen.name} | rests_on(seen.name, chain)
    for slip in sorted(textbook.slips, key=lambda slip: slip.quantity != seen.name):
        slipped = chain | as_formulas({slip.quantity: slip.rule})
        if slip.quantity in reach and seen.reproduced_by(partial(_replay, seen.name, slipped)):
            return slip.quantity, slip.words
    return None


def misread_precision(seen: Observations, textbook: Textbook) -> tuple[str, str] | None:
    """Return where and how a precision was misread, in one link of the chain or in all."""
    for where, words, chain in _misread_chains(seen.name, as_formulas(textbook.rules)):
        if seen.reproduced_by(partial(_replay, seen.name, chain)):
            return where, words
    return None


def _misread_chains(
    name: str, chain: Mapping[str, Formula]
) -> Iterator[tuple[str, str, dict[str, Formula]]]:
    links = [link for link in chain if link == name or link in rests_on(name, chain)]
    for symbol in dict.fromkeys(PRECISIONS.values()):
        inputs = {one for one, its_symbol in PRECISIONS.items() if its_symbol == symbol}
        users = [link for link in links if inputs & set(chain[link].parameters)]
        for changed in [*([link] for link in users), *([users] if len(users) > 1 else [])]:
            for words, change in MISREADINGS.items():
                misread = {
                    link: replace(
                        chain[link], function=partial(_misread, chain[link], inputs, change)
                    )
                    for link in changed
                }
                yield (
                    changed[0] if len(changed) == 1 else name,
                    words.format(symbol),
                    {**chain, **misread},
                )


def _misread(
    formula: Formula, inputs: set[str], change: Callable[[Any], Any], /, **given: Any
) -> Any:
    for name in inputs & given.keys():
        value = given[name]
        given[name] = np.diag(change(np.diag(value))) if np.ndim(value) == 2 else change(value)
    return formula.function(**given)


def _replay(name: str, chain: Mapping[str, Formula], case: Case) -> Any:
    return Answers(case, chain)[name].raw
