"""Counts under a Dirichlet prior, PRML 2.1.1 and 2.2.1. The beta is its case of two classes."""

import math

import numpy as np

from bayescheck.problems.arrays import Array


def posterior(prior: Array, counts: Array) -> Array:
    """Return the parameters α + m of the posterior, PRML (2.18) and (2.41): (C,), (C,) -> (C,)."""
    return prior + counts


def mean(parameters: Array) -> Array:
    """Return E[μₖ] = αₖ/α₀, PRML (2.15) and (B.17); it is the next outcome's chance, (2.20)."""
    return np.asarray(parameters / parameters.sum())


def covariance(parameters: Array) -> Array:
    """Return cov[μ], PRML (2.16), (B.18) and (B.19): (C,) -> (C, C)."""
    total = parameters.sum()
    spread = total * np.diag(parameters) - np.outer(parameters, parameters)
    return np.asarray(spread / (total**2 * (total + 1)))


def log_sequence_evidence(prior: Array, counts: Array) -> float:
    """Return ln p(outcomes in a given order): the ratio of the normalisers of (2.41) and (2.38)."""
    return _log_beta(posterior(prior, counts)) - _log_beta(prior)


def log_evidence(prior: Array, counts: Array) -> float:
    """Return ln p(counts), which adds the number of orders, PRML (2.10) and (2.35)."""
    orders = math.lgamma(counts.sum() + 1) - sum(map(math.lgamma, counts + 1))
    return orders + log_sequence_evidence(prior, counts)


def _log_beta(parameters: Array) -> float:
    return sum(map(math.lgamma, parameters)) - math.lgamma(parameters.sum())
