"""Charts of y(x) = wᵀφ(x), for regression with known or unknown noise."""

import numpy as np

from bayescheck.analytic.gaussian import Gaussian
from bayescheck.charts import supervised
from bayescheck.charts.layers import layer
from bayescheck.charts.supervised import CURVES
from bayescheck.comparisons.record import Chart, Role
from bayescheck.problems.arrays import Array
from bayescheck.problems.problem import Weighted, spread


def covariance_factor(cov: Array, right: Gaussian) -> Array:
    """Return F with FᵀF = `cov`, or NaN if `cov` is no covariance: (M, M) -> (M, M)."""
    scale = np.sqrt(np.diag(right.cov))
    correlation = cov / np.outer(scale, scale)
    # On hard data a right covariance has lost the digits that its factor needs.
    if np.allclose(correlation, right.cov / np.outer(scale, scale), rtol=0, atol=1e-6):
        return right.whiten(np.eye(len(cov)))
    if np.isfinite(correlation).all():
        values, vectors = np.linalg.eigh((correlation + correlation.T) / 2)
        if values[0] >= -1e-9 * values[-1]:
            return np.asarray(np.sqrt(np.abs(values))[:, None] * vectors.T * scale)
    return np.full_like(cov, np.nan)


def fit(
    problem: Weighted, mean: Array, factor: Array, w: Array | None, scales: Array | float = 1.0
) -> Chart:
    """Return sampled curves for one input, else predicted against observed.

    `scales` (CURVES, 1) stretches each curve's departure from the mean.
    """
    if problem.x.ndim > 1:
        design = problem.Phi[supervised.rows(problem)]
        fitted: dict[Role, Array] = {"formula": design @ mean}
        if w is not None:
            fitted["nuts"] = design @ w.mean(axis=0)
        vectors = problem.Phi[supervised.relevance_rows(problem)] @ mean
        return supervised.against_observed(problem, fitted, vectors)
    x = supervised.fine_grid(problem)
    design = problem.basis(x[:, None])
    ours = mean + scales * np.random.default_rng(0).normal(size=(CURVES, len(mean))) @ factor
    nuts = (
        None
        if w is None
        else layer("curves", "nuts", x=x, grid=w[spread(len(w), CURVES)] @ design.T)
    )
    return supervised.sampled_curves(problem, "the formula", x, ours @ design.T, nuts)
