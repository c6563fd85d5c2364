"""What the entries of all models with weights share."""

from typing import Any

import numpy as np

from bayescheck.analytic.gaussian import Gaussian
from bayescheck.comparisons.model import Quantity
from bayescheck.problems.arrays import Array

# An equation: its LaTeX and its number in PRML.
type Written = tuple[str, str]

DESIGN_INPUTS = {
    "Phi": "(N, M) the design matrix",
    "t": "(N,) the targets",
    "Phi_new": "(K, M) the design at the query points",
    "x": "(N,) or (N, D) the inputs",
    "x_new": "(K,) or (K, D) the query points",
    "degree": "of the basis, where it is a polynomial",
    "N": "the number of rows",
    "M": "the number of weights",
}


def gaussian_weights(precision: Written, cov: Written, mean: Written) -> list[Quantity]:
    """Return the moments of weights whose solution is a `Gaussian`."""
    return [
        Quantity(
            "posterior_precision", "(M, M)", "the posterior precision", *precision,
            lambda p, s: s.precision, "precision", "moment", node="w",
        ),
        Quantity(
            "posterior_cov", "(M, M)", "the posterior covariance", *cov,
            lambda p, s: s.cov, "covariance", "moment", node="w",
        ),
        Quantity(
            "posterior_mean", "(M,)", "the posterior mean", *mean,
            lambda p, s: s.mean, "mean", "moment", node="w", spread=weight_variances,
        ),
    ]  # fmt: skip


def weight_variances(problem: Any, posterior: Gaussian) -> Array:
    return np.diag(posterior.cov)


def condition(prior_cov: Array, posterior: Gaussian) -> float:
    """Bound the condition numbers of the M×M route and of the N×N one, whatever the units."""
    root = posterior.precision_root
    if not root.size:
        return 1.0
    # Traces stand in for largest eigenvalues; the precision is first scaled to a unit diagonal.
    direct = np.sum(np.sum(root**2, axis=0) * np.diag(posterior.cov))
    woodbury = np.abs(np.sum(root @ prior_cov * root))
    return float(max(direct, woodbury))
