"""What the PyMC side says about one problem. None of it depends on a claim, so it is cached."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayescheck.problems import arrays, limits
from bayescheck.problems.arrays import Array
from bayescheck.problems.errors import InputError

QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
STAGE_SIZES = (1, 4, 4)  # draws at each stage of the sequential test, as multiples of the first
MOST_R_HAT = 1.01
LEAST_ESS = 400


@dataclass(frozen=True)
class Settings:
    """How to sample. `draws` is the number in each chain."""

    draws: int = 1000
    chains: int = 4
    seed: int = 0
    cache: bool = True

    def __post_init__(self) -> None:
        for name, least in (("draws", 8), ("chains", 1), ("seed", 0)):
            object.__setattr__(self, name, arrays.whole(name, getattr(self, name), least))
        limits.within("chains", self.chains, limits.CHAINS, "Four are usually enough.")
        limits.within("draws", self.draws * self.chains, limits.DRAWS, "Ask for fewer.")
        if self.seed >= 2**63:
            raise InputError(f"seed is {self.seed}. Give a whole number below 2**63.")

    def draws_at(self, stage: int, dimensions: int) -> int:
        """Return the draws in each chain at a stage, from 0, within the limit on memory."""
        stored = self.draws * self.chains * dimensions
        limits.within("sampled values", stored, limits.STORED_VALUES, "Ask for fewer draws.")
        return self.draws * min(STAGE_SIZES[stage], limits.STORED_VALUES // max(stored, 1))


@dataclass(frozen=True, eq=False)
class Series:
    """Moments of several scalar chains, with their Monte Carlo errors: each (P,)."""

    mean: Array
    variance: Array
    ess_mean: Array
    ess_variance: Array
    variance_error: Array  # the standard error of `variance`, over `variance`


@dataclass(frozen=True, eq=False)
class Shape:
    """Quantiles of several chains, for marginals that moments do not describe."""

    quantiles: Array  # (len(QUANTILES), P)
    ess: Array  # of the indicator of being below each
    tail_index: Array  # Pareto k, (P,): moments exist up to order 1/k


@dataclass(frozen=True, eq=False)
class Axes:
    """A vector seen along directions that were fixed before it was sampled."""

    directions: Array  # (D, P): the whitening axes, then mixtures of them
    centre: Array  # (P,), subtracted first so that no digit is lost
    series: Series
    radius: Series  # the mean square along the first P directions


@dataclass(frozen=True, eq=False)
class Node:
    """The statistics of one variable, flattened."""

    labels: list[str]
    series: Series
    r_hat: Array
    ess_bulk: Array
    ess_tail: Array
    axes: Axes | None
    shape: Shape | None


@dataclass(frozen=True, eq=False)
class Exact:
    """Quantities found from the model's log density and gradient, with no Monte Carlo error."""

    values: dict[str, Array]
    noise: dict[str, Array]  # the change in each when it is found again from other points
    residual: float  # how far the density is from the family assumed, in standard deviations


@dataclass(frozen=True, eq=False)
class Reference:
    draws: dict[str, Array]  # (chain, draw, …)
    predictive: list[str]  # which of them are predictions
    observed: dict[str, Array]
    sample_stats: dict[str, Any]
    nodes: dict[str, Node]
    exact: Exact
    min_bfmi: float | None
    stage: int
