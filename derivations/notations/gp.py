"""The notation of PRML 6.4.2."""

from functools import cached_property

import numpy as np

from bayescheck.analytic import gp
from bayescheck.derivations.algebra import Point, matrix
from bayescheck.derivations.distributions import normal
from bayescheck.derivations.meanings import Notation, Variable, density, free, given, result
from bayescheck.derivations.notations import regression as shared
from bayescheck.problems.arrays import Array
from bayescheck.problems.problem import as_columns


class Process(shared.Solved):
    @cached_property
    def inputs(self) -> Array:
        return np.vstack([as_columns(self.problem.x), as_columns(self.problem.x_new)])

    @cached_property
    def conditioned(self) -> gp.Conditioned:
        return gp.solve(self.problem)

    @cached_property
    def with_data(self) -> Array:
        """The kernel between every input and the data's."""
        return np.vstack([self.problem.K, self.problem.K_new])

    @cached_property
    def marginal_cov(self) -> Array:
        return np.asarray(self.with_data[: self.rows] + np.eye(self.rows) / self.problem.beta)

    def vector(self, x: Point) -> Array:
        return self.with_data[x.rows][..., None]

    def own(self, x: Point) -> Array:
        values = self.problem.kernel.diagonal(self.inputs) / self.problem.alpha
        return np.asarray(values[x.rows][..., None, None])

    def kernel(self, x: Point, other: Point) -> Array:
        if np.array_equal(x.rows, other.rows):
            return self.own(x)
        (left, at_left), (right, at_right) = (
            np.unique(p.rows, return_inverse=True) for p in (x, other)
        )
        gram = self.problem.covariance(self.inputs[left], self.inputs[right])
        return np.asarray(
            gram[at_left.reshape(x.rows.shape), at_right.reshape(other.rows.shape)][..., None, None]
        )

    def new_mean(self, x: Point) -> Array:
        return gp.predictive_mean(self.conditioned, self.with_data)[x.rows][..., None, None]

    def new_variance(self, x: Point) -> Array:
        own = self.own(Point(np.arange(len(self.inputs)), self.inputs))[:, 0, 0]
        variances = gp.predictive_variance(self.conditioned, self.with_data, own, self.problem.beta)
        return variances[x.rows][..., None, None]

    @property
    def evidence(self) -> float:
        return float(np.exp(gp.log_evidence(self.conditioned)))

    def predictive(self, t: Array, x: Point) -> Array:
        return normal(t, self.new_mean(x), self.new_variance(x))


GRAM = given(
    "K K_N K(X,X) k(X,X)",
    "the Gram matrix, without noise (6.54)",
    lambda s: s.with_data[: s.rows],
    chosen=True,
)
BETA = given("β", "the noise precision", lambda s: s.problem.beta, field="beta")
VALUES = free("y f", "the function's values at the data, a free variable", "y")
NEW_MEAN = result(
    "m() μ() μ_* m_*",
    "the predictive mean (6.66)",
    Process.new_mean,
    needs=("x",),
    quantity="predictive_mean",
)
NEW_VARIANCE = result(
    "σ^2() s^2() σ_*^2",
    "the predictive variance, noise included (6.67)",
    Process.new_variance,
    needs=("x",),
    quantity="predictive_var",
)
_AT_NEW = ("t*", "x")

GP = Notation(
    solve=Process,
    meanings=[
        *shared.SUPERVISED,
        shared.RAW_INPUTS,
        VALUES,
        GRAM,
        BETA,
        given(
            "σ σ_n σ_y",
            "the noise's standard deviation: σ² is 1/β",
            lambda s: s.problem.beta**-0.5,
            field="beta",
        ),
        given("k() K() κ()", "the kernel", Process.kernel, needs=("x", "x'"), chosen=True),
        given(
            "k k_* k()",
            "the kernel between the data and a new input, N×1",
            Process.vector,
            needs=("x",),
        ),
        given("k_**", "the kernel between a new input and itself", Process.own, needs=("x",)),
        result("c", "k(x, x) + 1/β", lambda s, x: s.own(x) + 1 / s.problem.beta, needs=("x",)),
        result("C C_N K_y", "the covariance of the targets (6.62)", lambda s: s.marginal_cov),
        result(
            "C()",
            "an entry of it",
            lambda s, x, z: s.kernel(x, z) + (x.rows == z.rows)[..., None, None] / s.problem.beta,
            needs=("x", "x'"),
        ),
        NEW_MEAN,
        NEW_VARIANCE,
    ],
    variables=(
        Variable("y", shared.near(lambda s: s.problem.t / 2)),
        shared.TARGET,
        *shared.INPUT_VARIABLES,
    ),
    shown=[GRAM, shared.RAW_INPUTS, shared.TARGETS, BETA, VALUES, shared.X, shared.T],
    axes=lambda problem: {"N": len(problem.t)},
    densities={
        "y|": [
            density(
                "p(*y)",
                "the prior (6.60)",
                lambda s, y: normal(y, 0 * y, GRAM.value(s)),
                needs=("y",),
            )
        ],
        "data|y": [
            density(
                "p(*t|*y)",
                "the likelihood (6.59)",
                lambda s, y: shared.isotropic(matrix(s.problem.t), y, s.problem.beta),
                needs=("y",),
            )
        ],
        "data|": [
            result("p(*t)", "the evidence (6.61)", lambda s: s.evidence, quantity="log_evidence")
        ],
        "t*|data": [
            density(
                "p(t|x,*t)",
                "the predictive distribution",
                Process.predictive,
                needs=_AT_NEW,
                parts=(NEW_MEAN, NEW_VARIANCE),
            )
        ],
        "data,t*|": [
            density(
                "p(*t,t)",
                "the joint density",
                lambda s, t, x: s.evidence * s.predictive(t, x),
                needs=_AT_NEW,
            )
        ],
    },
    other_data=shared.other_targets,
)
