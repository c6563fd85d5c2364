"""The updates of α and β, from the N×N covariance C of PRML (7.86) and from the evidence."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from flint import arb_mat, ctx
from scipy.stats import multivariate_normal

from bayescheck.analytic import linear, updates
from bayescheck.builders import regression
from bayescheck.problems.linear import PROBES

close = partial(np.testing.assert_allclose, rtol=1e-8, atol=1e-10)
SPARSE, SHARED_ALPHA = (PROBES[model].varied(frozenset()) for model in ("rvm", "linear"))


def marginal(p):
    return p.Phi @ p.S0 @ p.Phi.T + np.eye(len(p.t)) / p.beta


def slopes(p):
    """Return the evidence's derivatives in each ln αᵢ and in ln β, by PRML (6.70)."""
    inverse = np.linalg.inv(marginal(p))
    in_cov = (np.outer(inverse @ p.t, inverse @ p.t) - inverse) / 2
    return -np.diag(p.Phi.T @ in_cov @ p.Phi) / p.alpha, -np.trace(in_cov) / p.beta


def test_gamma_is_the_sum_over_eigenvalues():
    for p in SHARED_ALPHA:
        eigenvalues = np.linalg.eigvalsh(p.beta * p.Phi.T @ p.Phi)
        gamma = updates.gamma(linear.solve(p), p.alpha)
        assert gamma.shape == ()
        close(gamma, np.sum(eigenvalues / (p.alpha + eigenvalues)))


@pytest.mark.parametrize("problems", [SPARSE, SHARED_ALPHA], ids=["each", "one"])
def test_each_update_moves_by_the_slope_of_the_evidence(problems):
    for p in problems:
        posterior, rows = linear.solve(p), len(p.t)
        pool = np.asarray if np.ndim(p.alpha) else np.sum
        gammas = np.diag(p.Phi.T @ np.linalg.solve(marginal(p), p.Phi)) / p.alpha
        in_alpha, in_beta = slopes(p)
        close(updates.gamma(posterior, p.alpha), pool(gammas))
        close(
            p.alpha / updates.alpha_update(posterior, p.alpha),
            1 - 2 * pool(in_alpha) / pool(gammas),
        )
        new_beta = updates.beta_update(posterior, p.Phi, p.t, p.alpha)
        close(p.beta / new_beta, 1 - 2 * in_beta / (rows - gammas.sum()))
        mean_slope = in_alpha if np.ndim(p.alpha) else in_alpha.mean()
        close(p.alpha / updates.em_alpha_update(posterior, p.alpha), 1 - 2 * mean_slope)
        em_beta = updates.em_beta_update(posterior, p.Phi, p.t, p.alpha, p.beta)
        close(p.beta / em_beta, 1 - 2 * in_beta / rows)


def left_out(p):
    """Return sᵢ and qᵢ from their definitions, in exact arithmetic."""
    found = []
    with ctx.workprec(256):
        Phi, t = arb_mat(p.Phi.tolist()), arb_mat(p.t[None].tolist())
        for i, column in enumerate(p.Phi.T):
            others = p.S0.copy()
            others[i, i] = 0
            noise = arb_mat((np.eye(len(p.t)) / p.beta).tolist())
            C = Phi * arb_mat(others.tolist()) * Phi.transpose() + noise
            phi = arb_mat(column[:, None].tolist())
            solved = C.solve(phi)
            found.append([float((phi.transpose() * solved)[0, 0]), float((t * solved)[0, 0])])
    return np.transpose(found)


def test_sparsity_and_quality_hold_their_digits_at_extreme_alphas():
    extreme = replace(SPARSE[5], alpha=np.array([1e-9, 1e11, 1.0]), beta=1e3)
    tight = [replace(p, alpha=p.alpha * 1e6) for p in SPARSE[:6]]
    nearly_tight = replace(SPARSE[5], alpha=np.array([1.0, 4e3, 1e4]), beta=2.0)
    x, t = np.arange(1950, 2020, 3), np.arange(24) % 5
    years = regression.linear(x, t, degree=4, alpha=np.ones(5), beta=9)
    for p in [*SPARSE[:6], *tight, nearly_tight, extreme, years]:
        ours = updates.sparsity_and_quality(linear.solve(p), p.Phi, p.t, p.alpha, p.beta)
        np.testing.assert_allclose(ours, left_out(p), rtol=1e-8)


def test_the_best_alpha_maximises_the_evidence_in_that_weight():
    pruned = []
    for p in SPARSE[:6]:
        found = updates.sparsity_and_quality(linear.solve(p), p.Phi, p.t, p.alpha, p.beta)
        for i, best in enumerate(updates.best_alpha(*found)):
            alphas = [np.where(np.arange(len(p.alpha)) == i, a, p.alpha) for a in (best, 1e3)]
            at_best, elsewhere = (replace(p, alpha=np.minimum(a, 1e12)) for a in alphas)
            heights = [
                multivariate_normal(cov=marginal(q)).logpdf(p.t) for q in (at_best, elsewhere)
            ]
            assert heights[0] > heights[1]
            close(slopes(at_best)[0][i], 0)
            pruned.append(best == np.inf)
    assert set(pruned) == {True, False}


def test_zero_targets_send_the_updates_to_infinity_without_a_warning():
    p = regression.linear([[1.0], [2.0]], [0, 0], alpha=2, beta=3)
    with np.errstate(all="raise"):
        assert updates.alpha_update(linear.solve(p), p.alpha) == np.inf
        assert updates.beta_update(linear.solve(p), p.Phi, p.t, p.alpha) == np.inf
        assert updates.best_alpha(np.array([4.0]), np.array([2.0])) == np.inf
