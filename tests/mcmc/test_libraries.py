"""What we assume of PyMC, nutpie and ArviZ, each set against SciPy or a known answer."""

import sys

import arviz as az
import numpy as np
import pymc as pm
import pytest
from scipy import stats
from scipy.signal import lfilter

import bayescheck as bc
from bayescheck.mcmc import linear, nuts, statistics, unknown_noise
from bayescheck.mcmc.density import Frame
from bayescheck.mcmc.own_model import compile_model
from bayescheck.mcmc.whitening import whiten
from bayescheck.problems.unknown_noise import PROBES

RNG = np.random.default_rng(0)


def at(density, theta):
    return density.seen_from(Frame(np.zeros(density.size), np.eye(density.size)))(np.array(theta))


def standard_normal(z):
    return -z @ z / 2, -z


def test_gamma_takes_a_rate_chol_is_a_covariances_and_the_log_transform_has_its_jacobian():
    p = PROBES.named(frozenset())["tall probe"]
    density = unknown_noise.encode(p).density
    theta = RNG.normal(size=density.size)
    beta, w, noise = np.exp(theta[0]), theta[1:4], theta[4:]
    expected = (
        stats.gamma.logpdf(beta, p.a0, scale=1 / p.b0)
        + stats.multivariate_normal.logpdf(w, p.m0, p.S0 / beta)
        + stats.norm.logpdf(p.t, p.Phi @ w, beta**-0.5).sum()
        + stats.norm.logpdf(noise).sum()
    )
    assert at(density, theta)[0] == pytest.approx(expected + theta[0], rel=1e-12)


def test_the_simplex_transforms_jacobian_is_the_classes_times_the_product():
    alpha = np.array([2.0, 3.0, 4.0])
    with pm.Model() as model:
        pm.Dirichlet("mu", alpha)
    density, theta = compile_model(model)[0], np.array([0.3, -0.7])
    mu = density.variables(theta)["mu"]
    columns = [
        density.variables(theta + h)["mu"] - density.variables(theta - h)["mu"]
        for h in 1e-6 * np.eye(2)
    ]
    jacobian = abs(np.linalg.det(np.array(columns)[:, :2] / 2e-6))
    assert jacobian == pytest.approx(3 * mu.prod(), rel=1e-8)
    assert at(density, theta)[0] == pytest.approx(
        stats.dirichlet.logpdf(mu, alpha) + np.log(jacobian), rel=1e-8
    )


def test_the_gradient_is_uphill_in_whitened_space_and_whitening_makes_hard_data_round():
    x = np.linspace(1990, 2020, 20)
    density = linear.encode(bc.curve_fit(x, np.sin(x), degree=5, alpha=0.01, beta=10)).density
    frame, settled = whiten(density)
    z = RNG.normal(size=density.size)
    assert settled
    np.testing.assert_allclose(density.seen_from(frame)(z)[1], -z, atol=0.01)


def test_a_chain_drops_its_tuning_and_keeps_each_draws_own_log_density():
    z, found = nuts.chain(standard_normal, np.full(3, 50.0), 500, nuts.Tuning(100), seed=1)
    assert z.shape == (500, 3)
    assert np.abs(z).max() < 6
    np.testing.assert_allclose(found["lp"], -np.sum(z**2, axis=1) / 2)


def test_a_chain_depends_on_its_seed_alone_and_leaves_no_thread_state_behind():
    before = len(sys._current_exceptions())
    first, again, other = (
        nuts.chain(standard_normal, np.zeros(2), 50, nuts.Tuning(20), seed)[0] for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.any(first == other)
    assert len(sys._current_exceptions()) <= before


def test_different_problems_do_not_share_their_luck():
    draws = [
        bc.verify(bc.linear([1.0], [t], alpha=1, beta=1)).draws.posterior["w"].ravel()
        for t in (1, 2)
    ]
    assert abs(np.corrcoef(draws)[0, 1]) < 0.1


def test_standard_errors_match_the_spread_of_many_chains_in_any_units():
    chains = 1e-20 * lfilter([1], [1, -0.6], RNG.normal(size=(500, 4, 1000)))
    series = statistics.series(chains)
    # 500 replicates pin a standard deviation to 3%.
    assert np.mean(np.sqrt(series.variance / series.ess_mean)) / series.mean.std() == pytest.approx(
        1, abs=0.1
    )
    assert np.mean(
        series.variance_error * series.variance
    ) / series.variance.std() == pytest.approx(1, abs=0.1)


def test_the_summary_is_arvizs_own():
    result = bc.verify(bc.linear(np.eye(2), [1, 2], alpha=1, beta=2))
    theirs = az.summary(az.from_dict({"posterior": result.draws.posterior}), round_to="none")
    for row in result.sampling.summary:
        for column in ("mean", "sd", "mcse_mean", "mcse_sd", "ess_bulk", "ess_tail", "r_hat"):
            assert getattr(row, column) == pytest.approx(theirs.loc[row.name, column], rel=1e-3), (
                column
            )


def test_the_tail_index_tells_which_moments_exist():
    draws = np.stack([RNG.normal(size=(4, 2000)), RNG.standard_cauchy((4, 2000))], axis=-1)
    normal, cauchy = statistics.describe("x", draws, None, True).shape.tail_index
    assert normal < 0.3 < 0.5 < cauchy
