"""Values from elsewhere: exact arithmetic, NIST, scikit-learn and the book."""

import importlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import BayesianRidge

from bayescheck.analytic import linear
from bayescheck.builders import regression


@pytest.fixture
def oracle(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).resolve().parents[2] / "benchmarks")
    return importlib.import_module("digits")


def evidence(p):
    return linear.log_evidence(linear.weight_prior(p), linear.solve(p), p.Phi, p.t, p.beta)


def test_hard_problems_keep_seven_digits_of_exact_arithmetic(oracle):
    for make in oracle.HARD.values():
        found = oracle.hard_digits(make)
        assert min(found.values()) >= 7, found


def test_a_hard_problem_with_many_rows_and_a_prior_mean_keeps_them_too(oracle):
    """With w - m0 as the weights and t - Φm0 as the targets, the prior's mean is zero."""
    rng = np.random.default_rng(0)
    x, t = rng.integers(1990, 2021, 10_001), rng.integers(-9, 9, 10_001)
    centred = regression.curve_fit(x, t, degree=3, alpha=0.3, beta=4.0)
    m0 = np.array([3.0, -2.0, 0.0, 0.0])  # whole numbers, so the shift is exact
    shifted = replace(centred, m0=m0, t=t + centred.Phi @ m0)
    assert oracle.digits(linear.solve(shifted).mean, m0 + oracle.exact(centred)["mean"]) >= 7


@pytest.mark.parametrize("name", ["Norris", "Pontius", "Longley", "Wampler3", "Wampler4", "Filip"])
def test_the_weak_prior_limit_is_nists_certified_fit(oracle, shared, name):
    coefficients, deviations = oracle.nist_digits(shared, name)
    assert coefficients >= 7
    assert deviations >= 6.5  # Rounding Filip's powers to doubles leaves little more.


@pytest.mark.parametrize("shape", [(40, 5), (9_000, 6)])
def test_bayesian_ridge_finds_the_same_posterior_and_evidence(shape):
    rng = np.random.default_rng(1)
    design = rng.normal(0.3, 1, shape)
    t = design @ rng.normal(size=shape[1]) + rng.normal(0, 0.7, shape[0])
    no_hyperpriors = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0)
    peer = BayesianRidge(fit_intercept=False, compute_score=True, tol=1e-13, **no_hyperpriors)
    peer.fit(design, t)
    problem = regression.linear(design, t)
    posterior = linear.solve(problem)
    np.testing.assert_allclose([problem.alpha, problem.beta], [peer.lambda_, peer.alpha_], 1e-8)
    np.testing.assert_allclose(posterior.mean, peer.coef_, 1e-8)
    np.testing.assert_allclose(posterior.cov, peer.sigma_, 1e-8)
    np.testing.assert_allclose(evidence(problem), peer.scores_[-1], 1e-10)


def test_the_weak_prior_limit_is_table_1_1(shared):
    t = np.loadtxt(shared / "data/curvefitting.txt")[:, 1]
    printed = np.genfromtxt(shared / "data/prml_table_1_1.csv", delimiter=",", skip_header=1)
    for column, degree in zip(printed.T[-4:], [0, 1, 3, 9], strict=True):
        problem = regression.curve_fit(np.arange(10) / 9, t, degree=degree, alpha=1e-30, beta=1)
        # Two decimals are printed, and at degree 9 the six of each target are magnified 1e6 times.
        tolerance = {"atol": 0.005, "rtol": 1e-5 * (degree == 9)}
        np.testing.assert_allclose(linear.solve(problem).mean, column[: degree + 1], **tolerance)


def test_the_evidence_of_bishops_ten_points(shared):
    """Recomputed independently from the book's data, to three decimals."""
    x, t = np.loadtxt(shared / "data/curvefitting.txt").T
    known = [23.103, 17.884, 20.309, 13.934, 13.713, 14.359, 14.981, 15.481, 15.906, 16.290]
    ours = [
        evidence(regression.curve_fit(x, t, degree=d, alpha=5e-3, beta=11.1)) for d in range(10)
    ]
    np.testing.assert_allclose(ours, np.negative(known), atol=5e-4)
    best = regression.curve_fit(x, t, degree=3)
    assert (round(best.alpha, 5), round(best.beta, 2)) == (0.00575, 15.14)
