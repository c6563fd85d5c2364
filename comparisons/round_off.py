"""Telling round-off on hard data from a mistake in the maths."""

import math
from typing import Any

import numpy as np

from bayescheck.comparisons import distance as measure
from bayescheck.comparisons.case import Case
from bayescheck.comparisons.claims import EPSILON, Answers, TooLarge
from bayescheck.comparisons.record import DATA, Check

DIGITS = 16
NOTABLE_LOSS = 7
BEYOND_PRECISION = (
    "The model's density is not precise enough here to check it: the problem is too "
    "ill-conditioned for double precision. Centre and scale the inputs."
)


def is_hard(case: Case, epsilon: float = EPSILON) -> bool:
    """Say whether a sound route could break down altogether on this problem."""
    return epsilon * case.condition > 1e-4


def described(case: Case) -> str:
    return (
        f"Round-off explains it: the condition number of this problem is about "
        f"{case.condition:.0e}. Solve by QR, or centre and scale the inputs."
    )


def explains(answers: Answers, name: str, error: float) -> bool:
    """Say whether round-off accounts for a formula's error on the user's data."""
    formula, answer = answers.formulas.get(name), answers[name]
    if formula and formula.fixed:
        return False
    if error <= measure.round_off(answers.case, name, answer.epsilon):
        return True
    # An unstable route shows itself: a change in the inputs' last bit moves its answer as far.
    shaken = Answers(_Shaken(answers.case, answer.epsilon), answers.formulas)[name]
    if shaken.fault:
        return True
    with np.errstate(invalid="ignore"):
        moved = np.abs(shaken.value - answer.value) / answers.case.unit(name)
    return bool(np.any(error <= 30 * moved))


def faulty(answers: Answers, name: str, problem: str) -> Check:
    """Return the check of an answer that is no value at all. Only the data can excuse one."""
    answer, formula = answers[name], answers.formulas[name]
    excuse = ""
    if problem == DATA and not formula.fixed:
        numerical = answer.fault == "returns NaN" or isinstance(
            answer.error, np.linalg.LinAlgError | ArithmeticError
        )
        if isinstance(answer.error, TooLarge | MemoryError):
            excuse = "The data are too large for it."
        elif numerical and is_hard(answers.case):
            excuse = described(answers.case)
        elif answer.fault == "returns infinity" or _overflowed(answers, name):
            excuse = "Something overflows. Work with logs throughout, as `slogdet` does."
    if excuse:
        return Check(name, problem, "exact", "inconclusive", detail=f"It {answer.fault}. {excuse}")
    return Check(name, problem, "exact", "fail", detail=answer.fault)


def digits_lost(answers: Answers, name: str) -> int:
    """Return how many of a double's digits an answer lacks, if that is notable, else 0."""
    case, answer = answers.case, answers[name]
    coarse = answer.rtol or answer.epsilon > EPSILON or case.model.approximate
    if coarse or answers.formulas[name].fixed:
        return 0
    error = measure.distance(case, name, answer, case[name], 0.0).error
    relative = max(error / measure.magnitude(case, name), EPSILON)
    lost = min(DIGITS, DIGITS + round(math.log10(relative)))
    return lost if lost >= NOTABLE_LOSS else 0


def _overflowed(answers: Answers, name: str) -> bool:
    """A determinant or a density that leaves the range of doubles spoils the log taken of it."""
    answer, case = answers[name], answers.case
    spoilt = answer.fault == "returns NaN" or "math domain" in answer.fault
    large = max(case.problem.sizes().values()) > 50
    is_log = case.model.quantities[name].kind == "log"
    return isinstance(answer.error, OverflowError) or (spoilt and large and is_log)


class _Shaken(Case):
    """The same problem with its real-valued inputs moved by a rounding error."""

    def __init__(self, case: Case, epsilon: float) -> None:
        vars(self).update(vars(case))
        self._epsilon = epsilon

    def given(self, name: str) -> Any:
        value = super().given(name)
        if not isinstance(value, np.ndarray | float):
            return value
        return value * (
            1 + 2 * self._epsilon * np.random.default_rng(0).normal(size=np.shape(value))
        )
