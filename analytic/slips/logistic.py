"""The textbook route to the Laplace approximation, and its slips."""

from typing import Any

import numpy as np
from scipy.special import expit, log_expit

from bayescheck.analytic.slips.textbook import (
    INVERSION_SLIPS,
    Rule,
    Textbook,
    along,
    inverse,
    listed,
    log_det,
    summed,
)


def _precision_terms(Phi: Any, A: Any, posterior_mean: Any) -> dict[str, Any]:
    y = expit(Phi @ posterior_mean)
    return {"A": A, "ΦᵀBΦ": Phi.T * (y * (1 - y)) @ Phi}


def _evidence_terms(
    Phi: Any, t: Any, A: Any, posterior_mean: Any, posterior_cov: Any
) -> dict[str, Any]:
    return {
        "ln p(t|w)": np.sum(log_expit((2 * t - 1) * (Phi @ posterior_mean))),
        "-½ wᵀAw": -posterior_mean @ A @ posterior_mean / 2,
        "½ ln|A|": log_det(A) / 2,
        "½ ln|S|": log_det(posterior_cov) / 2,
    }


_SLIPS: dict[str, dict[str, Rule]] = {
    "posterior_precision": {
        "the weights y(1 - y) are missing from ΦᵀBΦ": lambda Phi, A: A + Phi.T @ Phi,
        "the curvature is taken at w = 0, not at the mode": (lambda Phi, A: A + Phi.T @ Phi / 4),
        "y stands where y(1 - y) belongs": lambda Phi, A, posterior_mean: (
            A + Phi.T * expit(Phi @ posterior_mean) @ Phi
        ),
    },
    "posterior_mean": {
        "the targets are fitted by least squares, with no sigmoid": (
            lambda Phi, t, A: inverse(A + Phi.T @ Phi) @ Phi.T @ t
        ),
        "this is the prior's mean: no step was taken": lambda m0: m0,
        "this is one Newton step from zero; the steps must go on until they settle": (
            lambda Phi, t, A: inverse(A + Phi.T @ Phi / 4) @ Phi.T @ (t - 0.5)
        ),
    },
    "posterior_cov": INVERSION_SLIPS,
    "predictive_prob": {
        "it is not moderated: σ(μ) stands where σ(κμ) belongs": (
            lambda activation_mean: expit(activation_mean)
        ),
        "κ lacks its square root": lambda activation_mean, activation_var: expit(
            activation_mean / (1 + np.pi * activation_var / 8)
        ),
        "the activation is divided by κ, where it should be multiplied": (
            lambda activation_mean, activation_var: expit(
                activation_mean * np.sqrt(1 + np.pi * activation_var / 8)
            )
        ),
    },
}

TEXTBOOK = Textbook(
    rules={
        "posterior_precision": summed(_precision_terms),
        "posterior_cov": lambda posterior_precision: inverse(posterior_precision),
        "activation_mean": lambda Phi_new, posterior_mean: Phi_new @ posterior_mean,
        "activation_var": lambda Phi_new, posterior_cov: along(Phi_new, posterior_cov),
        "predictive_prob": lambda activation_mean, activation_var: expit(
            activation_mean / np.sqrt(1 + np.pi * activation_var / 8)
        ),
        "log_evidence": summed(_evidence_terms),
    },
    slips=listed(_SLIPS),
    terms={"posterior_precision": _precision_terms, "log_evidence": _evidence_terms},
)
