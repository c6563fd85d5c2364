"""The right values of the linear-Gaussian model's symbols, and its optima."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from bayescheck.analytic import linear, updates
from bayescheck.analytic.gaussian import Gaussian
from bayescheck.derivations.algebra import Point, inverse, make_room, matrix
from bayescheck.derivations.distributions import normal
from bayescheck.derivations.faults import Undefined
from bayescheck.derivations.meanings import Optimum
from bayescheck.derivations.notations.regression import Solved, isotropic
from bayescheck.problems.arrays import Array
from bayescheck.problems.bases import KernelColumns


class Linear(Solved):
    @property
    def alpha(self) -> Any:
        if self.problem.alpha is None:
            raise Undefined("a general prior has no α")
        return self.problem.alpha

    @cached_property
    def posterior(self) -> Gaussian:
        return linear.solve(self.problem)

    @cached_property
    def before_last_row(self) -> Gaussian:
        problem, prior = self.problem, linear.weight_prior(self.problem)
        return linear.weight_posterior(prior, problem.Phi[:-1], problem.t[:-1], problem.beta)

    @property
    def mean(self) -> Array:
        return self.posterior.mean

    def misfit(self, w: Array) -> Array:
        residuals = matrix(self.problem.t) - self.problem.Phi @ w
        return np.asarray(residuals.mT @ residuals)

    def energy(self, w: Array) -> Array:
        """(3.79)."""
        gap = w - matrix(self.problem.m0)
        return np.asarray(self.problem.beta * self.misfit(w) + gap.mT @ self.problem.A @ gap) / 2

    @cached_property
    def least_squares(self) -> Array:
        design = self.problem.Phi
        return np.asarray(inverse(design.T @ design) @ design.T @ self.problem.t)

    @property
    def beta_ml(self) -> float:
        misfit = self.misfit(matrix(self.least_squares)).item()
        if misfit <= 1e-18 * (self.problem.t @ self.problem.t):
            raise Undefined("the fit is exact, so the likelihood has no maximum in β")
        return self.rows / misfit

    @cached_property
    def marginal_cov(self) -> Array:
        """C, (7.86)."""
        make_room(self.rows**2)
        problem = self.problem
        return np.asarray(
            np.eye(self.rows) / problem.beta + problem.Phi @ problem.S0 @ problem.Phi.T
        )

    @property
    def marginal_cov_without(self) -> Array:
        """C₋ᵢ for each i, (7.93)."""
        make_room(self.rows**2 * len(self.mean))
        columns = self.problem.Phi.T[..., None]
        return np.asarray(self.marginal_cov - columns @ columns.mT / self.alpha[:, None, None])

    @cached_property
    def spectrum(self) -> tuple[Array, Array]:
        """The eigenvalues and eigenvectors of βΦᵀΦ, (3.87)."""
        values, vectors = np.linalg.eigh(self.problem.beta * self.problem.Phi.T @ self.problem.Phi)
        return np.where(values > 1e-13 * values[-1], values, 0), vectors

    @property
    def gamma(self) -> Array:
        return updates.gamma(self.posterior, self.alpha)

    @cached_property
    def sparsity_and_quality(self) -> tuple[Array, Array]:
        problem = self.problem
        return updates.sparsity_and_quality(
            self.posterior, problem.Phi, problem.t, self.alpha, problem.beta
        )

    def with_own_column(self, value: Array) -> Array:
        """Turn sᵢ or qᵢ into Sᵢ or Qᵢ, (7.104) and (7.105)."""
        return np.asarray(value * self.alpha / (self.alpha + self.sparsity_and_quality[0]))

    def new_mean(self, x: Point) -> Array:
        return self.phi(x).mT @ matrix(self.mean)

    def kernel(self, x: Point, other: Point) -> Array:
        return np.asarray(self.problem.beta * self.phi(x).mT @ self.posterior.cov @ self.phi(other))

    def basis_kernel(self, x: Point, other: Point) -> Array:
        if not isinstance(self.problem.basis, KernelColumns):
            raise Undefined("this basis has no kernel")
        gram = self.problem.basis.kernel(self.inputs, self.inputs)
        return gram[x.rows, other.rows][..., None, None]

    def new_variance(self, x: Point) -> Array:
        return np.asarray((1 + self.kernel(x, x)) / self.problem.beta)

    def next_cov(self, x: Point) -> Array:
        gain = self.posterior.cov @ self.phi(x)
        return np.asarray(self.posterior.cov - gain @ gain.mT / self.new_variance(x))

    def next_mean(self, x: Point, t: Array) -> Array:
        gain = self.posterior.cov @ self.phi(x) / self.new_variance(x)
        return np.asarray(matrix(self.mean) + gain * (t - self.new_mean(x)))

    def prior(self, w: Array) -> Array:
        return normal(w, matrix(self.problem.m0), self.problem.S0)

    def prior_of_each(self, w: Array) -> Array:
        variances = matrix(np.diag(self.problem.S0))
        gap = w - matrix(self.problem.m0)
        return np.asarray(np.exp(-(gap**2) / variances / 2) / np.sqrt(2 * np.pi * variances))

    def likelihood(self, w: Array) -> Array:
        return isotropic(matrix(self.problem.t), self.problem.Phi @ w, self.problem.beta)

    def new_likelihood(self, t: Array, x: Point, w: Array) -> Array:
        return isotropic(t, self.phi(x).mT @ w, self.problem.beta)

    def posterior_density(self, w: Array) -> Array:
        return normal(w, matrix(self.mean), self.posterior.cov)

    def predictive(self, t: Array, x: Point) -> Array:
        return normal(t, self.new_mean(x), self.new_variance(x))

    def prior_predictive(self, t: Array, x: Point) -> Array:
        phi, problem = self.phi(x), self.problem
        return normal(t, phi.mT @ matrix(problem.m0), 1 / problem.beta + phi.mT @ problem.S0 @ phi)

    @property
    def evidence(self) -> float:
        problem = self.problem
        prior = linear.weight_prior(problem)
        return float(
            np.exp(linear.log_evidence(prior, self.posterior, problem.Phi, problem.t, problem.beta))
        )


def _most_likely(state: Linear) -> tuple[Any, dict[str, Array]]:
    return replace(state.problem, beta=state.beta_ml), {"w": state.least_squares}


def _stationary(state: Linear, all_determined: bool = False) -> tuple[Any, dict[str, Array]] | None:
    """Find targets for which the problem's own α and β satisfy (3.92) and (3.95).

    Neither S nor γ depends on t, so m can be chosen first and t made to fit it.
    """
    problem = state.problem
    design, alpha = problem.Phi, np.broadcast_to(state.alpha, state.mean.shape)
    gamma = np.ones_like(alpha) if all_determined else 1 - alpha * np.diag(state.posterior.cov)
    misfit = (state.rows - (not all_determined) * gamma.sum()) / problem.beta
    spanned = design @ inverse(design.T @ design)
    # Of the signs that m may have, take those that need the least of the misfit.
    signs = 1 - 2 * (np.arange(2 ** len(alpha))[:, None] >> np.arange(len(alpha)) & 1)
    means = signs * np.sqrt(gamma / alpha)
    residuals = (alpha * means / problem.beta) @ spanned.T
    choice = np.argmin(np.sum(residuals**2, axis=1))
    left_over = misfit - np.sum(residuals[choice] ** 2)
    if left_over <= 0 or problem.m0.any():
        return None
    across = problem.t - spanned @ (design.T @ problem.t)
    t = design @ means[choice] + residuals[choice] + across * np.sqrt(left_over / (across @ across))
    return replace(problem, t=t), {"w": means[choice]}


OPTIMA = (
    Optimum("at the posterior's mode", lambda s: (s.problem, {"w": s.mean})),
    Optimum("at the maximum of the likelihood", _most_likely),
    Optimum("where the evidence is stationary in α and β", _stationary),
    Optimum("as an approximation, for N ≫ M", lambda s: _stationary(s, True), is_approximate=True),
)
