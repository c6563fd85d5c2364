"""The symbols and densities that `curve-fit`, `linear` and `rvm` have in common."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bayescheck.analytic import updates
from bayescheck.derivations.algebra import matrix
from bayescheck.derivations.distributions import normal
from bayescheck.derivations.meanings import FIXED, Meaning, density, result
from bayescheck.derivations.notations import regression as shared
from bayescheck.derivations.notations.linear_values import Linear
from bayescheck.problems.arrays import Array

likely = partial(Meaning, definable=True, guess=True)


def _tuned(letter: str) -> str:
    return " ".join(letter + mark for mark in ("", "_*", "\u0302", "_mp", "_old"))


ALPHA = Meaning(
    _tuned("α"), "the prior precision", lambda s: s.alpha, role=FIXED, field="alpha", asks="alpha"
)

ALPHAS = replace(ALPHA, words="the prior precision of each weight, M×1")

BETA = Meaning(
    _tuned("β"), "the noise precision", lambda s: s.problem.beta, role=FIXED, field="beta"
)

SIGMA = Meaning(
    "σ σ_mp σ_old σ_n σ_y σ_ε",
    "the noise's standard deviation: σ² is 1/β",
    lambda s: s.problem.beta**-0.5,
    role=FIXED,
    field="beta",
)

PRIOR_MEAN = Meaning("m_0 μ_0", "the prior mean", lambda s: s.problem.m0, role=FIXED, asks="m0")

PRIOR_COV = Meaning(
    "S_0 Σ_0", "the prior covariance", lambda s: s.problem.S0, role=FIXED, asks="S0"
)

PRECISION = result(
    "A",
    "the Hessian of E(w), which is the posterior precision (3.81)",
    lambda s: s.posterior.precision,
    quantity="posterior_precision",
)

COV = result(
    "S_N S Σ Σ_N S_n Σ_n Σ_post",
    "the posterior covariance",
    lambda s: s.posterior.cov,
    quantity="posterior_cov",
    inverse=PRECISION,
)

MEAN = result(
    "m_N m μ μ_N m_n μ_n μ_post",
    "the posterior mean",
    lambda s: s.mean,
    role="w",
    quantity="posterior_mean",
)

NEW_MEAN = result(
    "m() μ() m_N() μ_N()",
    "the predictive mean",
    Linear.new_mean,
    needs=("x",),
    quantity="predictive_mean",
)

NEW_VARIANCE = result(
    "s^2() σ^2() σ_N^2() σ_N^2 σ_*^2 σ_N+1^2",
    "the predictive variance, noise included",
    Linear.new_variance,
    needs=("x",),
    quantity="predictive_var",
)

EVIDENCE = result("p(*t|α,β)", "the evidence", lambda s: s.evidence, quantity="log_evidence")


def _em_beta(s: Any) -> Array:
    return updates.em_beta_update(s.posterior, s.problem.Phi, s.problem.t, s.alpha, s.problem.beta)


def _beta(s: Any) -> Array:
    return updates.beta_update(s.posterior, s.problem.Phi, s.problem.t, s.alpha)


update = partial(result, asks="alpha")

COMMON = [
    *shared.WEIGHTED,
    *shared.Y_AS_TARGETS,
    *shared.FITTED,
    BETA,
    SIGMA,
    COV,
    MEAN,
    NEW_MEAN,
    NEW_VARIANCE,
    result("w_map w_mp", "the posterior's mode", lambda s: s.mean, role="w"),
    result(
        "w_ml w_mle w_ols w_ls",
        "the weights of greatest likelihood (3.15)",
        lambda s: s.least_squares,
        role="w",
    ),
    result("β_ml β_mle", "the noise precision of greatest likelihood (3.21)", lambda s: s.beta_ml),
    result("σ_ml σ_mle", "the noise of greatest likelihood", lambda s: s.beta_ml**-0.5),
    likely("w_* w\u0302", "the posterior's mode", lambda s: s.mean, role="w"),
    likely(
        "w_* w\u0302", "the weights of greatest likelihood", lambda s: s.least_squares, role="w"
    ),
    likely("y_* μ_*", "the predictive mean", Linear.new_mean, needs=("x",)),
    Meaning("S_N-1 Σ_N-1", "the covariance before the last row", lambda s: s.before_last_row.cov),
    Meaning("m_N-1 μ_N-1", "the mean before the last row", lambda s: s.before_last_row.mean),
    result(
        "S_last Σ_last", "Sₙ or S_N in an update from Sₙ₋₁", COV.value, quantity="sequential_cov"
    ),
    result("m_last μ_last", "mₙ or m_N in such an update", MEAN.value, quantity="sequential_mean"),
    result("S_N+1 Σ_N+1", "the covariance after one more row", Linear.next_cov, needs=("x",)),
    result("m_N+1 μ_N+1", "the mean after one more row", Linear.next_mean, needs=("x", "t*")),
    Meaning(
        "E() E",
        "the regularised error (3.79)",
        Linear.energy,
        needs=("w",),
        definable=True,
        guess=True,
    ),
    result(
        "E(m_N)", "the regularised error at the mean (3.82)", lambda s: s.energy(matrix(s.mean))
    ),
    Meaning(
        "E_D() E_D",
        "half the sum of squared errors (3.12)",
        lambda s, w: s.misfit(w) / 2,
        needs=("w",),
        definable=True,
    ),
    Meaning(
        "E_W() E_w() E_W E_w",
        "half the squared length of the weights (3.25)",
        lambda s, w: w.mT @ w / 2,
        needs=("w",),
        definable=True,
    ),
    likely(
        "ε",
        "the noise on a new target",
        lambda s, t, x, w: t - s.phi(x).mT @ w,
        needs=("t*", "x", "w"),
        role="ε",
    ),
    likely(
        "ε *ε",
        "the noise on the targets",
        lambda s, w: matrix(s.problem.t) - s.problem.Phi @ w,
        needs=("w",),
        role="ε",
    ),
    update(
        "α_new",
        "the re-estimated α (3.92, 7.87)",
        lambda s: updates.alpha_update(s.posterior, s.alpha),
        quantity="alpha_update",
    ),
    update(
        "α_new",
        "α after a step of EM (9.63, 9.67)",
        lambda s: updates.em_alpha_update(s.posterior, s.alpha),
        quantity="em_alpha_update",
    ),
    update("β_new", "the re-estimated β (3.95, 7.88)", _beta, quantity="beta_update"),
    update("β_new", "β after a step of EM (9.68)", _em_beta, quantity="em_beta_update"),
    update("σ_new", "the re-estimated noise", lambda s: _beta(s) ** -0.5),
    update("σ_new", "the noise after a step of EM", lambda s: _em_beta(s) ** -0.5),
]


def _joint(s: Linear, w: Array) -> Array:
    return s.prior(w) * s.likelihood(w)


def _noise(s: Linear, noise: Array) -> Array:
    return shared.isotropic(noise, np.zeros(noise.shape[-2]), s.problem.beta)


_NEW_LIKELIHOOD = density(
    "p(t|x,w,β)", "the likelihood of a new target", Linear.new_likelihood, needs=("t*", "x", "w")
)

_PREDICTIVE = density(
    "p(t|x,*t)",
    "the predictive distribution",
    Linear.predictive,
    needs=("t*", "x"),
    parts=(NEW_MEAN, NEW_VARIANCE),
)

DENSITIES = {
    "w|": [density("p(w|α)", "the prior", Linear.prior, needs=("w",))],
    "w_#|": [density("p(w_i|α_i)", "the prior of one weight", Linear.prior_of_each, needs=("w",))],
    "data|w": [density("p(*t|w,β)", "the likelihood", Linear.likelihood, needs=("w",))],
    "data,w|": [density("p(*t,w)", "the joint density", _joint, needs=("w",))],
    "w|data": [
        density(
            "p(w|*t)", "the posterior", Linear.posterior_density, needs=("w",), parts=(MEAN, COV)
        )
    ],
    "data|": [EVIDENCE],
    "t*|w": [_NEW_LIKELIHOOD],
    "t*|data,w": [_NEW_LIKELIHOOD],
    "t*|data": [_PREDICTIVE],
    "t*|": [
        density(
            "p(t|x)",
            "the predictive distribution before any data",
            Linear.prior_predictive,
            needs=("t*", "x"),
        ),
        _PREDICTIVE,
    ],
    "t*,w|data": [
        density(
            "p(t,w|x,*t)",
            "the joint density of a new target and the weights",
            lambda s, t, x, w: s.new_likelihood(t, x, w) * s.posterior_density(w),
            needs=("t*", "x", "w"),
        )
    ],
    "w|data,t*": [
        density(
            "p(w|*t,t_N+1)",
            "the posterior after one more row",
            lambda s, w, x, t: normal(w, s.next_mean(x, t), s.next_cov(x)),
            needs=("w", "x", "t*"),
        )
    ],
    "ε|": [density("p(ε)", "the density of the noise", _noise, needs=("ε",))],
}
