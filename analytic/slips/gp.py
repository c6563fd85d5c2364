"""The textbook route to the results of Gaussian process regression, and its slips."""

from typing import Any

import numpy as np

from bayescheck.analytic.slips.textbook import LOG_2PI, Textbook, along, listed, log_det, summed


def _inverse_C(K: Any, beta: Any) -> Any:
    return np.linalg.inv(K + np.eye(len(K)) / beta)


def _variance_terms(K: Any, K_new: Any, k_new: Any, beta: Any) -> dict[str, Any]:
    noise = np.full(len(k_new), 1 / beta)
    return {"k(x, x)": k_new, "1/β": noise, "-kᵀC⁻¹k": -along(K_new, _inverse_C(K, beta))}


def _evidence_terms(K: Any, t: Any, beta: Any) -> dict[str, Any]:
    return {
        "-½ ln|C|": log_det(_inverse_C(K, beta)) / 2,
        "-½ tᵀC⁻¹t": -t @ _inverse_C(K, beta) @ t / 2,
        "-(N/2) ln 2π": -len(t) / 2 * LOG_2PI,
    }


TEXTBOOK = Textbook(
    rules={
        "predictive_mean": lambda K, K_new, t, beta: K_new @ _inverse_C(K, beta) @ t,
        "predictive_var": summed(_variance_terms),
        "log_evidence": summed(_evidence_terms),
    },
    slips=listed(
        {
            "predictive_mean": {
                "1/β is added to every entry of K, and not only to the diagonal": (
                    lambda K, K_new, t, beta: K_new @ np.linalg.solve(K + 1 / beta, t)
                ),
                "the noise I/β is missing from C = K + I/β": (
                    lambda K, K_new, t: K_new @ np.linalg.solve(K, t)
                ),
            },
        }
    ),
    terms={"predictive_var": _variance_terms, "log_evidence": _evidence_terms},
)
