"""Moments and evidence of a model that we know nothing about."""

import itertools
from dataclasses import replace

import numpy as np
from scipy.special import expit, logsumexp

from bayescheck.mcmc import statistics
from bayescheck.mcmc.exact import Survey, fit_gaussian
from bayescheck.mcmc.reference import Series
from bayescheck.problems.arrays import Array

GRID_POINTS = {1: 800, 2: 130}  # along each axis, by the number of dimensions
LARGEST_VARIABLE = 1000  # entries, for a covariance matrix to be kept


def read_any(survey: Survey) -> tuple[dict[str, Array], float]:
    """Return exact moments if the posterior is Gaussian, or small enough for a grid."""
    try:
        fit = fit_gaussian(survey)
    except (np.linalg.LinAlgError, ValueError):
        fit = None
    if fit and fit.residual < 1e-7:
        values = {"log_evidence": np.asarray(fit.log_integral)}
        for rv in survey.density.program.model.free_RVs:
            if survey.density.block(rv.name):
                mean, root = fit.moments(rv.name)
                values |= {f"{rv.name}.mean": mean, f"{rv.name}.cov": root @ root.T}
        return values, fit.residual
    return _by_quadrature(survey) if survey.density.size in GRID_POINTS else ({}, np.inf)


def bridge_evidence(survey: Survey, z: Array) -> Series:
    """Estimate the log evidence from draws z (chain, draw, D), by Meng and Wong's bridge."""
    fitting, testing = np.array_split(z, 2, axis=1)
    pool, size = fitting.reshape(-1, z.shape[-1]), z.shape[-1]
    mean = pool.mean(axis=0)
    root = np.linalg.cholesky(np.atleast_2d(np.cov(pool.T)) + 1e-12 * np.eye(size))
    held = testing.reshape(-1, size)
    proposed = mean + np.random.default_rng(0).normal(size=held.shape) @ root.T

    def log_ratios(points: Array) -> Array:
        squares = np.sum(np.linalg.solve(root, (points - mean).T) ** 2, axis=0)
        log_proposal = -(squares + size * np.log(2 * np.pi)) / 2 - np.log(np.diag(root)).sum()
        return np.asarray(_heights(survey, points) + survey.frame.log_volume - log_proposal)

    at_draws, at_proposals = log_ratios(held), log_ratios(proposed)
    estimate = float(np.median(at_draws))
    for _ in range(100):
        above, below = expit(at_proposals - estimate), expit(estimate - at_draws)
        estimate += float(np.log(above.mean() / below.mean()))
    # Frühwirth-Schnatter's relative error of the ratio, which is the error of its log.
    chain = statistics.series(below.reshape(1, *testing.shape[:2]))
    variance = above.var() / above.mean() ** 2 / len(above)
    variance += chain.variance / chain.mean**2 / chain.ess_mean
    return replace(chain, mean=np.array([estimate]), variance=variance * chain.ess_mean)


def _by_quadrature(survey: Survey) -> tuple[dict[str, Array], float]:
    """The trapezium rule on z = sinh(u), which reaches far into the tails.

    Each survey has its own spacing and reach, so a grid too coarse or too short shows as noise.
    The residual is what skipping points changes, which exposes a kink or a step.
    """
    size, own = survey.density.size, np.tanh(survey.points[-1, 0])
    u, spacing = np.linspace(-6 - own, 6 + own, GRID_POINTS[size], retstep=True)
    points = np.array(list(itertools.product(np.sinh(u), repeat=size)))
    log_weights = _heights(survey, points) + np.log1p(points**2).sum(axis=1) / 2
    total = logsumexp(log_weights)
    weights = np.exp(log_weights - total)
    kept = weights > 1e-60
    values = {"log_evidence": total + size * np.log(spacing) + survey.frame.log_volume}
    for name, nodes in survey.density.variables(survey.frame(points[kept])).items():
        flat = nodes.reshape(len(nodes), -1)
        if flat.shape[1] <= LARGEST_VARIABLE:
            mean = weights[kept] @ flat
            values[f"{name}.mean"] = mean
            values[f"{name}.cov"] = (flat - mean).T * weights[kept] @ (flat - mean)
    coarse = weights.reshape([len(u)] * size)[(slice(None, None, 2),) * size].sum() * 2**size
    thirds = weights.reshape([len(u)] * size)[(slice(None, None, 3),) * size].sum() * 3**size
    return values, float(max(abs(coarse - 1), abs(thirds - 1) if size == 1 else 0))


def _heights(survey: Survey, points: Array) -> Array:
    heights = survey.heights_and_slopes(points)[0]
    return np.where(np.isfinite(heights), heights, -np.inf)
