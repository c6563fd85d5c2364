"""The quantities that a course derives on the way through linear regression and the RVM."""

from collections.abc import Callable
from functools import partial
from typing import Any

from bayescheck.analytic import linear, updates
from bayescheck.analytic.gaussian import Gaussian
from bayescheck.comparisons.model import Quantity
from bayescheck.models.weights import Written, weight_variances
from bayescheck.problems.errors import InputError
from bayescheck.problems.linear import LinearGaussian


def _before_last_row(problem: LinearGaussian) -> Gaussian:
    if not len(problem.t):
        raise InputError("A sequential update needs a row to update with. Give at least one.")
    prior = linear.weight_prior(problem)
    return linear.weight_posterior(prior, problem.Phi[:-1], problem.t[:-1], problem.beta)


def _updated(problem: LinearGaussian) -> Gaussian:
    before = _before_last_row(problem)
    return linear.weight_posterior(before, problem.Phi[-1:], problem.t[-1:], problem.beta)


def _sparsity_and_quality(problem: Any, posterior: Gaussian) -> tuple[Any, Any]:
    return updates.sparsity_and_quality(
        posterior, problem.Phi, problem.t, problem.alpha, problem.beta
    )


GIVENS: dict[str, Callable[[Any], Any]] = {
    "previous_mean": lambda problem: _before_last_row(problem).mean,
    "previous_cov": lambda problem: _before_last_row(problem).cov,
    "phi_n": lambda problem: problem.Phi[-1],
    "t_n": lambda problem: float(problem.t[-1]),
}
INPUTS = {
    "previous_mean": "(M,) the posterior mean before the last row",
    "previous_cov": "(M, M) the posterior covariance before the last row",
    "phi_n": "(M,) the last row of Phi",
    "t_n": "the last target",
}

COMMON = [
    Quantity(
        "sequential_cov", "(M, M)", "the covariance after one more row",
        r"S_n^{-1} = S_{n-1}^{-1} + \beta \phi_n \phi_n^T", "3.51, exercise 3.8",
        lambda p, s: _updated(p).cov, "covariance", "moment",
        node="w", same_as="posterior_cov", core=False,
    ),
    Quantity(
        "sequential_mean", "(M,)", "the mean after one more row",
        r"\mathbf{m}_n = S_n (S_{n-1}^{-1} \mathbf{m}_{n-1} + \beta \phi_n t_n)",
        "3.50, exercise 3.8",
        lambda p, s: _updated(p).mean, "mean", "moment",
        node="w", spread=weight_variances, same_as="posterior_mean", core=False,
    ),
    Quantity(
        "equivalent_kernel", "(K, N)", "the equivalent kernel",
        r"k(x, x_n) = \beta \phi(x)^T S \phi(x_n)", "3.62",
        lambda p, s: linear.equivalent_kernel(s, p.Phi_new, p.Phi, p.beta), "plain", "derivative",
        core=False,
    ),
]  # fmt: skip

_hyper = partial(Quantity, route="derivative", core=False, needs_centred_prior=True)


def _updates(
    shape: str, gamma: Written, alpha: Written, beta: str, em_alpha: Written
) -> list[Quantity]:
    return [
        _hyper(
            "gamma", shape, "the effective number of parameters", *gamma,
            lambda p, s: updates.gamma(s, p.alpha), "plain",
        ),
        _hyper(
            "alpha_update", shape, "the re-estimated α", *alpha,
            lambda p, s: updates.alpha_update(s, p.alpha), "positive",
        ),
        _hyper(
            "beta_update", "()", "the re-estimated β",
            r"\frac{1}{\beta} = \frac{\| \mathbf{t} - \Phi \mathbf{m} \|^2}{N - \gamma}", beta,
            lambda p, s: updates.beta_update(s, p.Phi, p.t, p.alpha), "positive",
        ),
        _hyper(
            "em_alpha_update", shape, "α after one step of EM", *em_alpha,
            lambda p, s: updates.em_alpha_update(s, p.alpha), "positive",
        ),
        _hyper(
            "em_beta_update", "()", "β after one step of EM",
            r"\frac{1}{\beta^{\text{new}}} = "
            r"\frac{\| \mathbf{t} - \Phi \mathbf{m} \|^2 + \beta^{-1} \gamma}{N}", "9.68",
            lambda p, s: updates.em_beta_update(s, p.Phi, p.t, p.alpha, p.beta), "positive",
        ),
    ]  # fmt: skip


def one_alpha(weights: str) -> list[Quantity]:
    """`weights` is their number, as the chapter writes it."""
    return _updates(
        "()",
        gamma=(r"\gamma = \sum_i \frac{\lambda_i}{\alpha + \lambda_i}", "3.91"),
        alpha=(r"\alpha = \frac{\gamma}{\mathbf{m}^T \mathbf{m}}", "3.92"),
        beta="3.95",
        em_alpha=(
            r"\alpha = \frac{" + weights + r"}{\mathbf{m}^T \mathbf{m} + \mathrm{Tr}(S)}",
            "9.63",
        ),
    )


MANY_ALPHAS = [
    *_updates(
        "(M,)",
        gamma=(r"\gamma_i = 1 - \alpha_i \Sigma_{ii}, \quad \gamma = \sum_i \gamma_i", "7.89"),
        alpha=(r"\alpha_i = \frac{\gamma_i}{m_i^2}", "7.87"),
        beta="7.88",
        em_alpha=(r"\alpha_i = \frac{1}{m_i^2 + \Sigma_{ii}}", "9.67"),
    ),
    _hyper(
        "sparsity", "(M,)", "each basis function's sparsity",
        r"s_i = \varphi_i^T C_{-i}^{-1} \varphi_i", "7.98",
        lambda p, s: _sparsity_and_quality(p, s)[0], "plain",
    ),
    _hyper(
        "quality", "(M,)", "each basis function's quality",
        r"q_i = \varphi_i^T C_{-i}^{-1} \mathbf{t}", "7.99",
        lambda p, s: _sparsity_and_quality(p, s)[1], "plain",
    ),
    _hyper(
        "best_alpha", "(M,)", "the best αᵢ with the others held, which may be infinite",
        r"\alpha_i = \frac{s_i^2}{q_i^2 - s_i} \text{ if } q_i^2 > s_i, \text{ else } \infty",
        "7.101",
        lambda p, s: updates.best_alpha(*_sparsity_and_quality(p, s)), "plain",
        may_be_infinite=True,
    ),
]  # fmt: skip
