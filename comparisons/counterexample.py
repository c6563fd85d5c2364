"""The smallest problem on which a formula is wrong, and the special cases in which it is right."""

import itertools
from typing import Any

import numpy as np

from bayescheck.comparisons.case import Case, varied_probes
from bayescheck.comparisons.claims import Answers, Formula
from bayescheck.comparisons.distance import right_on_probe
from bayescheck.comparisons.model import Model

MOST_NUMBERS = 60  # in a counterexample that anyone would paste
CLEAR = 1e-3  # An error this large shows in the digits that are printed.
# A special case that follows from a wider one is not worth saying.
IMPLIED = {
    "when α = β = 1": ("when α = 1", "when β = 1", "when α = β", "when all αᵢ are equal"),
    "when α = 1": ("when all αᵢ are equal",),
    "when α = β": ("when all αᵢ are equal",),
    "when N = M": ("if N ≥ M", "if N < M"),
    "with one weight": ("if N ≥ M",),
    "at degree 0, with one weight": ("if N ≥ M",),
    "with one row": ("if N < M",),
    "when a = b = 1": ("when a = b",),
    "when all αₖ = 1": ("when all αₖ are equal",),
}


def where_it_holds(model: Model, formula: Formula, asked: frozenset[str]) -> str:
    """Return a sentence on the special cases in which a wrong formula is right, or nothing."""
    holding = [
        phrase
        for phrase in model.probes.special
        if all(_right(formula, Case(model, p)) for p in model.probes.where(phrase, asked))
    ]
    if {"if N ≥ M", "if N < M"} <= set(holding) or len(holding) == len(model.probes.special):
        return "It is right on most small problems, but not at every size or scale."
    wide = [phrase for phrase in holding if not set(IMPLIED.get(phrase, ())) & set(holding)]
    return f"It is right only {', or '.join(wide)}." if wide else ""


def counterexample(model: Model, formula: Formula, asked: frozenset[str]) -> str:
    """Return the smallest failing problem as Python, in round numbers if any such one fails."""
    round_cases = (Case(model, problem) for problem in model.probes.by_hand(asked))
    failing = (
        case
        for case in itertools.chain(round_cases, varied_probes(model, asked))
        if not _right(formula, case) and _fair(formula, case, asked)
    )
    first = next(failing, None)
    if first is None:
        return ""
    size = first.problem.sizes()
    rivals = itertools.takewhile(lambda case: case.problem.sizes() == size, failing)
    return _as_code(formula, min([first, *rivals], key=lambda case: _effort(formula, case)))


def _right(formula: Formula, case: Case) -> bool:
    name = formula.quantity
    return right_on_probe(case, name, Answers(case, {name: formula})[name])


def _fair(formula: Formula, case: Case, asked: frozenset[str]) -> bool:
    """Round numbers can be degenerate, as 0/0 is; and `squeeze` may trip on an axis of length 1."""
    name = formula.quantity
    right = case[name]
    if np.isnan(right).any() or not (
        case.model.quantities[name].may_be_infinite or np.isfinite(right).all()
    ):
        return False
    if not Answers(case, {name: formula})[name].fault:
        return True
    usual = varied_probes(case.model, asked)
    return any(Answers(one, {name: formula})[name].fault for one in usual)


def _effort(formula: Formula, case: Case) -> float:
    """Prefer answers with few decimals, small inputs, and no zeros, which hide what went wrong."""
    inputs = np.concatenate([[1.0], *(np.ravel(v) for v in _arguments(formula, case).values())])
    right = np.nan_to_num(case[formula.quantity], posinf=0.0)
    awkward = np.mean(np.abs(right * 100 - np.round(right * 100)) > 1e-9)
    return float(
        np.abs(inputs).mean() + 3 * awkward + 3 * np.mean(inputs == 0) + 9 * (not right.any())
    )


def _arguments(formula: Formula, case: Case) -> dict[str, Any]:
    if "problem" not in formula.parameters:
        return {name: case.given(name) for name in formula.parameters}
    hidden = {"x", "x_new", "N", "M", "degree"} | (
        {"A", "m0", "S0"} if "alpha" in case.inputs else set()
    )
    if not case.model.quantities[formula.quantity].per_query:
        hidden |= {"Phi_new", "K_new", "k_new"}
    return {k: v for k, v in case.inputs.items() if k not in hidden or k in formula.parameters}


def _as_code(formula: Formula, case: Case) -> str:
    name, arguments = formula.quantity, _arguments(formula, case)
    answer = Answers(case, {name: formula})[name]
    if sum(np.size(value) for value in arguments.values()) > MOST_NUMBERS:
        sizes = ", ".join(f"{axis} = {length}" for axis, length in case.problem.sizes().items())
        return (
            f"# No problem small enough to work by hand shows it. The first that does has {sizes}."
        )
    # A quantity that is an argument must not take the name of the user's own function for it.
    variables = {k: f"right_{k}" if k in case.model.quantities else k for k in arguments}
    lines = [f"{variables[k]} = {_literal(value, 17)}" for k, value in arguments.items()]
    if any("np." in line for line in lines):
        lines.insert(0, "import numpy as np")
    if "problem" not in formula.parameters:
        lines.append(f"{name}({', '.join(f'{k}={v}' for k, v in variables.items())})")
    right = case[name]
    close = not answer.fault and np.allclose(answer.value, right, rtol=CLEAR, atol=CLEAR)
    digits = 10 if close else 4
    yours = answer.fault if answer.raw is None else _listed(answer.raw, digits)
    return "\n".join([*lines, f"# yours: {yours}", f"# right: {_listed(right, digits)}"])


def _literal(value: Any, digits: int) -> str:
    if isinstance(value, int):
        return str(value)
    numbers = str(
        np.vectorize(lambda v: float(f"{v:.{digits - 3}g}"), otypes=[float])(value).tolist()
    )
    return f"np.array({numbers})" if np.ndim(value) else numbers


def _listed(value: Any, digits: int) -> str:
    if np.ndim(value):
        return f"[{', '.join(_listed(entry, digits) for entry in value)}]"
    return f"{value + 0.0:.{digits}g}"
