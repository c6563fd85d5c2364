"""How far a claimed value is from a witness's, and how far round-off could have taken it."""

from dataclasses import dataclass

import numpy as np

from bayescheck.comparisons.case import Case
from bayescheck.comparisons.claims import EPSILON, Answer
from bayescheck.problems.arrays import Array

ON_DATA = 1e-3  # No error beyond this, in standard deviations, is passed as round-off.
UNITS = {"mean": "sd", "log": "nats"}


@dataclass(frozen=True)
class Distance:
    error: float  # the largest, in the quantity's unit
    tolerance: float
    agrees: bool


def unit_name(case: Case, name: str) -> str:
    return UNITS.get(case.model.quantities[name].kind, "relative")


def magnitude(case: Case, name: str) -> float:
    """Return the size of a quantity in its own unit, which its round-off is in proportion to."""
    scaled = np.abs(_comparable(case, name, case[name])) / case.unit(name)
    return float(np.nanmax(scaled, initial=1.0))


def round_off(case: Case, name: str, epsilon: float = EPSILON) -> float:
    """Return the error that a sound route may make on this problem, in the quantity's unit."""
    return 10 * epsilon * case.condition * magnitude(case, name)


def probe_tolerance(case: Case, name: str, answer: Answer) -> float:
    # Woodbury's form subtracts nearly equal matrices, and so meets the condition number twice.
    relative = max(answer.tolerance, min(EPSILON * case.condition**2, 1e-7))
    return max(relative * magnitude(case, name), round_off(case, name, answer.epsilon))


def right_on_probe(case: Case, name: str, answer: Answer) -> bool:
    """Say whether an answer on a small problem matches the closed form."""
    if answer.fault:
        return False
    return distance(case, name, answer, case[name], probe_tolerance(case, name, answer)).agrees


def distance(
    case: Case,
    name: str,
    answer: Answer,
    truth: Array,
    tolerance: float,
    noise: float = 0.0,
    whitening: Array | None = None,
) -> Distance:
    """Compare entry by entry, then along the rows of `whitening`, where small eigenvalues show.

    `tolerance` and `noise`, the witness's own, are in the quantity's unit.
    """
    unit, truth = case.unit(name), _comparable(case, name, truth)
    with np.errstate(all="ignore"):
        gap = np.nan_to_num(_comparable(case, name, answer.value) - truth, nan=1e300)
        floor = excusable(case, name, answer, truth) + 10 * noise * unit
        allowed = np.maximum(tolerance * unit, floor)
        error = float(np.max(np.abs(gap) / unit, initial=0.0))
        agrees = bool(np.all(np.abs(gap) <= allowed))
        if agrees and whitening is not None:
            along, blur = _along_axes(
                case.model.quantities[name].kind, whitening, truth, gap, floor
            )
            if np.any(along > np.maximum(tolerance, blur)):
                error, agrees = float(along.max()), False
    return Distance(min(error, 1e300), float(np.max(allowed / unit, initial=tolerance)), agrees)


def excusable(case: Case, name: str, answer: Answer, truth: Array) -> Array:
    """Return the error in each entry that rounding, by hand or by machine, accounts for."""
    unit = case.unit(name)
    stored = 8 * answer.epsilon * np.abs(truth)
    computed = min(round_off(case, name, answer.epsilon), ON_DATA) * unit
    return np.asarray(stored + computed + answer.rtol * np.maximum(np.abs(truth), unit))


def shape_fault(case: Case, name: str, answer: Answer) -> str:
    """Return why a wrong answer could not be such a quantity at all, or nothing."""
    kind = case.model.quantities[name].kind
    if kind == "variance" and np.any(answer.value < 0):
        return "returns a negative variance"
    if kind not in ("covariance", "precision") or not answer.value.size:
        return ""
    scaled = answer.value / case.unit(name)
    slack = 1e4 * (answer.epsilon + answer.rtol) * np.abs(scaled).max()
    if np.abs(scaled - scaled.T).max() > slack:
        return "returns a matrix that is not symmetric"
    if np.linalg.eigvalsh(scaled)[0] < -slack:
        return "returns a matrix that is not positive semidefinite"
    return ""


def _comparable(case: Case, name: str, value: Array) -> Array:
    if not case.model.quantities[name].may_be_infinite:
        return value
    with np.errstate(divide="ignore"):
        return np.where(value == -np.inf, np.nan, 1 / value)


def _along_axes(
    kind: str, whitening: Array, truth: Array, gap: Array, floor: Array
) -> tuple[Array, Array]:
    """Return the gap along the axes, and how much of it the entries' own `floor` could cause."""
    if kind == "mean":
        return np.abs(whitening @ gap), np.abs(whitening) @ floor
    rows = np.linalg.inv(whitening).T if kind == "precision" else whitening
    blur = np.abs(rows) @ floor @ np.abs(rows).T
    scale = np.sqrt(np.maximum(np.diag(rows @ truth @ rows.T), np.diag(blur)))
    unit = np.outer(scale, scale)
    return np.abs(rows @ gap @ rows.T) / unit, blur / unit
