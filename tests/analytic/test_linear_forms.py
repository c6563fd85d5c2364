"""The linear-Gaussian core, reached by other routes.

Entries within ±3 and precisions within [0.1, 10] keep condition numbers under 1e5, so round-off
stays well under the tolerance of 1e-8.
"""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import multivariate_normal

from bayescheck.analytic import linear
from bayescheck.analytic.gaussian import Gaussian
from bayescheck.analytic.reduction import reduce_rows
from bayescheck.builders import regression
from bayescheck.builders.kernel import rvm
from bayescheck.problems.linear import PROBES

close = partial(np.testing.assert_allclose, rtol=1e-8, atol=1e-8)
shapes = st.tuples(st.integers(1, 12), st.integers(2, 7))
tables = arrays(np.float64, shapes, elements=st.floats(-3, 3))
precisions = st.floats(0.1, 10)


def fit(table, alpha, beta, prior=None):
    prior = prior or Gaussian.independent(np.zeros(table.shape[1] - 1), alpha)
    return linear.weight_posterior(prior, table[:, :-1], table[:, -1], beta)


def same(one, other):
    close(one.mean, other.mean)
    close(one.cov, other.cov)


@given(tables, precisions, precisions)
def test_updating_row_by_row_equals_one_batch(table, alpha, beta):
    belief = None
    for row in table:
        belief = fit(row[None], alpha, beta, belief)
    same(belief, fit(table, alpha, beta))


@given(tables, precisions, precisions, st.randoms())
def test_the_order_of_the_rows_does_not_matter(table, alpha, beta, random):
    shuffled = table[random.sample(range(len(table)), len(table))]
    same(fit(shuffled, alpha, beta), fit(table, alpha, beta))


@given(tables, precisions, precisions)
def test_the_predictive_variance_never_grows_with_data(table, alpha, beta):
    """PRML (3.111)."""
    variances = [
        linear.predictive_variance(fit(table[:rows], alpha, beta), table[:, :-1] + 1, beta)
        for rows in range(len(table) + 1)
    ]
    assert np.all(np.diff(variances, axis=0) <= 1e-8)


def test_no_data_gives_the_prior_and_an_evidence_of_one():
    m0, S0 = [1.0, -2.0], [[2.0, 0.6], [0.6, 0.5]]
    problem = regression.linear(np.zeros((0, 2)), [], m0=m0, S0=S0, beta=3)
    prior, posterior = linear.weight_prior(problem), linear.solve(problem)
    close(posterior.mean, m0)
    close(posterior.cov, S0)
    close(linear.log_evidence(prior, posterior, problem.Phi, problem.t, 3), 0)


def test_no_weights_leaves_only_noise(capfd):
    nothing, design, t = (
        Gaussian.independent(np.zeros(0), 2.0),
        np.zeros((2, 0)),
        np.array([1, 2.0]),
    )
    posterior = linear.weight_posterior(nothing, design, t, 4.0)
    assert posterior.cov.shape == (0, 0)
    close(linear.predictive_variance(posterior, design, 4.0), [0.25, 0.25])
    expected = multivariate_normal(np.zeros(2), 0.25).logpdf(t)
    close(linear.log_evidence(nothing, posterior, design, t, 4.0), expected)
    assert capfd.readouterr() == ("", "")  # LAPACK complains aloud of an empty matrix.


@given(tables, precisions, precisions)
def test_equal_alphas_make_the_rvm_linear(table, alpha, beta):
    x, t = table[:, :-1], table[:, -1]
    gram = np.exp(-np.sum((x[:, None] - x) ** 2, axis=-1) / 1.7**2)
    plain = regression.linear(np.c_[np.ones(len(t)), gram], t, alpha=alpha, beta=beta)
    same(linear.solve(rvm(x, t, width=1.7, alpha=alpha, beta=beta)), linear.solve(plain))


@pytest.mark.parametrize(
    ("model", "asked"), [("curve-fit", ()), ("rvm", ()), ("linear", ("m0", "S0"))]
)
def test_every_quantity_equals_its_woodbury_form(model, asked):
    """Conditioning the joint Gaussian, PRML (2.81) and (2.82), solves N×N instead of M×M."""
    for p in PROBES[model].varied(frozenset(asked)):
        marginal = p.Phi @ p.S0 @ p.Phi.T + np.eye(len(p.t)) / p.beta
        gain = np.linalg.solve(marginal, p.Phi @ p.S0).T
        mean, cov = p.m0 + gain @ (p.t - p.Phi @ p.m0), p.S0 - gain @ p.Phi @ p.S0
        posterior, new = linear.solve(p), p.Phi_new
        close(posterior.mean, mean)
        close(posterior.cov, cov)
        close(posterior.precision, p.A + p.beta * p.Phi.T @ p.Phi)
        close(linear.predictive_mean(posterior, new), new @ mean)
        spread = np.diag(new @ cov @ new.T) + 1 / p.beta
        close(linear.predictive_variance(posterior, new, p.beta), spread)
        close(linear.equivalent_kernel(posterior, new, p.Phi, p.beta), new @ gain)
        evidence = linear.log_evidence(linear.weight_prior(p), posterior, p.Phi, p.t, p.beta)
        close(evidence, multivariate_normal(p.Phi @ p.m0, marginal).logpdf(p.t))


@pytest.mark.parametrize("likeness", [0, 1e3, 1e7, np.inf])
def test_many_rows_reduce_to_the_triangle_of_one_qr(likeness):
    """Unlike columns go by way of ΦᵀΦ, and like ones block by block."""
    rng = np.random.default_rng(0)
    design = rng.normal(size=(25_001, 3))
    design[:, 2] = design[:, 1] + design[:, 2] / (1 + likeness)
    t = design @ [1, -2, 3] + rng.normal(0, 1e-5, len(design))
    triangle, whole = reduce_rows(design, t), np.c_[design, t]
    close(triangle.T @ triangle, whole.T @ whole)
    assert not np.tril(triangle, -1).any()
    if np.isfinite(likeness):  # QR keeps the small entries to 1e-16 times the condition number.
        expected = np.abs(np.diag(np.linalg.qr(whole, mode="r")))
        np.testing.assert_allclose(
            np.abs(np.diag(triangle)), expected, rtol=1e-13 * (1e3 + likeness)
        )


def test_many_like_columns_reduce_to_the_same_products():
    table = 100 + np.random.default_rng(0).normal(size=(700, 300))
    triangle = reduce_rows(table[:, :-1], table[:, -1])
    close(triangle.T @ triangle, table.T @ table)


def test_a_column_of_zeros_among_many_rows_keeps_its_prior():
    table = np.random.default_rng(0).normal(size=(30_000, 3)) * [0, 1, 1]
    posterior, without = fit(table, 0.5, 2.0), fit(table[:, 1:], 0.5, 2.0)
    close(posterior.mean, [0, *without.mean])
    close(np.diag(posterior.cov), [2, without.cov.item()])
