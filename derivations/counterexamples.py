"""Both sides' values on a problem small enough to work by hand."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from bayescheck.derivations.algebra import array
from bayescheck.derivations.comparing import Comparison, Link, Stated, Trial, compare
from bayescheck.derivations.evaluation import evaluate
from bayescheck.derivations.faults import Fault
from bayescheck.derivations.meanings import DATA, Meaning
from bayescheck.derivations.tree import Known
from bayescheck.problems.arrays import Array


def counterexample(link: Link, small: Iterable[Trial], stated: Stated, seen: Comparison) -> str:
    """Describe the first of the small trials that shows the difference, or else what was `seen`."""
    for trial in small:
        with suppress(Fault):
            found = compare(link, trial, stated)
            is_finite = np.isfinite(found.left).all() and np.isfinite(found.right).all()
            if not found.holds and is_finite and found.constant_in == seen.constant_in:
                return _described(link, found)
    return _described(link, seen)


def _described(link: Link, found: Comparison) -> str:
    *indices, case = np.argwhere(found.differs)[0]
    notation = found.cases[0][0].notation
    shown = [m for m in notation.shown if m.kind != "free" or m.role in link.uses.variables]
    is_general = bool({"m0", "S0"} & found.cases[0][0].asked)
    shown = [
        m for m in shown if is_general or m.asks not in ("m0", "S0") or m in link.uses.meanings
    ]
    if not any(
        m.kind in ("result", "density") or m not in notation.shown for m in link.uses.meanings
    ):
        shown = [m for m in shown if m in link.uses.meanings]

    def sides(which: int) -> str:
        left, right = (_text(side[*indices, which]) for side in (found.left, found.right))
        return f"the left side is {left} and the right is {right}"

    def settings(meanings: list[Meaning], which: int) -> str:
        return ", ".join(
            filter(None, (_setting(meaning, *found.cases[which]) for meaning in meanings))
        )

    places = zip(link.indices, reversed(indices), strict=False)
    entry = "".join(f", at entry {position + 1} of {name}" for name, position in places)
    if not link.up_to:
        given = settings(shown, case)
        return f"With {given}{entry}, {sides(case)}." if given else f"Here {sides(case)}."
    moving = [
        m for m in notation.shown if m.role in found.constant_in.replace("the data", DATA).split()
    ]
    kind = "difference" if link.up_to == "term" else "ratio"
    cases = "; ".join(
        f"at {settings(moving, which)} {sides(which)}" for which in dict.fromkeys((0, case))
    )
    given = settings([m for m in shown if m not in moving], 0) or "any data"
    if not case:
        return f"With {given}{entry}: {cases}, which no positive factor makes equal."
    moved = found.constant_in.replace("t*", "t")
    return f"The {kind} of the sides changes with {moved}. With {given}{entry}: {cases}."


def _setting(meaning: Meaning, trial: Trial, point: int) -> str:
    try:
        value = array(evaluate(Known(meaning), trial.scope({})))
    except Fault:
        return ""
    name = meaning.key.replace("*", "data ")
    return f"{name.replace('()', '(x)')} = {_text(value[point] if value.ndim > 2 else value)}"


def _text(value: Array) -> str:
    if np.isnan(value).any():
        return "not a finite real number"
    rows = [", ".join(f"{entry + 0:.6g}" for entry in row) for row in value]
    if value.shape[1] == 1:
        return rows[0] if len(rows) == 1 else f"({', '.join(rows)})ᵀ"
    return f"[{', '.join(f'[{row}]' for row in rows)}]"
