"""The textbook route to the normal-gamma results, and its slips."""

from math import lgamma
from typing import Any

import numpy as np

from bayescheck.analytic.slips.textbook import (
    LOG_2PI,
    Textbook,
    along,
    inverse,
    listed,
    log_det,
    summed,
)


def _rate_terms(
    t: Any, m0: Any, S0: Any, b0: Any, posterior_mean: Any, posterior_scale: Any
) -> dict[str, Any]:
    return {
        "b₀": b0,
        "½ m₀ᵀS₀⁻¹m₀": m0 @ inverse(S0) @ m0 / 2,
        "½ tᵀt": t @ t / 2,
        "-½ mᵀS⁻¹m": -posterior_mean @ inverse(posterior_scale) @ posterior_mean / 2,
    }


def _evidence_terms(
    N: Any,
    S0: Any,
    a0: Any,
    b0: Any,
    posterior_scale: Any,
    posterior_shape: Any,
    posterior_rate: Any,
) -> dict[str, Any]:
    return {
        "-(N/2) ln 2π": -N / 2 * LOG_2PI,
        "a₀ ln b₀": a0 * np.log(b0),
        "-a ln b": -posterior_shape * np.log(posterior_rate),
        "ln Γ(a)": lgamma(posterior_shape),
        "-ln Γ(a₀)": -lgamma(a0),
        "½ ln|S|": log_det(posterior_scale) / 2,
        "-½ ln|S₀|": -log_det(S0) / 2,
    }


TEXTBOOK = Textbook(
    rules={
        "posterior_scale": lambda Phi, S0: inverse(inverse(S0) + Phi.T @ Phi),
        "posterior_mean": lambda Phi, t, m0, S0, posterior_scale: (
            posterior_scale @ (inverse(S0) @ m0 + Phi.T @ t)
        ),
        "posterior_shape": lambda N, a0: a0 + N / 2,
        "posterior_rate": summed(_rate_terms),
        "predictive_mean": lambda Phi_new, posterior_mean: Phi_new @ posterior_mean,
        "predictive_precision": lambda Phi_new, posterior_scale, posterior_shape, posterior_rate: (
            posterior_shape / posterior_rate / (1 + along(Phi_new, posterior_scale))
        ),
        "predictive_dof": lambda posterior_shape: 2 * posterior_shape,
        "predictive_var": lambda predictive_precision, predictive_dof: (
            predictive_dof / (predictive_dof - 2) / predictive_precision
        ),
        "log_evidence": summed(_evidence_terms),
    },
    slips=listed(
        {
            "posterior_scale": {
                "S₀ stands where S₀⁻¹ belongs": lambda Phi, S0: inverse(S0 + Phi.T @ Phi),
            },
            "posterior_mean": {
                "the prior mean's term S₀⁻¹m₀ is missing": (
                    lambda Phi, t, posterior_scale: posterior_scale @ Phi.T @ t
                ),
            },
            "posterior_shape": {
                "N stands where N/2 belongs": lambda N, a0: a0 + N,
                "the M/2 from the weights' prior is counted, though it cancels with the "
                "posterior's": lambda N, M, a0: a0 + (N + M) / 2,
            },
            "predictive_precision": {
                "the 1 in 1 + φᵀSφ, which is the noise, is missing": (
                    lambda Phi_new, posterior_scale, posterior_shape, posterior_rate: (
                        posterior_shape / posterior_rate / along(Phi_new, posterior_scale)
                    )
                ),
            },
            "predictive_var": {
                "this is the Student t's squared scale 1/λ; its variance is ν/(ν - 2) times that": (
                    lambda predictive_precision: 1 / predictive_precision
                ),
            },
        }
    ),
    terms={"posterior_rate": _rate_terms, "log_evidence": _evidence_terms},
)
