"""The notation of PRML exercises 3.12, 3.13 and 3.23, where β is a free variable."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from bayescheck.analytic import unknown_noise as closed
from bayescheck.derivations import distributions
from bayescheck.derivations.algebra import Identity, Point, matrix
from bayescheck.derivations.distributions import normal, student
from bayescheck.derivations.meanings import (
    Meaning,
    Notation,
    Variable,
    density,
    free,
    given,
    result,
)
from bayescheck.derivations.notations import regression as shared
from bayescheck.problems.arrays import Array
from bayescheck.problems.probes import Numbers


class UnknownNoise(shared.Solved):
    @cached_property
    def before(self) -> closed.NormalGamma:
        return closed.prior(self.problem)

    @cached_property
    def after(self) -> closed.NormalGamma:
        return closed.solve(self.problem)

    @property
    def inputs(self) -> Array:
        return self.features

    def new_mean(self, x: Point) -> Array:
        return self.phi(x).mT @ matrix(self.after.weights.mean)

    def new_scale(self, x: Point) -> Array:
        return np.asarray(1 + self.phi(x).mT @ self.after.weights.cov @ self.phi(x))

    def new_precision(self, x: Point) -> Array:
        return self.after.shape / self.after.rate / self.new_scale(x)

    def likelihood(self, w: Array, beta: Array) -> Array:
        return normal(matrix(self.problem.t), self.problem.Phi @ w, Identity(1 / beta))

    def predictive(self, t: Array, x: Point) -> Array:
        return student(t, self.new_mean(x), self.new_precision(x), matrix(2 * self.after.shape))


def _weights(belief: closed.NormalGamma, w: Array, beta: Array) -> Array:
    return normal(w, matrix(belief.weights.mean), belief.weights.cov / beta)


def _noise(belief: closed.NormalGamma, beta: Array) -> Array:
    return distributions.gamma(beta, matrix(belief.shape), matrix(belief.rate))


def _both(belief: closed.NormalGamma, w: Array, beta: Array) -> Array:
    return _weights(belief, w, beta) * _noise(belief, beta)


def _marginal(belief: closed.NormalGamma, w: Array) -> Array:
    precision = belief.shape / belief.rate * belief.weights.precision
    return student(w, matrix(belief.weights.mean), precision, matrix(2 * belief.shape))


def _draw_beta(state: Any, numbers: Numbers, count: int) -> Array:
    return numbers.precisions(count, 1.3, 3.5)[:, None, None]


def _over_beta(state: UnknownNoise) -> tuple[Array, Array]:
    """The trapezoid rule in ln β, which converges geometrically for a gamma's shape."""
    step = 0.125
    nodes = state.after.shape / state.after.rate * np.exp(np.arange(-7, 2.8, step))
    return nodes, step * nodes


BETA = free("β τ", "the noise precision, a free variable", "β")
PRIOR = [
    given("m_0 μ_0", "the prior mean", lambda s: s.problem.m0),
    given("S_0", "the prior covariance, times β", lambda s: s.problem.S0),
    given("a_0", "the shape of β's prior", lambda s: s.problem.a0),
    given("b_0", "the rate of β's prior", lambda s: s.problem.b0),
]
SCALE = result(
    "S_N S_n S",
    "the weights' covariance given β, times β",
    lambda s: s.after.weights.cov,
    quantity="posterior_scale",
)
MEAN = result(
    "m_N m_n m μ_N μ_n",
    "the posterior mean",
    lambda s: s.after.weights.mean,
    role="w",
    quantity="posterior_mean",
)
SHAPE = result(
    "a_N a_n", "the shape of β's posterior", lambda s: s.after.shape, quantity="posterior_shape"
)
RATE = result(
    "b_N b_n", "the rate of β's posterior", lambda s: s.after.rate, quantity="posterior_rate"
)
PREDICTIVE = (
    result(
        "μ μ() m()",
        "the centre of a new target's Student t",
        UnknownNoise.new_mean,
        needs=("x",),
        quantity="predictive_mean",
    ),
    result(
        "λ λ()",
        "its precision",
        UnknownNoise.new_precision,
        needs=("x",),
        quantity="predictive_precision",
    ),
    result("ν", "its degrees of freedom", lambda s: 2 * s.after.shape, quantity="predictive_dof"),
)
_NEW_LIKELIHOOD = density(
    "p(t|x,w,β)",
    "the likelihood of a new target",
    lambda s, t, x, w, beta: normal(t, s.phi(x).mT @ w, 1 / beta),
    needs=("t*", "x", "w", "β"),
)
_W_BETA = ("w", "β")
_LIKELIHOOD = density("p(*t|w,β)", "the likelihood", UnknownNoise.likelihood, needs=_W_BETA)

UNKNOWN_NOISE = Notation(
    solve=UnknownNoise,
    meanings=[
        *shared.WEIGHTED,
        *shared.Y_AS_TARGETS,
        *shared.FITTED,
        shared.WEIGHTS,
        shared.DESIGN_AS_X,
        BETA,
        Meaning(
            "σ",
            "the noise's standard deviation: σ² is 1/β",
            lambda s, beta: beta**-0.5,
            needs=("β",),
        ),
        *PRIOR,
        SCALE,
        MEAN,
        SHAPE,
        RATE,
        *PREDICTIVE,
        replace(
            PREDICTIVE[1],
            spellings="s^2() σ^2()",
            words="its variance",
            quantity="predictive_var",
            value=lambda s, x: s.after.shape / (s.after.shape - 1) / s.new_precision(x),
        ),
    ],
    variables=(
        Variable("w", shared.near(lambda s: s.after.weights.mean)),
        Variable("β", _draw_beta, _over_beta),
        shared.TARGET,
        *shared.INPUT_VARIABLES,
    ),
    shown=[shared.DESIGN, shared.TARGETS, *PRIOR, shared.W, BETA, shared.X, shared.T],
    axes=shared.axes,
    densities={
        "w,β|": [density("p(w,β)", "the prior", lambda s, *v: _both(s.before, *v), needs=_W_BETA)],
        "w|β": [
            density(
                "p(w|β)", "the weights' prior", lambda s, *v: _weights(s.before, *v), needs=_W_BETA
            )
        ],
        "β|": [
            density(
                "p(β)", "the noise's prior", lambda s, beta: _noise(s.before, beta), needs=("β",)
            )
        ],
        "w|": [
            density(
                "p(w)",
                "the weights' marginal prior",
                lambda s, w: _marginal(s.before, w),
                needs=("w",),
            )
        ],
        "data|w": [_LIKELIHOOD],
        "data|w,β": [_LIKELIHOOD],
        "data,w,β|": [
            density(
                "p(*t,w,β)",
                "the joint density",
                lambda s, *v: s.likelihood(*v) * _both(s.before, *v),
                needs=_W_BETA,
            )
        ],
        "w,β|data": [
            density("p(w,β|*t)", "the posterior", lambda s, *v: _both(s.after, *v), needs=_W_BETA)
        ],
        "w|data,β": [
            density(
                "p(w|*t,β)",
                "the weights' posterior",
                lambda s, *v: _weights(s.after, *v),
                needs=_W_BETA,
            )
        ],
        "β|data": [
            density(
                "p(β|*t)",
                "the noise's posterior",
                lambda s, beta: _noise(s.after, beta),
                needs=("β",),
                parts=(SHAPE, RATE),
            )
        ],
        "w|data": [
            density(
                "p(w|*t)",
                "the weights' marginal posterior",
                lambda s, w: _marginal(s.after, w),
                needs=("w",),
            )
        ],
        "data|": [
            result(
                "p(*t)",
                "the evidence",
                lambda s: np.exp(closed.log_evidence(s.before, s.after, s.rows)),
                quantity="log_evidence",
            )
        ],
        "t*|w": [_NEW_LIKELIHOOD],
        "t*|w,β": [_NEW_LIKELIHOOD],
        "t*|data,w,β": [_NEW_LIKELIHOOD],
        "t*|data,β": [
            density(
                "p(t|x,*t,β)",
                "the predictive distribution given β",
                lambda s, t, x, beta: normal(t, s.new_mean(x), s.new_scale(x) / beta),
                needs=("t*", "x", "β"),
            )
        ],
        "t*|data": [
            density(
                "p(t|x,*t)",
                "the predictive distribution",
                UnknownNoise.predictive,
                needs=("t*", "x"),
                parts=PREDICTIVE,
            )
        ],
    },
    other_data=shared.other_targets,
)
