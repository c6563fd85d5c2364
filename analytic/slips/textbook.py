"""A model's results as a chain of plain formulas, like a user's, and the slips that people make.

A slip takes one link's place, and the chain carries it on to every later result. These formulas
only ever explain a failure on small problems; no verdict rests on them.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

type Rule = Callable[..., Any]  # takes inputs and other quantities by name

LOG_2PI = float(np.log(2 * np.pi))


@dataclass(frozen=True)
class Slip:
    quantity: str
    words: str
    rule: Rule


@dataclass(frozen=True)
class Textbook:
    rules: Mapping[str, Rule]
    slips: Sequence[Slip]
    # For a quantity that is a sum: a rule that returns each term by its name.
    terms: Mapping[str, Rule] = field(default_factory=dict)


def listed(table: dict[str, dict[str, Rule]]) -> list[Slip]:
    """Return the slips in a table by quantity, then by their words."""
    return [Slip(name, words, rule) for name, of in table.items() for words, rule in of.items()]


def summed(terms: Rule) -> Rule:
    """Return the rule that adds up named terms."""
    return functools.wraps(terms)(lambda **given: sum(terms(**given).values()))


def inverse(matrix: Any) -> Any:
    """A slip may have made a number of a matrix."""
    return np.linalg.inv(matrix) if np.ndim(matrix) == 2 else 1 / matrix


def along(design: Any, cov: Any) -> Any:
    """Return φᵀSφ for each row φ."""
    return np.sum(np.dot(design, cov) * design, axis=1)


def log_det(matrix: Any) -> Any:
    return np.linalg.slogdet(np.atleast_2d(matrix))[1]


# The ways of getting a covariance wrongly from the right precision.
INVERSION_SLIPS: dict[str, Rule] = {
    "the precision is used where its inverse is needed": (
        lambda posterior_precision: posterior_precision
    ),
    "the precision is inverted entry by entry: 1/P, not inv(P)": (
        lambda posterior_precision: 1 / posterior_precision
    ),
    "only the diagonal of the precision is inverted, which ignores the correlations": (
        lambda posterior_precision: np.diag(1 / np.diag(posterior_precision))
    ),
    "the Cholesky factors are in the wrong order: with P = LLᵀ, P⁻¹ is L⁻ᵀL⁻¹, not L⁻¹L⁻ᵀ": (
        lambda posterior_precision: inverse((L := np.linalg.cholesky(posterior_precision)).T @ L)
    ),
}
