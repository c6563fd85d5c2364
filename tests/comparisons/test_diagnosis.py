import numpy as np
import pytest
from formulas import LOG_2PI, PUBLISHED_MISTAKES, RIGHT, cov, evidence, precision, thin_svd
from numpy.linalg import inv, slogdet

import bayescheck as bc

mean, variance = RIGHT["posterior_mean"], RIGHT["predictive_var"]

# None of these is in the table of slips.
GENERAL_FITS = [
    ("posterior_cov", lambda Phi, A, beta: 2 * cov(Phi, A, beta), "times 2"),
    ("posterior_cov", lambda Phi, A, beta: cov(Phi, A, beta) / beta, "times 1/β"),
    ("posterior_cov", lambda Phi, A, beta: cov(Phi, A, beta) / len(Phi), "times 1/N"),
    ("posterior_cov", lambda Phi, A, beta: cov(Phi, A, 1 / beta), "1/β stands where β belongs"),
    ("posterior_cov", lambda Phi, A, beta: cov(Phi, 3 * A, beta), "αI is multiplied by 3"),
    (
        "posterior_cov",
        lambda Phi, A, beta: cov(Phi, A + 1e-4 * np.eye(len(A)), beta),
        "0.0001 is added to the diagonal",
    ),
    ("posterior_mean", lambda Phi, t, A, beta: mean(Phi, t, A, beta) / beta, "times 1/β"),
    ("posterior_mean", lambda Phi, t, A, beta: -mean(Phi, t, A, beta), "wrong sign"),
    (
        "posterior_mean",
        lambda Phi, t, alpha, beta: alpha**2 * mean(Phi, t, alpha * np.eye(Phi.shape[1]), beta),
        "times α²",
    ),
    (
        "predictive_var",
        lambda Phi, Phi_new, A, beta: variance(Phi, Phi_new, A, beta) ** 0.5,
        "square root",
    ),
    (
        "predictive_var",
        lambda Phi, Phi_new, A, beta: variance(Phi, Phi_new, inv(A), beta),
        "in the posterior precision",
    ),
    (
        "predictive_mean",
        lambda Phi, Phi_new, t, A, beta: Phi_new @ mean(Phi, t, A, beta**2),
        "β² stands",
    ),
    (
        "log_evidence",
        lambda Phi, t, A, beta: evidence(Phi, t, A, beta) - slogdet(A)[1] / 2,
        "(M/2) ln α is missing",
    ),
    (
        "log_evidence",
        lambda Phi, t, A, beta: evidence(Phi, t, A, beta) + len(A) / 2 * LOG_2PI,
        "× M is added",
    ),
    ("log_evidence", lambda Phi, t, A, beta: np.exp(evidence(Phi, t, A, beta)), "exponential"),
    (
        "log_evidence",
        lambda Phi, t, A, beta: (
            evidence(Phi, t, A, beta) + slogdet(A)[1] / 2 + len(t) / 2 * LOG_2PI
        ),
        "is multiplied by 2; the term -(N/2) ln 2π is missing",
    ),
]


@pytest.mark.parametrize(("quantity", "formula", "words"), PUBLISHED_MISTAKES + GENERAL_FITS)
def test_a_mistake_fails_and_is_named(quantity, formula, words):
    result = bc.verify("linear", **{quantity: formula})
    assert result.verdict == "fail"
    (finding,) = result.findings
    assert words in finding.mistake
    assert "PRML" in finding.mistake


def test_no_mistake_is_named_that_does_not_give_the_numbers():
    result = bc.verify(
        "linear", posterior_mean=lambda Phi, t, A, beta: np.tanh(mean(Phi, t, A, beta))
    )
    assert "cause is unknown" in result.findings[0].mistake


@pytest.mark.parametrize(
    ("model", "formula", "words"),
    [
        (
            "linear",
            lambda Phi, alpha, beta: inv(alpha + beta * Phi.T @ Phi),
            "only with one weight.",
        ),
        ("linear", lambda Phi, A: cov(Phi, A, 1), "only when β = 1."),
        ("linear", thin_svd, "only if N ≥ M."),
        (
            "rvm",
            lambda Phi, alpha, beta: cov(Phi, alpha.mean() * np.eye(len(alpha)), beta),
            "αᵢ are equal",
        ),
    ],
)
def test_it_says_where_the_formula_holds(model, formula, words):
    assert words in bc.verify(model, posterior_cov=formula).findings[0].holds


def test_the_counterexample_is_small_and_gives_the_values_that_it_states():
    def wrong(Phi, alpha, beta):
        return alpha + beta * Phi.T @ Phi

    code = bc.verify("linear", posterior_precision=wrong).findings[0].counterexample
    scope = {"posterior_precision": wrong}
    exec(code, scope)
    Phi, alpha, beta = scope["Phi"], scope["alpha"], scope["beta"]
    yours, right = (eval(line.partition(": ")[2]) for line in code.splitlines()[-2:])
    assert Phi.shape == (1, 2)
    assert np.all(Phi % 1 == 0)
    np.testing.assert_allclose(yours, wrong(Phi, alpha, beta))
    np.testing.assert_allclose(right, precision(Phi, alpha * np.eye(2), beta))


def test_later_quantities_inherit_whether_they_ask_for_the_wrong_one_or_repeat_it():
    result = bc.verify(
        "linear",
        posterior_cov=lambda Phi, A: cov(Phi, A, 1),
        posterior_mean=lambda Phi, t, beta, posterior_cov: beta * posterior_cov @ Phi.T @ t,
        predictive_var=lambda Phi, Phi_new, A, beta: (
            1 / beta + np.diag(Phi_new @ cov(Phi, A, 1) @ Phi_new.T)
        ),
        predictive_mean=lambda Phi_new, posterior_mean: 2 * Phi_new @ posterior_mean,
    )
    assert result.findings[0].quantity == "posterior_cov"
    assert {finding.quantity: finding.kind for finding in result.findings} == {
        "posterior_cov": "wrong",
        "predictive_mean": "wrong",
        "posterior_mean": "inherited",
        "predictive_var": "inherited",
    }


@pytest.mark.parametrize(
    ("model", "quantity", "formula", "words"),
    [
        ("unknown-noise", "posterior_shape", lambda a0, N: a0 + N, "N/2"),
        (
            "gp",
            "predictive_var",
            lambda K, K_new, k_new, beta: (
                k_new - np.diag(K_new @ inv(K + np.eye(len(K)) / beta) @ K_new.T)
            ),
            "1/β is missing",
        ),
        ("beta-binomial", "predictive_prob", lambda m, N: m / N, "maximum-likelihood"),
        (
            "dirichlet",
            "log_evidence",
            lambda log_sequence_evidence: log_sequence_evidence,
            "one given order",
        ),
        ("logistic", "posterior_cov", lambda Phi, A: inv(A + Phi.T @ Phi), "y(1 - y)"),
        (
            "rvm",
            "best_alpha",
            lambda sparsity, quality: sparsity**2 / (quality**2 - sparsity),
            "infinite",
        ),
    ],
)
def test_other_models_mistakes_are_named(model, quantity, formula, words):
    result = bc.verify(model, **{quantity: formula})
    assert result.verdict == "fail"
    assert words in result.findings[0].mistake
