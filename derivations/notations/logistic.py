"""The notations of PRML 4.5 (`logistic`) and 7.2.3 (`rvm-classifier`)."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from bayescheck.analytic import logistic
from bayescheck.analytic.gaussian import Gaussian
from bayescheck.derivations.algebra import Point, make_room, matrix
from bayescheck.derivations.distributions import normal
from bayescheck.derivations.functions import sigmoid
from bayescheck.derivations.meanings import (
    Meaning,
    Notation,
    Optimum,
    Variable,
    density,
    given,
    result,
)
from bayescheck.derivations.notations import regression as shared
from bayescheck.problems.arrays import Array


class Laplace(shared.Solved):
    @cached_property
    def posterior(self) -> Gaussian:
        return logistic.solve(self.problem)

    def outputs(self, w: Array) -> Array:
        return sigmoid(self.problem.Phi @ w)

    def new_output(self, x: Point, w: Array) -> Array:
        return sigmoid(self.phi(x).mT @ w)

    def curvatures(self, w: Array) -> Array:
        make_room(self.rows**2)
        return np.asarray(self.outputs(w) * (1 - self.outputs(w)) * np.eye(self.rows))

    def prior(self, w: Array) -> Array:
        return normal(w, 0 * w, np.linalg.inv(self.problem.A))

    def likelihood(self, w: Array) -> Array:
        signs = 2 * matrix(self.problem.t) - 1
        return np.asarray(sigmoid(signs * (self.problem.Phi @ w)).prod(axis=-2, keepdims=True))

    @cached_property
    def evidence(self) -> float:
        problem = self.problem
        prior = logistic.weight_prior(problem)
        return float(np.exp(logistic.log_evidence(prior, self.posterior, problem.Phi, problem.t)))

    def approximation(self, w: Array) -> Array:
        return normal(w, matrix(self.posterior.mean), self.posterior.cov)

    def activation_mean(self, x: Point) -> Array:
        return self.phi(x).mT @ matrix(self.posterior.mean)

    def activation_variance(self, x: Point) -> Array:
        return np.asarray(self.phi(x).mT @ self.posterior.cov @ self.phi(x))

    def probability(self, x: Point) -> Array:
        return logistic.predictive_probability(self.posterior, self.features)[x.rows][
            ..., None, None
        ]


class _Features(Laplace):
    @property
    def inputs(self) -> Array:
        return self.features


ALPHA = given("α", "the prior precision", lambda s: s.problem.alpha, field="alpha")
PRECISION = result(
    "H",
    "the curvature at the mode",
    lambda s: s.posterior.precision,
    quantity="posterior_precision",
    definable=True,
)
COV = result(
    "S_N S Σ Σ_N",
    "the Laplace covariance",
    lambda s: s.posterior.cov,
    quantity="posterior_cov",
    inverse=PRECISION,
)
MODE = result(
    "w_map w_* w_mp m_N m",
    "the posterior's mode",
    lambda s: s.posterior.mean,
    role="w",
    quantity="posterior_mean",
)
MEANINGS = [
    *(m for m in shared.WEIGHTED if m.spellings != "φ"),
    given("φ", "φ(x)", Laplace.phi, needs=("x",)),
    shared.WEIGHTS,
    ALPHA,
    given("m_0", "the prior mean, which is 0", lambda s: np.zeros(len(s.problem.A))),
    given("S_0", "the prior covariance", lambda s: np.linalg.inv(s.problem.A)),
    Meaning("*y y", "the outputs σ(wᵀφₙ) at the data", Laplace.outputs, needs=("w",)),
    Meaning("y y()", "the output σ(wᵀφ(x))", Laplace.new_output, needs=("x", "w")),
    Meaning("B R", "diag(yₙ(1 − yₙ))", Laplace.curvatures, needs=("w",)),
    replace(
        PRECISION,
        spellings="H",
        kind="given",
        quantity="",
        guess=True,
        needs=("w",),
        words="the curvature at w",
        value=lambda s, w: s.problem.A + s.problem.Phi.T @ s.curvatures(w) @ s.problem.Phi,
    ),
    COV,
    MODE,
    result(
        "μ_a μ_a()",
        "the activation's mean (4.149)",
        Laplace.activation_mean,
        needs=("x",),
        quantity="activation_mean",
    ),
    result(
        "σ_a^2 σ_a^2()",
        "the activation's variance (4.150)",
        Laplace.activation_variance,
        needs=("x",),
        quantity="activation_var",
    ),
    result(
        "σ_a",
        "the activation's standard deviation",
        lambda s, x: np.sqrt(s.activation_variance(x)),
        needs=("x",),
    ),
    Meaning(
        "κ",
        "(1 + πσₐ²/8)^(−1/2), (4.154)",
        lambda s, x: (1 + np.pi * s.activation_variance(x) / 8) ** -0.5,
        needs=("x",),
        definable=True,
    ),
    Meaning(
        "q()",
        "the Laplace approximation (4.144)",
        Laplace.approximation,
        "density",
        ("w",),
        parts=(MODE, COV),
    ),
]


_OUTPUT = density("p(C_1|x,w)", "the probability of class 1", Laplace.new_output, needs=("x", "w"))
_MODERATED = result(
    "p(C_1|x,*t)",
    "the moderated probability (4.155)",
    Laplace.probability,
    needs=("x",),
    quantity="predictive_prob",
)
PRIOR_PRECISION = given("A", "the prior precision, diag(α)", lambda s: s.problem.A, field="alpha")


def _posterior(s: Laplace, w: Array) -> Array:
    return s.prior(w) * s.likelihood(w) / s.evidence


def _notation(meanings: list[Meaning], **options: Any) -> Notation:
    return Notation(
        **options,
        meanings=[*MEANINGS, *meanings],
        variables=(
            Variable("w", shared.near(lambda s: s.posterior.mean)),
            Variable("t*", lambda s, _, count: np.resize([1.0, 0.0], (count, 1, 1))),
            *shared.INPUT_VARIABLES,
        ),
        shown=[shared.DESIGN, shared.TARGETS, ALPHA, shared.W, shared.X],
        axes=shared.axes,
        densities={
            "w|": [density("p(w)", "the prior", Laplace.prior, needs=("w",))],
            "data|w": [
                density("p(*t|w)", "the likelihood (4.89)", Laplace.likelihood, needs=("w",))
            ],
            "data,w|": [
                density(
                    "p(*t,w)",
                    "the joint density",
                    lambda s, w: s.prior(w) * s.likelihood(w),
                    needs=("w",),
                )
            ],
            "w|data": [
                density(
                    "p(w|*t)", "the posterior, with Laplace's normaliser", _posterior, needs=("w",)
                )
            ],
            "data|": [
                result(
                    "p(*t)",
                    "the Laplace evidence (4.137)",
                    lambda s: s.evidence,
                    quantity="log_evidence",
                )
            ],
            "t*|w": [
                density(
                    "p(t|x,w)",
                    "the likelihood of a new class",
                    lambda s, t, x, w: np.abs(1 - t - s.new_output(x, w)),
                    needs=("t*", "x", "w"),
                )
            ],
            "t*=1|w": [_OUTPUT],
            "t*=1|": [_MODERATED, _OUTPUT],
            "t*=1|data": [_MODERATED],
        },
        other_data=lambda problem, _: replace(problem, t=1 - problem.t),
        optima=(
            Optimum("at the posterior's mode", lambda s: (s.problem, {"w": s.posterior.mean})),
        ),
        functions={"σ": "sigmoid"},
        at_mode=True,
    )


LOGISTIC = _notation(
    [shared.DESIGN_AS_X, replace(PRIOR_PRECISION, definable=True)], solve=_Features
)
RVM_CLASSIFIER = _notation(
    [
        shared.RAW_INPUTS,
        shared.DESIGN_AS_X,
        PRIOR_PRECISION,
    ],
    solve=Laplace,
    weight_for_each_row=True,
)
