"""Linear regression with unknown noise: PRML exercises 3.12, 3.13 and 3.23."""

import math
from dataclasses import dataclass

import numpy as np

from bayescheck.analytic.gaussian import Gaussian
from bayescheck.analytic.linear import misfit
from bayescheck.problems.arrays import Array
from bayescheck.problems.unknown_noise import UnknownNoise


@dataclass(frozen=True, eq=False)
class NormalGamma:
    """N(w|m, S/β) Gam(β|shape, rate), PRML (3.112). `weights` is N(m, S), the case β = 1."""

    weights: Gaussian
    shape: float
    rate: float


def prior(problem: UnknownNoise) -> NormalGamma:
    """Return p(w, β), PRML (3.112)."""
    return NormalGamma(Gaussian.from_covariance(problem.m0, problem.S0), problem.a0, problem.b0)


def posterior(before: NormalGamma, design: Array, targets: Array) -> NormalGamma:
    """Return p(w, β|t), PRML (3.113): (N, M), (N,)."""
    weights = before.weights.observe(design, targets)
    # Equal to m₀ᵀS₀⁻¹m₀ - mᵀS⁻¹m + tᵀt, whose large terms nearly cancel.
    squares = misfit(weights, design, targets) + before.weights.squared_distance(weights.mean)
    return NormalGamma(weights, before.shape + len(targets) / 2, before.rate + squares / 2)


def solve(problem: UnknownNoise) -> NormalGamma:
    """Return the posterior of a problem's weights and noise precision."""
    return posterior(prior(problem), problem.Phi, problem.t)


def predictive_precision(after: NormalGamma, design: Array) -> Array:
    """Return λ = (a/b)/(1 + φᵀSφ) of St(t|mᵀφ, λ, ν), PRML (3.114): (K, M) -> (K,)."""
    return after.shape / after.rate / (1 + after.weights.variance_along(design))


def predictive_dof(after: NormalGamma) -> float:
    """Return ν = 2a, PRML (3.114)."""
    return 2 * after.shape


def predictive_variance(after: NormalGamma, design: Array) -> Array:
    """Return ν/((ν - 2)λ), PRML (B.66), which is infinite unless ν > 2: (K, M) -> (K,)."""
    dof = predictive_dof(after)
    return (dof / (dof - 2) if dof > 2 else np.inf) / predictive_precision(after, design)


def log_evidence(before: NormalGamma, after: NormalGamma, rows: int) -> float:
    """Return ln p(t), PRML (3.118)."""
    return _log_normaliser(after) - _log_normaliser(before) - rows / 2 * math.log(2 * math.pi)


def _log_normaliser(belief: NormalGamma) -> float:
    """Return ln(Γ(a) b⁻ᵃ |S|^½)."""
    gamma_part = math.lgamma(belief.shape) - belief.shape * math.log(belief.rate)
    return gamma_part - belief.weights.log_det_precision / 2
