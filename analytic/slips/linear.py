"""The textbook route to the results of linear regression, and its slips."""

from typing import Any

import numpy as np

from bayescheck.analytic.slips.textbook import (
    INVERSION_SLIPS,
    LOG_2PI,
    Rule,
    Textbook,
    along,
    inverse,
    listed,
    log_det,
)


def _evidence_terms(
    Phi: Any, t: Any, A: Any, beta: Any, m0: Any, posterior_mean: Any, posterior_cov: Any
) -> dict[str, Any]:
    shift = posterior_mean - m0
    return {
        "½ ln|S₀⁻¹|, which is (M/2) ln α": log_det(A) / 2,
        "(N/2) ln β": len(t) / 2 * np.log(beta),
        "-(β/2)‖t - Φm‖²": -beta / 2 * np.sum((t - Phi @ posterior_mean) ** 2),
        "-(α/2) mᵀm": -shift @ A @ shift / 2,
        "+½ ln det S": log_det(posterior_cov) / 2,
        "-(N/2) ln 2π": -len(t) / 2 * LOG_2PI,
    }


def _evidence(change: Rule) -> Rule:
    """Return the evidence plus `change(N, M, S)`."""

    def rule(
        Phi: Any, t: Any, A: Any, beta: Any, m0: Any, posterior_mean: Any, posterior_cov: Any
    ) -> Any:
        terms = _evidence_terms(Phi, t, A, beta, m0, posterior_mean, posterior_cov)
        return sum(terms.values()) + change(*Phi.shape, posterior_cov)

    return rule


def _thin_svd(Phi: Any, A: Any, beta: Any) -> Any:
    _, values, rows = np.linalg.svd(Phi, full_matrices=False)
    return rows.T / (A[0, 0] + beta * values**2) @ rows


def _pooled(values: Any, alpha: Any) -> Any:
    return values if np.ndim(alpha) else np.sum(values)


def _misfit(Phi: Any, t: Any, mean: Any) -> Any:
    return np.sum((t - Phi @ mean) ** 2)


def _with_own_column(Phi: Any, other: Any, A: Any, beta: Any) -> Any:
    return Phi.T @ np.linalg.solve(np.eye(len(Phi)) / beta + Phi @ inverse(A) @ Phi.T, other)


def _count(eigenvalues: Any, alpha: Any) -> Any:
    return np.sum(eigenvalues / (alpha + eigenvalues))


RULES: dict[str, Rule] = {
    "posterior_precision": lambda Phi, A, beta: A + beta * Phi.T @ Phi,
    "posterior_cov": lambda posterior_precision: inverse(posterior_precision),
    "posterior_mean": lambda Phi, t, A, m0, beta, posterior_cov: np.dot(
        posterior_cov, A @ m0 + beta * Phi.T @ t
    ),
    "predictive_mean": lambda Phi_new, posterior_mean: Phi_new @ posterior_mean,
    "predictive_var": lambda Phi_new, beta, posterior_cov: 1 / beta + along(Phi_new, posterior_cov),
    "log_evidence": _evidence(lambda N, M, S: 0),
    "sequential_cov": lambda previous_cov, phi_n, beta: inverse(
        inverse(previous_cov) + beta * np.outer(phi_n, phi_n)
    ),
    "sequential_mean": lambda previous_mean, previous_cov, phi_n, t_n, beta, sequential_cov: (
        sequential_cov @ (inverse(previous_cov) @ previous_mean + beta * phi_n * t_n)
    ),
    "equivalent_kernel": lambda Phi, Phi_new, beta, posterior_cov: (
        beta * np.dot(Phi_new, posterior_cov) @ Phi.T
    ),
    "gamma": lambda alpha, posterior_cov: _pooled(1 - alpha * np.diag(posterior_cov), alpha),
    "alpha_update": lambda alpha, gamma, posterior_mean: gamma / _pooled(posterior_mean**2, alpha),
    "beta_update": lambda Phi, t, gamma, posterior_mean: (
        (len(t) - np.sum(gamma)) / _misfit(Phi, t, posterior_mean)
    ),
    "em_alpha_update": lambda alpha, posterior_mean, posterior_cov: (
        _pooled(np.ones(len(posterior_mean)), alpha)
        / _pooled(posterior_mean**2 + np.diag(posterior_cov), alpha)
    ),
    "em_beta_update": lambda Phi, t, beta, gamma, posterior_mean: (
        len(t) / (_misfit(Phi, t, posterior_mean) + np.sum(gamma) / beta)
    ),
    "best_alpha": lambda sparsity, quality: np.where(
        quality**2 > sparsity, sparsity**2 / (quality**2 - sparsity), np.inf
    ),
}

_SLIPS: dict[str, dict[str, Rule]] = {
    "posterior_precision": {
        "the inner product φᵀφ stands where the outer product φφᵀ belongs, which gives a number "
        "and not a matrix": lambda Phi, A, beta: A[0, 0] + beta * np.sum(Phi**2),
        "the inner product φᵀφ, times I, stands where the outer product φφᵀ belongs": (
            lambda Phi, A, beta: A + beta * np.sum(Phi**2) * np.eye(len(A))
        ),
        "the inner product φᵀφ is added to every entry, where the outer product φφᵀ belongs": (
            lambda Phi, A, beta: A + beta * np.sum(Phi**2)
        ),
        "α is added to every entry of βΦᵀΦ, and not only to the diagonal": (
            lambda Phi, alpha, beta: alpha + beta * Phi.T @ Phi
        ),
        "the prior variance I/α stands where the prior precision αI belongs": (
            lambda Phi, A, beta: inverse(A) + beta * Phi.T @ Phi
        ),
        "α and β are swapped": lambda Phi, A, beta: beta * np.eye(len(A)) + A[0, 0] * Phi.T @ Phi,
        "β multiplies the prior's term as well as ΦᵀΦ": (
            lambda Phi, A, beta: beta * (A + Phi.T @ Phi)
        ),
        "this is ridge regression's λI + ΦᵀΦ with λ = α/β, which lacks a factor β": (
            lambda Phi, A, beta: A / beta + Phi.T @ Phi
        ),
        "ΦᵀΦ is averaged over the rows, where it should be summed": (
            lambda Phi, A, beta: A + beta * Phi.T @ Phi / len(Phi)
        ),
        "the first weight has no prior, though the model gives it one": (
            lambda Phi, A, beta: A * (np.arange(len(A)) > 0) + beta * Phi.T @ Phi
        ),
        "the mean of the αᵢ is used for every weight": (
            lambda Phi, A, beta: np.diag(A).mean() * np.eye(len(A)) + beta * Phi.T @ Phi
        ),
        "the first αᵢ is used for every weight": (
            lambda Phi, A, beta: A[0, 0] * np.eye(len(A)) + beta * Phi.T @ Phi
        ),
        "the sum over rows leaves out the last one": (
            lambda Phi, A, beta: A + beta * Phi[:-1].T @ Phi[:-1]
        ),
        "the sum over rows leaves out the first one": (
            lambda Phi, A, beta: A + beta * Phi[1:].T @ Phi[1:]
        ),
        "the rows are summed before the outer product is taken, and not after": (
            lambda Phi, A, beta: A + beta * np.outer(Phi.sum(axis=0), Phi.sum(axis=0))
        ),
    },
    "posterior_cov": {
        **INVERSION_SLIPS,
        "a thin SVD leaves zero variance in the directions that the data do not see, where it "
        "should be the prior's 1/α": _thin_svd,
        "the inverse of a sum is taken as the sum of the inverses": (
            lambda Phi, A, beta: inverse(A) + inverse(beta * Phi.T @ Phi)
        ),
    },
    "posterior_mean": {
        "the prior mean's term S₀⁻¹m₀ is missing": (
            lambda Phi, t, beta, posterior_cov: beta * posterior_cov @ Phi.T @ t
        ),
        "the prior mean is weighted by S₀, where S₀⁻¹ belongs": (
            lambda Phi, t, S0, m0, beta, posterior_cov: posterior_cov @ (S0 @ m0 + beta * Phi.T @ t)
        ),
        "this is the least-squares solution, which ignores the prior": (
            lambda Phi, t: np.linalg.pinv(Phi) @ t
        ),
        "α and β are swapped, so the ridge penalty is β/α where it should be α/β": (
            lambda Phi, t, A, beta: np.linalg.solve(beta * inverse(A) + Phi.T @ Phi, Phi.T @ t)
        ),
        "this is ridge regression with λ = α, where λ should be α/β": (
            lambda Phi, t, A: np.linalg.solve(A + Phi.T @ Phi, Phi.T @ t)
        ),
    },
    "predictive_var": {
        "the noise precision β is added, where the noise variance 1/β belongs": (
            lambda Phi_new, beta, posterior_cov: beta + along(Phi_new, posterior_cov)
        ),
        "the noise term 1/β is missing: this is the variance of y(x), not of a new target": (
            lambda Phi_new, posterior_cov: along(Phi_new, posterior_cov)
        ),
        "the second term uses ridge regression's (λI + ΦᵀΦ)⁻¹ = βS, so it must be divided by β": (
            lambda Phi_new, beta, posterior_cov: 1 / beta + beta * along(Phi_new, posterior_cov)
        ),
        "this is the whole matrix 1/β + ΦSΦᵀ, where only its diagonal is wanted": (
            lambda Phi_new, beta, posterior_cov: 1 / beta + Phi_new @ posterior_cov @ Phi_new.T
        ),
        "this is the whole matrix I/β + ΦSΦᵀ, where only its diagonal is wanted": (
            lambda Phi_new, beta, posterior_cov: (
                np.eye(len(Phi_new)) / beta + Phi_new @ posterior_cov @ Phi_new.T
            )
        ),
        "the rows of ΦSΦᵀ are summed, where its diagonal is wanted": (
            lambda Phi_new, beta, posterior_cov: (
                1 / beta + np.sum(Phi_new @ posterior_cov @ Phi_new.T, axis=1)
            )
        ),
        "only the diagonal of S is used, which ignores the correlations between weights": (
            lambda Phi_new, beta, posterior_cov: 1 / beta + Phi_new**2 @ np.diag(posterior_cov)
        ),
        "the prior covariance stands where the posterior's belongs": (
            lambda Phi_new, beta, S0: 1 / beta + along(Phi_new, S0)
        ),
        "it is worked out at the training inputs Φ, and not at the query points": (
            lambda Phi, beta, posterior_cov: 1 / beta + along(Phi, posterior_cov)
        ),
    },
    "predictive_mean": {
        "it is worked out at the training inputs Φ, and not at the query points": (
            lambda Phi, posterior_mean: Phi @ posterior_mean
        ),
    },
    "log_evidence": {
        "the sign of the determinant's term: it is +½ ln det S, not -½ ln det S": _evidence(
            lambda N, M, S: -log_det(S)
        ),
        "(M/2) ln 2π stands where (N/2) ln 2π belongs": _evidence(
            lambda N, M, S: (N - M) / 2 * LOG_2PI
        ),
    },
    "sequential_cov": {
        "the inner product φᵀφ stands where the outer product φφᵀ belongs": (
            lambda previous_cov, phi_n, beta: inverse(inverse(previous_cov) + beta * phi_n @ phi_n)
        ),
    },
    "gamma": {
        "it uses the eigenvalues of ΦᵀΦ, where those of βΦᵀΦ belong": (
            lambda Phi, alpha: _count(np.linalg.eigvalsh(Phi.T @ Phi), alpha)
        ),
        "it uses the eigenvalues of αI + βΦᵀΦ, where those of βΦᵀΦ belong": (
            lambda alpha, posterior_precision: _count(
                np.linalg.eigvalsh(posterior_precision), alpha
            )
        ),
    },
    "beta_update": {
        "N stands where N - γ belongs, as in maximum likelihood": (
            lambda Phi, t, posterior_mean: len(t) / _misfit(Phi, t, posterior_mean)
        ),
    },
    "sparsity": {
        "this is Sᵢ, from the whole of C; sᵢ leaves out basis function i (7.105)": (
            lambda Phi, A, beta: np.diag(_with_own_column(Phi, Phi, A, beta))
        ),
    },
    "quality": {
        "this is Qᵢ, from the whole of C; qᵢ leaves out basis function i (7.104)": (
            lambda Phi, t, A, beta: _with_own_column(Phi, t, A, beta)
        ),
    },
    "best_alpha": {
        "where qᵢ² ≤ sᵢ the best αᵢ is infinite, and the formula gives a negative one": (
            lambda sparsity, quality: sparsity**2 / (quality**2 - sparsity)
        ),
    },
}

TEXTBOOK = Textbook(
    RULES,
    listed(_SLIPS),
    terms={
        "posterior_precision": lambda Phi, A, beta: {"αI": A, "βΦᵀΦ": beta * Phi.T @ Phi},
        "predictive_var": lambda Phi_new, beta, posterior_cov: {
            "1/β": np.full(len(Phi_new), 1 / beta),
            "φᵀSφ": along(Phi_new, posterior_cov),
        },
        "log_evidence": _evidence_terms,
    },
)
