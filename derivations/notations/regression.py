"""The symbols that every model with inputs, targets and weights shares."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bayescheck.derivations.algebra import Identity, Point, matrix
from bayescheck.derivations.distributions import normal
from bayescheck.derivations.meanings import DATA, FIXED, Meaning, Variable, free
from bayescheck.problems.arrays import Array
from bayescheck.problems.probes import Numbers
from bayescheck.problems.problem import as_columns

# The ways to mark the point at which a prediction is made.
NEW = ("_*", "_new", "_N+1", "\u0302", "\u0303", "_test")


def new(letter: str) -> str:
    return " ".join(letter + mark for mark in NEW)


@dataclass(eq=False)
class Solved:
    """A problem, with what its symbols stand for. Each is worked out when it is first needed."""

    problem: Any

    @property
    def rows(self) -> int:
        return len(self.problem.t)

    @cached_property
    def features(self) -> Array:
        """φ at the data's inputs, then at the query points."""
        return np.vstack([self.problem.Phi, self.problem.Phi_new])

    @cached_property
    def inputs(self) -> Array:
        """What x stands for in algebra, at the same points."""
        problem = self.problem
        seen = problem.basis.inputs(problem.x, problem.x_new)
        return np.vstack(
            [as_columns(seen.get(name, getattr(problem, name))) for name in ("x", "x_new")]
        )

    @property
    def data(self) -> Point:
        return Point(np.arange(self.rows), self.inputs)

    @property
    def queries(self) -> Point:
        return Point(self.rows + np.arange(len(self.problem.x_new)), self.inputs)

    def phi(self, x: Point) -> Array:
        return self.features[x.rows][..., None]


def near(centre: Callable[[Any], Array]) -> Callable[[Any, Numbers, int], Array]:
    """Draw a vector near the posterior's mean, where no density underflows."""

    def draw(state: Any, numbers: Numbers, count: int) -> Array:
        mean = centre(state)
        values = numbers.values(count, len(mean), centre=0.1)
        return np.asarray(values if numbers.by_hand else mean + values / 2)[..., None]

    return draw


def _some(points: Point, count: int) -> Point:
    return Point(np.resize(points.rows, count), points.table)


TARGET = Variable("t*", lambda s, numbers, count: numbers.values(count, 1, 1))
INPUT_VARIABLES = (
    Variable("x", lambda s, _, count: _some(s.queries, count), every=lambda s: s.queries),
    Variable("x'", lambda s, _, count: _some(s.data, count), every=lambda s: s.data),
)


def other_targets(problem: Any, numbers: Numbers) -> Any:
    return replace(problem, t=problem.t + np.abs(numbers.values(len(problem.t))) + 1)


def axes(problem: Any) -> dict[str, int]:
    return {"N": len(problem.t), "M": problem.Phi.shape[1]}


def isotropic(x: Array, mean: Any, precision: Any) -> Array:
    return normal(x, matrix(mean), Identity(1 / matrix(precision)))


W = free("w", "the weights, a free variable", "w")
X = free(f"x {new('x')}", "a new input, a free variable", "x")
T = free(f"t {new('t')}", "a new target, a free variable", "t*")
TARGETS = Meaning("*t T t *t_N t_1:N", "the targets, N×1", lambda s: s.problem.t, role=DATA)
ROWS = Meaning("N", "the number of rows", lambda s: s.rows, role=FIXED)
DESIGN = Meaning(
    "Φ Φ(X)",
    "the design matrix, with one row φ(xₙ)ᵀ for each input",
    lambda s: s.problem.Phi,
    role=FIXED,
    chosen=True,
)
BASIS = Meaning(
    "φ() Φ() φ_* φ_N+1 φ_new",
    "the basis functions at an input, a column",
    Solved.phi,
    needs=("x",),
    role=FIXED,
    chosen=True,
)
WEIGHTS = Meaning(
    "M", "the number of weights", lambda s: s.problem.Phi.shape[1], role=FIXED, chosen=True
)

SUPERVISED = [
    T,
    TARGETS,
    ROWS,
    X,
    free("x_' z", "another input, a free variable", "x'", definable=True),
    Meaning("x_#", "an input of the data", lambda s: s.data, role="x"),
    Meaning("n", "the number of rows", lambda s: s.rows, role=FIXED, definable=True),
]
WEIGHTED = [
    W,
    *SUPERVISED,
    free("x", "the variable of any Gaussian, in a step that has no w", "w"),
    free("θ w\u0304", "the weights", "w", definable=True, guess=True),
    DESIGN,
    BASIS,
    Meaning(
        "φ_# Φ_#",
        "φ(xₙ), a row of Φ as a column",
        lambda s: s.problem.Phi[..., None],
        role=FIXED,
        chosen=True,
    ),
    Meaning(
        "φ_# Φ_#", "a column of Φ", lambda s: s.problem.Phi.T[..., None], role=FIXED, chosen=True
    ),
    Meaning("φ", "φ(x)", Solved.phi, needs=("x",), role=FIXED, definable=True, guess=True),
    Meaning("D d", "the number of weights", WEIGHTS.value, role=FIXED, definable=True, guess=True),
]


def inputs_as(words: str, value: Callable[[Any], Array]) -> Meaning:
    return Meaning("X", words, value, role=FIXED, chosen=True)


RAW_INPUTS = inputs_as("the inputs of the data, one to a row", lambda s: s.inputs[: s.rows])
DESIGN_AS_X = inputs_as("the design matrix Φ", DESIGN.value)

# Most books other than PRML call the targets y.
Y_AS_TARGETS = [
    Meaning(
        "y *y Y", "the targets", TARGETS.value, role=DATA, definable=True, guess=True, rival=True
    ),
    free(
        f"y {new('y')}".replace(" y\u0302", ""),
        "a new target",
        "t*",
        definable=True,
        guess=True,
        rival=True,
    ),
]
FITTED = [
    Meaning(
        "y() f()",
        "the function φ(x)ᵀw",
        lambda s, x, w: s.phi(x).mT @ w,
        needs=("x", "w"),
        definable=True,
    ),
    Meaning(
        "*y y *f",
        "the function's values Φw",
        lambda s, w: s.problem.Phi @ w,
        needs=("w",),
        definable=True,
        guess=True,
    ),
]
