"""The quantities of evidence maximisation, reached through the model's own derivatives.

For any input λ of the model, with s = ∂ ln p(w, t)/∂λ and expectations over the posterior,

    ∂ ln p(t)/∂λ = E[s]        and        ∂E[f]/∂λ = cov[f, s].

Here s is at most quadratic in θ, so points at ±1 on each axis give both without error.
"""

import numpy as np

from bayescheck.mcmc.exact import GaussianFit
from bayescheck.problems.arrays import Array


def derivative_identities(fit: GaussianFit, tied: bool) -> dict[str, Array]:
    """`tied` says that all weights share one α."""
    density, frame = fit.density, fit.frame
    at_mode = density.data_gradients(frame.centre)
    expected = {name: slope.copy() for name, slope in at_mode.items()}
    _, new_root = fit.moments("t_new")
    slopes_in_t = []
    for axis in frame.root.T:
        up, down = (density.data_gradients(frame.centre + sign * axis) for sign in (1, -1))
        for name, slope in at_mode.items():
            expected[name] += (up[name] + down[name]) / 2 - slope
        slopes_in_t.append((up["targets"] - down["targets"]) / 2)
    # The equivalent kernel is the derivative of the predictive mean in each target.
    values = {"equivalent_kernel": new_root @ np.array(slopes_in_t)}
    if "alpha" in density.data:
        values |= _updates(density.data, expected, at_mode, tied)
        values |= _sparsity(fit)
    return values


def _updates(
    data: dict[str, Array], expected: dict[str, Array], at_mode: dict[str, Array], tied: bool
) -> dict[str, Array]:
    """Each update is the old value times n/(n - 2 ∂ ln p(t)/∂ ln λ), for its own count n."""
    alpha, beta, rows = data["alpha"], data["beta"], len(data["targets"])
    alpha_pull, beta_pull = 2 * alpha * expected["alpha"], 2 * beta * expected["beta"]
    gamma = 1 - (2 * alpha * at_mode["alpha"] - alpha_pull)
    count, free = np.ones_like(alpha), rows - gamma.sum()
    if tied:
        alpha = np.asarray(alpha.sum() / len(alpha))
        alpha_pull, gamma, count = (np.asarray(v.sum()) for v in (alpha_pull, gamma, count))
    return {
        "gamma": gamma,
        "alpha_update": alpha * gamma / (gamma - alpha_pull),
        "beta_update": beta * free / (free - beta_pull),
        "em_alpha_update": alpha * count / (count - alpha_pull),
        "em_beta_update": beta * rows / (rows - beta_pull),
    }


def _sparsity(fit: GaussianFit) -> dict[str, Array]:
    """A weight's marginal posterior over its prior is exp(qw - sw²/2)."""
    mean, variance = fit.marginals("w")
    sparsity, quality = 1 / variance - fit.density.data["alpha"], mean / variance
    # That is a measurement q/s of the weight with variance 1/s. The best prior variance is
    # whatever of the measurement's square its own variance leaves unexplained.
    prior_variance = np.maximum((quality / sparsity) ** 2 - 1 / sparsity, 0.0)
    return {"sparsity": sparsity, "quality": quality, "best_alpha": 1 / prior_variance}
