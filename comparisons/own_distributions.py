"""Testing a claimed SciPy distribution against draws, by quantiles."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayescheck.comparisons import sampled
from bayescheck.mcmc import statistics
from bayescheck.mcmc.reference import Node
from bayescheck.problems.arrays import Array

SAMPLE = 100_000  # draws from a claimed distribution that has no CDF
MOST_VALUES = 10_000_000


def quantile_function(distribution: Any) -> Any:
    """Return a univariate distribution's, which SciPy names in two ways, or None."""
    return getattr(distribution, "ppf", None) or getattr(distribution, "icdf", None)


def distribution_scores(distribution: Any, node: Node, draws: Array) -> list[sampled.Scores]:
    """`draws` are (chain, draw, …). A univariate distribution claims each entry's marginal."""
    if quantile_function(distribution):
        return sampled.of_quantiles(node, _Flattened(distribution, draws.shape[2:]))
    size = len(node.labels)
    if not hasattr(distribution, "rvs"):
        return []
    count = min(SAMPLE, MOST_VALUES // size)
    claimed = np.reshape(distribution.rvs(size=count, random_state=0), (count, -1))
    if claimed.shape[1] != size:
        return []
    # Dependence shows along the claim's own axes and their mixtures.
    centre, scale = claimed.mean(axis=0), claimed.std(axis=0)
    values, vectors = np.linalg.eigh(np.atleast_2d(np.corrcoef(claimed.T)))
    axes = (vectors[:, values > 1e-9] / np.sqrt(values[values > 1e-9])).T / scale
    directions = np.vstack([axes, statistics.mixtures(len(axes)) @ axes])
    along = (draws.reshape(*draws.shape[:2], size) - centre) @ directions.T
    slack = 1.5 / np.sqrt(count)  # three standard errors of the claim's own sample
    (hidden,) = sampled.of_quantiles(
        statistics.describe("axis", along, None, quantiles=True),
        _Sampled((claimed - centre) @ directions.T),
        slack,
    )
    return [*sampled.of_quantiles(node, _Sampled(claimed), slack), replace(hidden, labels=())]


@dataclass(frozen=True, eq=False)
class _Flattened:
    """A distribution whose parameters have a variable's shape, for its flattened entries."""

    distribution: Any
    shape: tuple[int, ...]

    def cdf(self, x: Array) -> Array:
        return np.reshape(self.distribution.cdf(x.reshape(-1, *self.shape)), x.shape)

    def ppf(self, p: Array) -> Array:
        return np.reshape(quantile_function(self.distribution)(p.reshape(-1, *self.shape)), p.shape)


class _Sampled:
    """The marginals of a large sample, (count, P)."""

    def __init__(self, sample: Array) -> None:
        self._sorted = np.sort(sample, axis=0)

    def cdf(self, x: Array) -> Array:
        return np.array([np.mean(self._sorted <= row, axis=0) for row in x])

    def ppf(self, p: Array) -> Array:
        return np.take_along_axis(self._sorted, (p * len(self._sorted)).astype(int), axis=0)
