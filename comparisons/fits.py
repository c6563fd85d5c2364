"""Naming a mistake by how the user's numbers relate to the right ones."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from bayescheck.analytic.slips.textbook import LOG_2PI, Rule
from bayescheck.comparisons.case import Case
from bayescheck.comparisons.observations import Observations, with_right_inputs
from bayescheck.problems.arrays import Array

SYMBOLS = {"alpha": "α", "beta": "β"}
POWERS = {1.0: "{}", -1.0: "1/{}", 2.0: "{}²", -2.0: "1/{}²", 0.5: "√{}", -0.5: "1/√{}"}
TRANSFORMS: dict[str, Callable[[Array], Any]] = {
    "the inverse of the right matrix": np.linalg.inv,
    "the reciprocal of the right value": np.reciprocal,
    "the square root of the right value, as a standard deviation is of a variance": np.sqrt,
    "the square of the right value": np.square,
    "the exponential of the right value, where its log is wanted": np.exp,
    "the log of the right value": np.log,
    "the right value without its sign": np.abs,
    "the transpose of the right matrix": np.transpose,
    "the right value in reverse order": np.flip,
    "only the diagonal of the right matrix": np.diagonal,
    "the right matrix with its off-diagonal entries set to zero": lambda m: np.diag(np.diagonal(m)),
    "the Cholesky factor of the right matrix, a square root of it": np.linalg.cholesky,
    "the sum of the right values": np.sum,
    "the mean of the right values": np.mean,
}
type PerCase = Callable[[Case], Any]


def simple_fit(seen: Observations) -> str | None:
    """Return words for a transform of the right value, or for another quantity in its place."""
    for words, transform in TRANSFORMS.items():
        if seen.reproduced_by(lambda case, f=transform: f(case[seen.name])):  # type: ignore[misc]
            return f"this is {words}"
    for name, quantity in seen.cases[0].model.quantities.items():
        if name != seen.name and seen.reproduced_by(lambda case, n=name: case[n]):  # type: ignore[misc]
            return f"this is {name}, {quantity.meaning}"
    factor = _coefficient(seen, lambda case: 0.0, lambda case: case[seen.name])
    if factor == "-1":
        return "it has the wrong sign"
    return factor and f"it is the right value times {factor}"


def term_fit(seen: Observations, terms: Rule | None) -> str | None:
    """Return words for one term that is missing, scaled or extra, or for several scaled."""

    def right(case: Case) -> Array:
        return case[seen.name]

    def term(label: str, case: Case) -> Any:
        assert terms
        return with_right_inputs(terms, case)[label]

    labels = list(with_right_inputs(terms, seen.cases[0])) if terms else []
    for label in labels:
        one = partial(term, label)
        if factor := _coefficient(seen, lambda case, f=one: right(case) - f(case), one):  # type: ignore[misc]
            return _term_words(label, factor)
    for where, pattern in {"every entry": np.ones_like, "the diagonal": _identity_like}.items():
        if extra := _coefficient(seen, right, lambda case, f=pattern: f(right(case))):  # type: ignore[misc]
            growth = ", which grows with the problem" if {"N", "M"} & set(extra) else ""
            return f"{extra} is added{f' to {where}' * bool(seen.values[0].ndim)}{growth}"
    return _several_terms(seen, {label: partial(term, label) for label in labels})


def inverted(seen: Observations, name: str) -> Observations | None:
    """Return the inverses of the observed matrices, as observations of `name`."""
    try:
        return replace(seen, name=name, values=[np.linalg.inv(value) for value in seen.values])
    except np.linalg.LinAlgError:
        return None


def _coefficient(seen: Observations, base: PerCase, term: PerCase) -> str | None:
    """Return c, a constant times powers of the hyperparameters, if value = base + c·term."""
    if sum(value.size for value in seen.values) < 3:
        return None  # With so few numbers some c would always fit.
    bases, terms = [base(case) for case in seen.cases], [term(case) for case in seen.cases]
    if any(np.shape(one) != value.shape for one, value in zip(terms, seen.values, strict=True)):
        return None
    triples = list(zip(seen.values, bases, terms, strict=True))
    with np.errstate(all="ignore"):
        ratios = np.array([np.sum((value - b) * t) / np.sum(t * t) for value, b, t in triples])

    def fits(scaled: Array) -> bool:
        pairs = zip(scaled, triples, strict=True)
        return all(seen.same(b + c * t, value) for c, (value, b, t) in pairs)

    if not np.isfinite(ratios).all() or not fits(ratios):
        return None
    if fits(0 * ratios):
        return "0"
    for words, monomial in _monomials(seen.cases):
        constant = float(np.median(ratios / monomial))
        if fits(constant * monomial):
            number = _number(constant, seen.tolerance)
            return (
                {"1": words, "-1": f"-{words}"}.get(number, f"{number} × {words}")
                if words
                else number
            )
    return None


def _monomials(cases: Sequence[Case]) -> Iterator[tuple[str, Array]]:
    """Yield 1, then powers of one varying scalar, then products of two."""
    yield "", np.ones(len(cases))
    known = [case.inputs | case.problem.sizes() for case in cases]
    scalars = {
        SYMBOLS.get(name, name): np.array([one[name] for one in known], dtype=float)
        for name in known[0]
        if name != "degree"
        and all(np.ndim(one.get(name, ())) == 0 and one[name] > 0 for one in known)
    }
    varying = {name: values for name, values in scalars.items() if len(set(values)) > 2}
    powers = [
        [(w.format(n), values**p) for p, w in POWERS.items()] for n, values in varying.items()
    ]
    yield from itertools.chain(*powers)
    for left, right in itertools.combinations(powers, 2):
        for (one, first), (other, second) in itertools.product(left, right):
            yield f"{one} × {other}".replace(" × 1/", "/"), first * second


def _several_terms(seen: Observations, terms: dict[str, PerCase]) -> str | None:
    """Fit a constant to each term at once, with offsets in 1, N and M for a single number."""
    columns = dict(terms)
    first = seen.cases[0]
    if not first[seen.name].ndim:
        # A term that is already a multiple of N leaves no room for another.
        axes = [axis for axis in ("N", "M") if axis in first.problem.sizes()]
        for axis in [a for a in axes if not any(f"({a}/2) ln 2π" in label for label in terms)]:
            columns[f"+{axis}"] = partial(lambda axis, case: case.problem.sizes()[axis], axis)
        columns["+1"] = lambda case: 1.0
    pairs = list(zip(seen.cases, seen.values, strict=True))
    if not columns or any(value.shape != case[seen.name].shape for case, value in pairs):
        return None
    design = np.vstack(
        [np.column_stack([np.ravel(f(c)) for f in columns.values()]) for c in seen.cases]
    )
    gaps = np.concatenate([np.ravel(value - case[seen.name]) for case, value in pairs])
    if len(gaps) < len(columns) + 4 or not np.isfinite(gaps).all():
        return None
    changes = dict(zip(columns, np.linalg.lstsq(design, gaps)[0], strict=True))
    changes = {label: change for label, change in changes.items() if abs(change) > 1e-5}
    if not changes or not seen.reproduced_by(
        lambda case: case[seen.name] + sum(c * columns[label](case) for label, c in changes.items())
    ):
        return None
    return "; ".join(
        _term_words(label, _number(1 + change, seen.tolerance))
        if label in terms
        else f"{_number(change, seen.tolerance)}{f' × {label[1:]}' * (label != '+1')} is added"
        for label, change in changes.items()
    )


def _term_words(label: str, factor: str) -> str:
    ending = {"0": "is missing", "-1": "has the wrong sign"}.get(
        factor, f"is multiplied by {factor}"
    )
    return f"the term {label} {ending}"


def _identity_like(matrix: Array) -> Array:
    return np.eye(*matrix.shape) if matrix.ndim == 2 else np.zeros_like(matrix)


def _number(value: float, tolerance: float) -> str:
    """Return a constant as people would write it."""
    for name, unit in (("", 1.0), ("ln 2π", LOG_2PI), ("π", np.pi), ("ln 2", np.log(2))):
        fraction = Fraction(value / unit).limit_denominator(8)
        if abs(fraction * unit - value) <= min(tolerance, 1e-7) * abs(value) + 1e-11:
            if not name:
                return str(fraction)
            return {1: name, -1: f"-{name}"}.get(fraction, f"({fraction}) {name}")  # type: ignore[call-overload,no-any-return]
    return f"{value:.8g}" if abs(value - 1) < 1e-2 else f"{value:.4g}"
