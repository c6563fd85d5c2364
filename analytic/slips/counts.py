"""The textbook route to the beta and Dirichlet results, and its slips."""

import numpy as np

from bayescheck.analytic.slips.textbook import Textbook, listed

_MODE = "this is the posterior's mode, not its mean"
_NO_PRIOR = "this is the maximum-likelihood estimate, which ignores the prior"
_NO_PLUS_ONE = "the denominator lacks its + 1"

BETA_BINOMIAL = Textbook(
    rules={
        "posterior_a": lambda a, m: a + m,
        "posterior_b": lambda b, l: b + l,
        "posterior_mean": lambda posterior_a, posterior_b: (
            posterior_a / (posterior_a + posterior_b)
        ),
        "posterior_var": lambda posterior_a, posterior_b, posterior_mean: (
            posterior_mean * (1 - posterior_mean) / (posterior_a + posterior_b + 1)
        ),
        "predictive_prob": lambda posterior_mean: posterior_mean,
    },
    slips=listed(
        {
            "posterior_a": {
                "this is the exponent of μ, which is one less than the parameter": (
                    lambda a, m: a + m - 1
                ),
                "the zeros l are counted where the ones m belong": lambda a, l: a + l,
            },
            "posterior_b": {
                "all N trials are counted where only the zeros l belong": lambda b, N: b + N,
                "the ones m are counted where the zeros l belong": lambda b, m: b + m,
            },
            "posterior_mean": {
                _MODE: lambda a, b, m, N: (a + m - 1) / (a + b + N - 2),
                _NO_PRIOR: lambda m, N: m / N,
                "this is the chance of a zero, not of a one": lambda a, b, l, N: (
                    (b + l) / (a + b + N)
                ),
            },
            "posterior_var": {
                _NO_PLUS_ONE: lambda a, b, m, l: (a + m) * (b + l) / (a + b + m + l) ** 3,
            },
        }
    ),
)

DIRICHLET = Textbook(
    rules={
        "posterior_alpha": lambda alpha, m: alpha + m,
        "posterior_mean": lambda posterior_alpha: posterior_alpha / posterior_alpha.sum(),
        "posterior_cov": lambda posterior_alpha, posterior_mean: (
            (np.diag(posterior_mean) - np.outer(posterior_mean, posterior_mean))
            / (posterior_alpha.sum() + 1)
        ),
        "predictive_prob": lambda posterior_mean: posterior_mean,
    },
    slips=listed(
        {
            "posterior_alpha": {
                "these are the exponents of the μₖ, which are one less than the parameters": (
                    lambda alpha, m: alpha + m - 1
                ),
            },
            "posterior_mean": {
                _MODE: lambda alpha, m: (alpha + m - 1) / np.sum(alpha + m - 1),
                _NO_PRIOR: lambda m, N: m / N,
            },
            "posterior_cov": {
                _NO_PLUS_ONE: lambda posterior_alpha, posterior_mean: (
                    (np.diag(posterior_mean) - np.outer(posterior_mean, posterior_mean))
                    / posterior_alpha.sum()
                ),
            },
        }
    ),
)
