"""The closed forms as distributions: to draw from, and to score another sampler's draws by."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from bayescheck.analytic import gp, linear, unknown_noise
from bayescheck.analytic.draws_marginals import Beta, Gamma, StudentT
from bayescheck.problems.arrays import Array
from bayescheck.problems.counts import draw_dirichlet
from bayescheck.problems.problem import Nodes

type Values = Mapping[str, Array]


@dataclass(frozen=True)
class ClosedForm:
    """`scores` maps right draws to standard normals: one for each entry, and independent ones."""

    shapes: Callable[[Any], dict[str, tuple[int, ...]]]  # of a problem's unknowns
    scores: Callable[[Any, Nodes], tuple[Array, Array]]
    built_from: tuple[str, ...]  # the quantities that `sample` reads
    sample: Callable[[Values, np.random.Generator, int], dict[str, Array]]


def _normal(mean: Array, cov: Array, rng: np.random.Generator, size: int) -> Array:
    return mean + rng.normal(size=(size, len(mean))) @ np.linalg.cholesky(cov).T


def _new_targets(values: Values, rng: np.random.Generator, size: int) -> dict[str, Array]:
    mean, variance = values["predictive_mean"], values["predictive_var"]
    return {"t_new": _normal(mean, np.diag(variance), rng, size)}


def _as_normal(probability: Array) -> Array:
    return np.asarray(special.ndtri(np.clip(np.nan_to_num(probability), 1e-16, 1 - 1e-16)))


def _linear_scores(problem: Any, draws: Nodes) -> tuple[Array, Array]:
    posterior = linear.solve(problem)
    gaps = draws["w"] - posterior.mean
    return gaps / np.sqrt(np.diag(posterior.cov)), gaps @ posterior.precision_root.T


def _linear_sample(values: Values, rng: np.random.Generator, size: int) -> dict[str, Array]:
    w = _normal(values["posterior_mean"], values["posterior_cov"], rng, size)
    return {"w": w} | _new_targets(values, rng, size)


def _noise_scores(problem: Any, draws: Nodes) -> tuple[Array, Array]:
    after = unknown_noise.solve(problem)
    weights, beta = after.weights, draws["beta"][..., None]
    scale = np.sqrt(np.diag(weights.cov) * after.rate / after.shape)
    marginals = StudentT(weights.mean, scale, 2 * after.shape).cdf(draws["w"])
    noise = _as_normal(Gamma(after.shape, after.rate).cdf(beta))
    whitened = np.sqrt(np.abs(beta)) * (draws["w"] - weights.mean) @ weights.precision_root.T
    return np.dstack([_as_normal(marginals), noise]), np.dstack([whitened, noise])


def _noise_sample(values: Values, rng: np.random.Generator, size: int) -> dict[str, Array]:
    beta = rng.gamma(values["posterior_shape"], 1 / values["posterior_rate"], size)
    mean, centre = values["posterior_mean"], values["predictive_mean"]
    w = mean + _normal(0 * mean, values["posterior_scale"], rng, size) / np.sqrt(beta)[:, None]
    noise = rng.standard_t(values["predictive_dof"], (size, len(centre)))
    return {"w": w, "beta": beta, "t_new": centre + noise / np.sqrt(values["predictive_precision"])}


def _gp_scores(problem: Any, draws: Nodes) -> tuple[Array, Array]:
    process, gram = gp.solve(problem), problem.K
    projected = process.project(gram)
    cov = gram - projected.T @ projected
    gaps = draws["y"] - gp.predictive_mean(process, gram)
    values, vectors = np.linalg.eigh(cov)
    kept = values > 1e-3 * values[-1]  # Below this, a sampler's own jitter would be all that shows.
    return gaps / np.sqrt(np.diag(cov)), gaps @ vectors[:, kept] / np.sqrt(values[kept])


def _dirichlet_scores(alpha: Array, mu: Array) -> tuple[Array, Array]:
    """Each entry's share of what the entries before it leave is an independent beta."""
    left = np.cumsum(mu[..., ::-1], axis=-1)[..., ::-1]
    later = np.cumsum(alpha[::-1])[::-1][1:]
    shares = Beta(alpha[:-1], later).cdf((mu / left)[..., :-1])
    return _as_normal(Beta(alpha, alpha.sum() - alpha).cdf(mu)), _as_normal(shares)


def _coin_scores(problem: Any, draws: Nodes) -> tuple[Array, Array]:
    scores = _as_normal(Beta(problem.a + problem.m, problem.b + problem.l).cdf(draws["mu"]))
    return scores[..., None], scores[..., None]


LINEAR = ClosedForm(
    lambda problem: {"w": problem.m0.shape},
    _linear_scores,
    ("posterior_mean", "posterior_cov", "predictive_mean", "predictive_var"),
    _linear_sample,
)
UNKNOWN_NOISE = ClosedForm(
    lambda problem: {"w": problem.m0.shape, "beta": ()},
    _noise_scores,
    (
        *("posterior_mean", "posterior_scale", "posterior_shape", "posterior_rate"),
        *("predictive_mean", "predictive_precision", "predictive_dof"),
    ),
    _noise_sample,
)
GP = ClosedForm(
    lambda problem: {"y": problem.t.shape},
    _gp_scores,
    ("predictive_mean", "predictive_var"),
    _new_targets,
)
BETA_BINOMIAL = ClosedForm(
    lambda problem: {"mu": ()},
    _coin_scores,
    ("posterior_a", "posterior_b"),
    lambda values, rng, size: {"mu": rng.beta(values["posterior_a"], values["posterior_b"], size)},
)
DIRICHLET = ClosedForm(
    lambda problem: {"mu": problem.m.shape},
    lambda problem, draws: _dirichlet_scores(problem.alpha + problem.m, draws["mu"]),
    ("posterior_alpha",),
    lambda values, rng, size: {"mu": draw_dirichlet(values["posterior_alpha"], rng, size)},
)
