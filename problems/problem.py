"""What every model's problem provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bayescheck.problems import arrays, limits
from bayescheck.problems.arrays import Array
from bayescheck.problems.bases import Basis
from bayescheck.problems.errors import InputError

# Values of a model's named variables. Leading axes, if any, count draws.
type Nodes = Mapping[str, Array]

DEFAULT_QUERIES = 41


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Problem(ABC):
    """The frozen inputs of one model: data and hyperparameters, with nothing left to learn."""

    model: str
    notes: tuple[str, ...] = ()  # choices that were made for the user, in sentences
    converged: bool = True  # False if learning the hyperparameters stopped short
    x_names: tuple[str, ...] = ()
    t_name: str = "t"

    @abstractmethod
    def inputs(self) -> dict[str, Any]:
        """Return what a formula may ask for, by parameter name."""

    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """Return the length of each named axis, such as N rows, M weights and K queries."""

    @abstractmethod
    def facts(self) -> dict[str, str]:
        """Return a short description for people."""

    @abstractmethod
    def simulate(self, rng: np.random.Generator) -> tuple[Nodes, Self]:
        """Draw the unknowns from the prior, then data from them, without PyMC."""

    @abstractmethod
    def log_likelihood(self, nodes: Nodes) -> Array:
        """Return ln p(data | unknowns) for each draw, up to a constant."""

    def at_queries(self, index: NDArray[np.intp]) -> Self:
        """Return the same problem with only these of its query points."""
        return self

    def __repr__(self) -> str:
        facts = "; ".join(f"{name} {value}" for name, value in self.facts().items())
        return f"<{self.model} problem: {facts}>"


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Supervised(Problem):
    """Targets `t` (N,) at inputs `x`, and query points `x_new`. One input is a plain vector."""

    x: Array
    t: Array
    x_new: Array

    def inputs(self) -> dict[str, Any]:
        return {"t": self.t, "x": self.x, "x_new": self.x_new, "N": len(self.t)}

    def sizes(self) -> dict[str, int]:
        return {"N": len(self.t), "K": len(self.x_new)}

    def at_queries(self, index: NDArray[np.intp]) -> Self:
        return replace(self, x_new=self.x_new[index])


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Weighted(Supervised):
    """A model whose inputs act through Φw, where `Phi` (N, M) is `basis(x)`."""

    basis: Basis
    Phi: Array

    @property
    def Phi_new(self) -> Array:
        """The design at the query points, (K, M)."""
        return self.basis(as_columns(self.x_new))

    def inputs(self) -> dict[str, Any]:
        seen = self.basis.inputs(self.x, self.x_new)
        return super().inputs() | {"Phi": self.Phi, "Phi_new": self.Phi_new} | seen

    def sizes(self) -> dict[str, int]:
        return super().sizes() | {"M": self.Phi.shape[1]}

    def facts(self) -> dict[str, str]:
        rows, weights = self.Phi.shape
        return {"rows": f"{rows:,}", "weights": f"{weights:,}", "basis": str(self.basis)}


def as_columns(x: Array) -> Array:
    """Return inputs with shape (N, D)."""
    return x if x.ndim == 2 else x[:, None]


def as_given(x: Array) -> Array:
    """Return inputs (N, D) as formulas see them: a plain vector if there is one input."""
    return x[:, 0] if x.shape[1] == 1 else x


def spread(count: int, most: int) -> NDArray[np.intp]:
    """Return up to `most` indices, evenly spread over `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def query_points(x: Array, x_new: Any) -> Array:
    """Return the user's query points (K, D), else a grid over one input or some rows of several."""
    rows, inputs = x.shape
    if x_new is None:
        if inputs > 1:
            return x[spread(rows, DEFAULT_QUERIES)] if rows else np.ones((1, inputs))
        low, high = (x.min(), x.max()) if rows else (0.0, 1.0)
        return np.linspace(low, high, DEFAULT_QUERIES if high > low else 1)[:, None]
    points = arrays.table("x_new", x_new)
    if np.ndim(x_new) == 1 and inputs > 1 and len(points) == inputs:
        points = points.T
    if points.shape[1] != inputs or not len(points):
        raise InputError(
            f"The query points have shape {points.shape} and x has {inputs} column(s). "
            "Give at least one point, with a value for each input."
        )
    limits.within("query points", len(points), limits.QUERIES, "Ask for fewer at a time.")
    return points


def describe(value: float | Array) -> str:
    """Return a hyperparameter, or the range of an array of them, to four figures."""
    values = np.ravel(value)
    if not values.size:
        return "none"
    low, high = values.min(), values.max()
    return f"{low:.4g}" if low == high else f"{low:.4g} to {high:.4g}"
