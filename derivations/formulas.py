"""Turns the results that a text arrives at into formulas for the witnesses."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bayescheck.comparisons.claims import Formula, TooLarge
from bayescheck.derivations import faults
from bayescheck.derivations.algebra import Point, Value, array, matrix
from bayescheck.derivations.evaluation import evaluate
from bayescheck.derivations.faults import Fault, Misfit, PastLimit
from bayescheck.derivations.meanings import Meaning, Notation
from bayescheck.derivations.results import Results, is_closed_form
from bayescheck.derivations.scopes import Budget, Scope, World
from bayescheck.derivations.tree import Definition, Known, apply
from bayescheck.problems.arrays import Array

DATA_OPERATIONS = 2_000_000

LARGEST_PROBE = 50  # rows


def formulas(results: Results, quantities: Iterable[str], probe: Any) -> list[Formula]:
    """Return the results that are among the model's quantities, and have a value on `probe`."""
    definitions = {
        meaning: one.definition
        for meaning, one in results.derived.items()
        if is_closed_form(one.definition.uses, results.notation)
    }
    wanted, sent = set(quantities), list[Meaning]()
    for meaning in definitions:
        if meaning.quantity in wanted and _has_value(results, meaning, definitions, probe):
            sent.append(meaning)
    sent = list({meaning.quantity: meaning for meaning in sent}.values())
    return [_formula(results, meaning, sent, definitions) for meaning in sent]


def _has_value(
    results: Results, meaning: Meaning, definitions: Mapping[Meaning, Definition], probe: Any
) -> bool:
    # S = A⁻¹ says nothing of S while A is only supplied.
    if (
        meaning.inverse in results.rests_on(definitions[meaning].uses)
        and meaning.inverse not in definitions
    ):
        return False
    if any(
        other.inverse is meaning and other not in definitions
        for other in results.rests_on(definitions[meaning].uses)
    ):
        return False
    body = definitions[meaning].body
    if isinstance(body, Known) and body.meaning not in definitions:  # such as m = w_MAP
        return body.meaning.kind != "result"
    try:
        _value(results.notation, meaning, definitions, {}, problem=probe)
    except Misfit:
        return True
    except (Fault, TooLarge):
        return False
    return True


def _formula(
    results: Results,
    meaning: Meaning,
    sent: list[Meaning],
    definitions: Mapping[Meaning, Definition],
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
    asks = sorted({other.asks for other in results.rests_on(uses)} - {""})
    function = partial(_value, results.notation, meaning, definitions, passed)
    parameters = ("problem", *sorted(passed), *asks)
    return Formula(meaning.quantity, function, parameters, results.derived[meaning].location)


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
