"""Formulas as users write them: right ones in several forms, and mistakes that people have made."""

import numpy as np
from numpy.linalg import cholesky, eigh, inv, slogdet, solve, svd

LOG_2PI = np.log(2 * np.pi)


def precision(Phi, A, beta):
    return A + beta * Phi.T @ Phi


def cov(Phi, A, beta):
    return inv(precision(Phi, A, beta))


def by_cholesky(Phi, A, beta):
    root = inv(cholesky(precision(Phi, A, beta)))
    return root.T @ root


def by_woodbury(Phi, A, beta):
    prior = inv(A)
    return prior - prior @ Phi.T @ solve(marginal(Phi, A, beta), Phi @ prior)


def by_eigenvalues(Phi, A, beta):
    values, vectors = eigh(precision(Phi, A, beta))
    return vectors / values @ vectors.T


def with_jitter(Phi, A, beta):
    return inv(precision(Phi, A, beta) + 1e-12 * np.eye(len(A)))


def marginal(Phi, A, beta):
    return np.eye(len(Phi)) / beta + Phi @ inv(A) @ Phi.T


def family(covariance):
    """Every quantity, each worked out afresh from one way of finding the covariance."""

    def mean(Phi, t, A, beta):
        return beta * covariance(Phi, A, beta) @ Phi.T @ t

    def evidence(Phi, t, A, beta):
        m, S = mean(Phi, t, A, beta), covariance(Phi, A, beta)
        energy = beta * np.sum((t - Phi @ m) ** 2) + m @ A @ m
        return (slogdet(A)[1] + slogdet(S)[1] + len(t) * (np.log(beta) - LOG_2PI) - energy) / 2

    return {
        "posterior_precision": precision,
        "posterior_cov": covariance,
        "posterior_mean": mean,
        "predictive_mean": lambda Phi, Phi_new, t, A, beta: Phi_new @ mean(Phi, t, A, beta),
        "predictive_var": lambda Phi, Phi_new, A, beta: (
            1 / beta + np.diag(Phi_new @ covariance(Phi, A, beta) @ Phi_new.T)
        ),
        "log_evidence": evidence,
    }


FORMS = [cov, by_cholesky, by_woodbury, by_eigenvalues, with_jitter]
RIGHT = family(cov)


def thin_svd(Phi, alpha, beta):
    _, values, rows = svd(Phi, full_matrices=False)
    return rows.T @ np.diag(1 / (alpha + beta * values**2)) @ rows


def ridge_variance(Phi, Phi_new, alpha, beta):
    ridge = inv(alpha / beta * np.eye(Phi.shape[1]) + Phi.T @ Phi)
    return 1 / beta + np.diag(Phi_new @ ridge @ Phi_new.T)


def unscaled_gamma(Phi, alpha):
    values = np.linalg.eigvalsh(Phi.T @ Phi)
    return np.sum(values / (alpha + values))


evidence = RIGHT["log_evidence"]

# The quantity, the formula, and words that its diagnosis must have.
PUBLISHED_MISTAKES = [
    (
        "posterior_precision",
        lambda Phi, alpha, beta: alpha + beta * sum(p @ p for p in Phi),
        "inner product",
    ),
    ("posterior_precision", lambda Phi, alpha, beta: alpha + beta * Phi.T @ Phi, "every entry"),
    ("posterior_precision", lambda Phi, A, beta: inv(A) + beta * Phi.T @ Phi, "prior variance"),
    ("posterior_cov", precision, "inverse"),
    ("posterior_cov", thin_svd, "thin SVD"),
    (
        "predictive_var",
        lambda Phi_new, beta, posterior_cov: beta + np.diag(Phi_new @ posterior_cov @ Phi_new.T),
        "noise precision",
    ),
    ("predictive_var", ridge_variance, "divided by β"),
    (
        "predictive_var",
        lambda Phi_new, beta, posterior_cov: 1 / beta + Phi_new @ posterior_cov @ Phi_new.T,
        "only its diagonal",
    ),
    (
        "log_evidence",
        lambda Phi, t, A, beta: evidence(Phi, t, A, beta) - slogdet(cov(Phi, A, beta))[1],
        "+½ ln det S",
    ),
    (
        "log_evidence",
        lambda Phi, t, A, beta: evidence(Phi, t, A, beta) + (len(t) - len(A)) / 2 * LOG_2PI,
        "(M/2) ln 2π",
    ),
    ("gamma", unscaled_gamma, "eigenvalues of ΦᵀΦ"),
]
