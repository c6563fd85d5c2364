"""Unknown noise, the Gaussian process, counts and classes, each by a second route."""

import math
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from bayescheck.analytic import counts, gp, linear, logistic, unknown_noise
from bayescheck.analytic.gaussian import Gaussian
from bayescheck.builders import classes, kernel, regression
from bayescheck.problems import logistic as logistic_problems
from bayescheck.problems import unknown_noise as noise_problems
from bayescheck.problems.errors import InputError

close = partial(np.testing.assert_allclose, rtol=1e-8, atol=1e-10)


def log_marginal(p, design, t):
    """With w and β integrated out, the targets are a multivariate Student's t."""
    shape = p.b0 / p.a0 * (np.eye(len(t)) + design @ p.S0 @ design.T)
    return stats.multivariate_t(design @ p.m0, shape, df=2 * p.a0).logpdf(t)


def log_normal_gamma(mean, cov, shape, rate, w, beta):
    in_w = stats.multivariate_normal(mean, cov / beta).logpdf(w)
    return in_w + stats.gamma(shape, scale=1 / rate).logpdf(beta)


@pytest.mark.parametrize("p", noise_problems.PROBES.varied(frozenset())[:8])
def test_unknown_noise_obeys_bayes_theorem(p):
    after = unknown_noise.solve(p)
    evidence = unknown_noise.log_evidence(unknown_noise.prior(p), after, len(p.t))
    close(evidence, log_marginal(p, p.Phi, p.t))
    for w, beta in [(p.m0, 0.7), (p.m0 + 1, 2.0), (-p.m0, 3.1)]:
        joint = log_normal_gamma(p.m0, p.S0, p.a0, p.b0, w, beta)
        joint += stats.norm(p.Phi @ w, beta**-0.5).logpdf(p.t).sum()
        ours = (after.weights.mean, after.weights.cov, after.shape, after.rate)
        close(log_normal_gamma(*ours, w, beta), joint - evidence)

    scales = unknown_noise.predictive_precision(after, p.Phi_new) ** -0.5
    student = stats.t(unknown_noise.predictive_dof(after), p.Phi_new @ after.weights.mean, scales)
    with_new = [log_marginal(p, np.vstack([p.Phi, row]), [*p.t, 1.3]) for row in p.Phi_new]
    close(student.logpdf(1.3), np.array(with_new) - evidence)
    close(unknown_noise.predictive_variance(after, p.Phi_new), student.var())


@pytest.mark.parametrize("a0", [0.3, 0.5, 0.6])
def test_the_predictive_variance_is_infinite_up_to_two_degrees_of_freedom(a0):
    p = regression.unknown_noise(None, [1.0], a0=a0, b0=1, alpha=1)
    after = unknown_noise.solve(p)
    student = stats.t(2 * a0 + 1, scale=unknown_noise.predictive_precision(after, p.Phi) ** -0.5)
    close(unknown_noise.predictive_variance(after, p.Phi), student.var())


@pytest.mark.parametrize("rows", [1, 2, 9])
def test_a_process_with_the_linear_kernel_is_linear_regression(rows):
    rng = np.random.default_rng(rows)
    x, t = rng.normal(0.4, 1, (rows, 3)), rng.normal(size=rows)
    x[-1] = x[0]
    given = {"alpha": 0.6, "beta": 3.5, "x_new": rng.normal(size=(4, 3))}
    p, q = kernel.gp(x, t, kernel="linear", **given), regression.linear(x, t, **given)
    process, posterior = gp.solve(p), linear.solve(q)
    close(gp.predictive_mean(process, p.K_new), linear.predictive_mean(posterior, q.Phi_new))
    variance = gp.predictive_variance(process, p.K_new, p.k_new, p.beta)
    close(variance, linear.predictive_variance(posterior, q.Phi_new, q.beta))
    evidence = linear.log_evidence(linear.weight_prior(q), posterior, q.Phi, t, q.beta)
    close(gp.log_evidence(process), evidence)


def test_a_matrix_that_is_no_covariance_is_refused():
    with pytest.raises(InputError, match=r"not positive definite.*Lower β"):
        gp.condition(np.array([[1.0, 3.0], [3.0, 1.0]]), np.ones(2), 1.0)


@pytest.mark.parametrize(
    ("prior", "seen"),
    [
        ([1.5, 2.25], [7, 3]),
        ([0.5, 3, 1.25], [2, 0, 5]),
        ([2, 3], [0, 0]),
        ([2.0**40, 3], [4, 1]),
        ([2.0**-30, 2.0**-31], [0, 0]),
    ],
)
def test_counts_follow_polyas_urn(prior, seen):
    """Outcome by outcome, in fractions."""
    urn, chance = [Fraction(a) for a in prior], Fraction(1)
    for colour in np.repeat(range(len(seen)), seen):
        chance *= urn[colour] / sum(urn)
        urn[colour] += 1
    orders = math.factorial(sum(seen)) // math.prod(map(math.factorial, seen))
    total, colours = sum(urn), range(len(urn))
    # The chance of drawing i and then j is E[μᵢμⱼ].
    cov = [
        [urn[i] / total * ((urn[j] + (i == j)) / (total + 1) - urn[j] / total) for j in colours]
        for i in colours
    ]
    prior, seen = np.array(prior, float), np.array(seen, float)
    after = counts.posterior(prior, seen)
    np.testing.assert_allclose(counts.mean(after), [float(a / total) for a in urn], 1e-12)
    np.testing.assert_allclose(counts.covariance(after), np.array(cov, float), 1e-12)
    close(counts.log_sequence_evidence(prior, seen), math.log(chance))
    close(counts.log_evidence(prior, seen), math.log(chance * orders))


def test_a_uniform_prior_makes_every_count_equally_likely_however_many_trials():
    close(counts.log_evidence(np.ones(2), np.array([3e11, 7e11])), -math.log(1e12 + 1))


def log_joint(p, w):
    in_t = stats.bernoulli(expit(p.Phi @ w)).logpmf(p.t).sum()
    return in_t + stats.norm(0, np.asarray(p.alpha) ** -0.5).logpdf(w).sum()


@pytest.mark.parametrize("model", ["logistic", "rvm-classifier"])
def test_laplace_is_the_mode_and_curvature_of_the_log_joint(model):
    for p in logistic_problems.PROBES[model].varied(frozenset())[:9]:
        posterior, spreads = logistic.solve(p), np.diag(p.A) ** -0.5
        peer = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-13)
        mode = peer.fit(p.Phi * spreads, p.t).coef_[0] * spreads
        close(posterior.mean, mode)
        # The derivative of the gradient, by a complex step, which has no round-off to speak of.
        steps = mode + 1e-30j * np.eye(len(mode))
        gradients = (p.t - 1 / (1 + np.exp(-steps @ p.Phi.T))) @ p.Phi - steps @ p.A
        curvature = -gradients.imag / 1e-30
        close(posterior.precision, curvature)
        cov = np.linalg.inv(curvature)
        at_peak = stats.multivariate_normal(mode, cov).logpdf(mode)
        evidence = logistic.log_evidence(logistic.weight_prior(p), posterior, p.Phi, p.t)
        close(evidence, log_joint(p, mode) - at_peak)
        moderated = [expit(f @ mode / math.sqrt(1 + math.pi * f @ cov @ f / 8)) for f in p.Phi_new]
        close(logistic.predictive_probability(posterior, p.Phi_new), moderated)


@pytest.mark.parametrize("alpha", [1.0, 1e-8, 1e-40])
def test_separable_classes_have_a_mode_under_any_prior(alpha):
    """With x = ±1 the mode solves 2σ(-w) = αw."""
    posterior = logistic.solve(classes.logistic([-1, 1], [0, 1], alpha=alpha))
    mode = optimize.brentq(lambda w: 2 * expit(-w) - alpha * w, 0, 200, xtol=1e-14)
    close(posterior.mean, [mode])
    np.testing.assert_allclose(posterior.precision, alpha * (1 + mode * expit(mode)), 1e-8)


@pytest.mark.parametrize("start", [None, 3.0, 40.0, -500.0])
def test_newton_reaches_the_mode_from_where_full_steps_overshoot(start):
    prior, design = Gaussian.independent(np.array([9.0]), 1e-3), np.ones((3, 1))
    mode = optimize.brentq(lambda w: 2 - 3 * expit(w) - 1e-3 * (w - 9), -9, 9, xtol=1e-14)
    found = logistic.laplace(prior, design, np.array([1, 1, 0.0]), start and np.array([start]))
    close(found.mean, [mode])


def test_the_mode_is_found_where_round_off_stops_newtons_steps():
    """Raw years span the same polynomials as centred ones, and so weak a prior favours none."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-10, 10, 80)
    t = rng.logistic(size=80) < x / 5
    raw, centred = (classes.logistic(x + year, t, degree=3, alpha=1e-30) for year in (2000, 0))
    odds = [p.Phi @ logistic.solve(p).mean for p in (raw, centred)]
    np.testing.assert_allclose(*odds, atol=1e-5)  # The raw design's condition number is 1e9.


def test_with_no_labels_the_laplace_posterior_is_the_prior():
    prior = Gaussian.independent(np.array([1.0, -2.0]), 4.0)
    posterior = logistic.laplace(prior, np.zeros((0, 2)), np.zeros(0))
    close(posterior.mean, [1, -2])
    close(posterior.cov, np.eye(2) / 4)


def test_a_search_that_runs_out_of_steps_says_so(monkeypatch):
    monkeypatch.setattr(logistic, "MOST_NEWTON_STEPS", 2)
    with pytest.raises(InputError, match="did not find the mode"):
        logistic.solve(classes.logistic([-1, 1], [0, 1], alpha=1e-8))
