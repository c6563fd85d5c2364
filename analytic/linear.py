"""Linear regression with known noise: PRML 1.2.6, 3.3, 3.5 and 7.2.1."""

import numpy as np

from bayescheck.analytic.gaussian import Gaussian
from bayescheck.problems.arrays import Array
from bayescheck.problems.linear import LinearGaussian


def weight_prior(problem: LinearGaussian) -> Gaussian:
    """Return p(w): general (3.48), isotropic (1.65, 3.52) or one precision a weight (7.80)."""
    if problem.alpha is None:
        return Gaussian.from_covariance(problem.m0, problem.S0)
    return Gaussian.independent(problem.m0, problem.alpha)


def weight_posterior(prior: Gaussian, design: Array, targets: Array, beta: float) -> Gaussian:
    """Return p(w|t), with S⁻¹ = S₀⁻¹ + βΦᵀΦ and m = S(S₀⁻¹m₀ + βΦᵀt): (N, M), (N,).

    PRML (3.50) and (3.51); with a zero-mean prior, (1.72), (3.53), (3.54), (7.82) and (7.83).
    """
    return prior.observe(design, targets, beta)


def solve(problem: LinearGaussian) -> Gaussian:
    """Return the posterior of a problem's weights."""
    return weight_posterior(weight_prior(problem), problem.Phi, problem.t, problem.beta)


def predictive_mean(posterior: Gaussian, design: Array) -> Array:
    """Return mᵀφ(x), PRML (1.70), (3.58) and (7.90), for each row of `design`: (K, M) -> (K,)."""
    return design @ posterior.mean


def predictive_variance(posterior: Gaussian, design: Array, beta: float) -> Array:
    """Return 1/β + φ(x)ᵀSφ(x), PRML (1.71), (3.59) and (7.91): (K, M) -> (K,)."""
    return 1 / beta + posterior.variance_along(design)


def log_evidence(
    prior: Gaussian, posterior: Gaussian, design: Array, targets: Array, beta: float
) -> float:
    """Return ln p(t|α, β), PRML (3.86). It equals (7.85), without that form's N×N matrix."""
    energy = beta * misfit(posterior, design, targets) + prior.squared_distance(posterior.mean)
    volume = prior.log_det_precision - posterior.log_det_precision
    return float(len(targets) * np.log(beta / (2 * np.pi)) + volume - energy) / 2


def misfit(posterior: Gaussian, design: Array, targets: Array) -> float:
    """Return ‖t - Φm‖²."""
    return float(np.sum((targets - design @ posterior.mean) ** 2))


def equivalent_kernel(posterior: Gaussian, queries: Array, design: Array, beta: float) -> Array:
    """Return k(x, xₙ) = βφ(x)ᵀSφ(xₙ), PRML (3.62): (K, M), (N, M) -> (K, N)."""
    return beta * posterior.whiten(queries).T @ posterior.whiten(design)
