"""One step of each way of learning α and β, for a zero-mean prior: PRML 3.5.2, 7.2 and 9.3.4.

`alpha` is one number or one for each weight, and results follow it.
"""

import numpy as np

from bayescheck.analytic.gaussian import Gaussian
from bayescheck.analytic.linear import misfit
from bayescheck.analytic.reduction import reduce_rows
from bayescheck.problems.arrays import Array


def gamma(posterior: Gaussian, alpha: float | Array) -> Array:
    """Return how many weights the data determine: γᵢ = 1 - αᵢΣᵢᵢ (7.89), or their sum (3.91)."""
    return _pooled(1 - alpha * np.diag(posterior.cov), alpha)


def alpha_update(posterior: Gaussian, alpha: float | Array) -> Array:
    """Return γ/mᵀm, PRML (3.92), or γᵢ/mᵢ², (7.87)."""
    return _over(gamma(posterior, alpha), _pooled(posterior.mean**2, alpha))


def beta_update(posterior: Gaussian, design: Array, targets: Array, alpha: float | Array) -> Array:
    """Return (N - γ)/‖t - Φm‖², PRML (3.95) and (7.88)."""
    free = len(targets) - np.sum(gamma(posterior, alpha))
    return _over(free, misfit(posterior, design, targets))


def em_alpha_update(posterior: Gaussian, alpha: float | Array) -> Array:
    """Return M/(mᵀm + Tr S), PRML (9.63), or 1/(mᵢ² + Σᵢᵢ), (9.67)."""
    second_moments = posterior.mean**2 + np.diag(posterior.cov)
    return _pooled(np.ones_like(second_moments), alpha) / _pooled(second_moments, alpha)


def em_beta_update(
    posterior: Gaussian, design: Array, targets: Array, alpha: float | Array, beta: float
) -> Array:
    """Return N/(‖t - Φm‖² + γ/β), PRML (9.68)."""
    expected = misfit(posterior, design, targets) + np.sum(gamma(posterior, alpha)) / beta
    return _over(len(targets), expected)


def sparsity_and_quality(
    posterior: Gaussian, design: Array, targets: Array, alpha: Array, beta: float
) -> tuple[Array, Array]:
    """Return sᵢ = φᵢᵀC₋ᵢ⁻¹φᵢ and qᵢ = φᵢᵀC₋ᵢ⁻¹t, PRML (7.98) and (7.99): each (M,)."""
    # (7.104) to (7.107) subtract nearly equal terms. With αᵢ - Sᵢ = αᵢ²Σᵢᵢ and Qᵢ = αᵢmᵢ they
    # become sᵢ = γᵢ/Σᵢᵢ and qᵢ = mᵢ/Σᵢᵢ.
    variances = np.diag(posterior.cov)
    gammas = 1 - alpha * variances
    # That cancels where γᵢ is small. But γᵢ = Sᵢ/αᵢ, and Sᵢ is the least of β‖φᵢ - Φu‖² + uᵀAu.
    columns = reduce_rows(design, targets)[:, :-1]
    u = posterior.cov_times(beta * columns.T @ columns)
    S = beta * np.sum((columns - columns @ u) ** 2, axis=0) + np.sum(alpha * u.T**2, axis=1)
    return np.where(gammas > 1e-3, gammas, S / alpha) / variances, posterior.mean / variances


def best_alpha(sparsity: Array, quality: Array) -> Array:
    """Return sᵢ²/(qᵢ² - sᵢ), PRML (7.101), or infinity where qᵢ² ≤ sᵢ and the weight is pruned."""
    return _over(sparsity**2, quality**2 - sparsity)


def _over(top: float | Array, variance: float | Array) -> Array:
    """Return a precision, which is infinite where no variance is left."""
    endless = np.full(np.shape(variance), np.inf)
    np.divide(top, variance, out=endless, where=np.greater(variance, 0))
    return endless


def _pooled(values: Array, alpha: float | Array) -> Array:
    return values if np.ndim(alpha) else np.asarray(np.sum(values))
