"""What is learnt is a peak of the evidence, in any units, and on degenerate data."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_friedman1

from bayescheck.analytic import gp, linear, logistic, updates
from bayescheck.analytic.learning import candidates, sparse
from bayescheck.builders import classes, kernel, regression
from bayescheck.problems.gp import GaussianProcess
from bayescheck.problems.logistic import Logistic

pytestmark = pytest.mark.filterwarnings("error")
seeds = st.integers(0, 10**6)
REGRESSIONS = [regression.curve_fit, kernel.rvm, kernel.gp]


def sinc(rows, seed=0, noise=0.1):
    x = np.linspace(-10, 10, rows)
    return x, np.sinc(x / np.pi) + np.random.default_rng(seed).normal(0, noise, rows)


def wave(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, rows)
    return x, np.sin(3 * x) + rng.normal(0, 0.2, rows)


def evidence(p):
    if isinstance(p, GaussianProcess):
        return gp.log_evidence(gp.solve(p))
    if isinstance(p, Logistic):
        return logistic.log_evidence(logistic.weight_prior(p), logistic.solve(p), p.Phi, p.t)
    return linear.log_evidence(linear.weight_prior(p), linear.solve(p), p.Phi, p.t, p.beta)


def fitted(p):
    if isinstance(p, GaussianProcess):
        return gp.predictive_mean(gp.solve(p), p.K)
    return p.Phi @ linear.solve(p).mean


def assert_fixed_point(p):
    """PRML (3.92) and (3.95), or (7.87) and (7.88)."""
    posterior = linear.solve(p)
    assert p.converged
    np.testing.assert_allclose(updates.alpha_update(posterior, p.alpha), p.alpha, 1e-6)
    np.testing.assert_allclose(updates.beta_update(posterior, p.Phi, p.t, p.alpha), p.beta, 1e-6)


def assert_peak(p, name):
    nudged = [replace(p, **{name: getattr(p, name) * factor}) for factor in (0.999, 1.001)]
    assert evidence(p) > max(map(evidence, nudged))


@given(seeds, st.integers(20, 60), st.integers(3, 9))
def test_one_alpha_and_beta_are_a_fixed_point(seed, rows, degree):
    assert_fixed_point(regression.curve_fit(*wave(rows, seed), degree=degree))


@given(seeds, st.sampled_from([25, 100, 400]), st.sampled_from(["rbf", "linear-spline"]))
def test_the_rvm_is_a_fixed_point(seed, rows, name):
    assert_fixed_point(kernel.rvm(*wave(rows, seed), kernel=name))


def test_raw_years_are_a_fixed_point_too():
    x, t = wave(60)
    assert_fixed_point(regression.curve_fit(2000 + 30 * x, 1e12 * t, degree=5, rescale=False))


@pytest.mark.parametrize(
    ("build", "given", "learnt"),
    [
        (regression.curve_fit, {"alpha": 3.0}, ["beta"]),
        (regression.curve_fit, {"beta": 3.0}, ["alpha"]),
        (regression.linear, {"degree": 1, "alpha": [0.1, 40]}, ["beta"]),
        (regression.linear, {"degree": 1, "m0": [1, -1], "S0": [[2, 1], [1, 1]]}, ["beta"]),
        (regression.linear, {"degree": 1, "m0": [1, -1]}, ["alpha", "beta"]),
        (regression.linear, {"basis": "gaussian", "size": 60}, ["alpha", "beta"]),
        (kernel.rvm, {"alpha": 2.0}, ["beta"]),
        (kernel.rvm, {"beta": 9.0}, ["alpha"]),
        (kernel.gp, {}, ["alpha", "beta"]),
        (kernel.gp, {"alpha": 0.3, "kernel": "linear-spline"}, ["beta"]),
        (kernel.gp, {"beta": 9.0, "kernel": "polynomial"}, ["alpha"]),
    ],
)
def test_what_is_left_out_is_at_a_peak_and_the_rest_is_kept(build, given, learnt):
    p = build(*wave(40), **given)
    for name in learnt:
        assert_peak(p, name)
    for name in {"alpha", "beta"} & set(given):
        assert np.all(getattr(p, name) == np.asarray(given[name]))


def test_a_processs_width_is_the_best_of_its_neighbours():
    x, t = wave(50)
    p = kernel.gp(x, t)
    others = [kernel.gp(x, t, width=p.kernel.width[0] * factor) for factor in (0.8, 1.25)]
    assert evidence(p) > max(map(evidence, others))


@pytest.mark.parametrize(("rows", "width"), [(60, 1.0), (150, 3.0), (500, 3.0)])
def test_no_pruned_column_would_raise_the_evidence(rows, width):
    """PRML (7.97) at each candidate's best α, from the N×N matrix C."""
    x, t = sinc(rows)
    p = kernel.rvm(x, t, width=width)
    columns = np.c_[np.ones(rows), np.exp(-(np.subtract.outer(x, x) ** 2) / width**2)]
    solved = np.linalg.solve(p.Phi @ p.S0 @ p.Phi.T + np.eye(rows) / p.beta, columns)
    ratios = np.maximum((t @ solved) ** 2 / np.sum(columns * solved, axis=0), 1)
    assert np.max(ratios - 1 - np.log(ratios)) / 2 < 2 * sparse.LEAST_GAIN


@pytest.mark.parametrize("unit", [1e-90, 1e-8, 1e8, 1e90])
@pytest.mark.parametrize("build", REGRESSIONS)
def test_the_fit_follows_the_units_of_t(build, unit):
    x, t = wave(70)
    plain, scaled = build(x, t), build(x, t * unit)
    np.testing.assert_allclose(scaled.alpha * unit**2, plain.alpha, 1e-6)
    np.testing.assert_allclose(scaled.beta * unit**2, plain.beta, 1e-6)


@pytest.mark.parametrize("build", REGRESSIONS)
@pytest.mark.parametrize(
    ("x", "t"),
    [
        (np.arange(9.0), np.zeros(9)),
        (np.arange(9.0), np.full(9, 0.7)),
        (np.arange(9.0), 3e6 * np.arange(9.0)),
        ([2.0], [5.0]),
        ([0.0], [0.0]),
        ([1.0, 1.0, 1.0], [4.0, 5.0, 6.0]),
    ],
    ids=["zero", "constant", "exact", "one row", "origin", "one x"],
)
def test_degenerate_data_give_moderate_precisions(build, x, t):
    p = build(x, t)
    assert p.converged
    assert np.isfinite(evidence(p))
    assert np.all((p.alpha > 0) & (p.alpha < np.inf))
    assert p.beta**-0.5 >= 0.999e-6 * (np.std(t) or np.abs(t).max())
    if np.ptp(x):
        np.testing.assert_allclose(fitted(p), t, atol=1e-3 * np.abs(t).max())
        assert any("It is held at" in note for note in p.notes)


def test_a_model_can_be_pruned_to_nothing():
    p = kernel.rvm([0, 0, 1, 1], [2, -2, 2, -2])
    assert (p.Phi.shape, p.Phi_new.shape[1], p.alpha.shape) == ((4, 0), 0, (0,))
    assert p.beta == pytest.approx(1 / 4)
    assert any("pruned every weight" in note for note in p.notes)
    assert classes.rvm_classifier([0, 0, 1, 1], [0, 1, 0, 1]).Phi.shape == (4, 0)


def test_repeated_columns_do_not_pass_round_off_for_signal():
    t = 5 + np.random.default_rng(0).normal(size=100)
    p = regression.linear(np.full((100, 6), 0.3) * np.arange(1, 7), t, beta=1e4)
    np.testing.assert_allclose(updates.alpha_update(linear.solve(p), p.alpha), p.alpha, 1e-6)


def test_stopping_short_is_reported(monkeypatch):
    monkeypatch.setattr(sparse, "MOST_SWEEPS", 1)
    p = kernel.rvm(*sinc(100))
    assert not p.converged
    assert any("before it converged" in note for note in p.notes)


def test_a_large_offset_does_not_hide_the_signal():
    x, t = sinc(100)
    p = kernel.rvm(x, t + 1e7, width=3)
    assert np.std(fitted(p) - np.sinc(x / np.pi)) < 0.05  # half the noise


def test_a_wide_kernel_does_not_leave_the_search_stuck(monkeypatch):
    """Adding only what helps at once stops at a plane, while Friedman's function is curved."""
    x, t = make_friedman1(500, noise=1.0, random_state=0)
    freed = kernel.rvm(x, t, width=3)
    monkeypatch.setattr(sparse, "BOLDNESS", 1)
    assert evidence(freed) > evidence(kernel.rvm(x, t, width=3)) + 100


def test_ten_thousand_rows_never_form_the_kernel_matrix():
    x, t = sinc(10_000)
    p = kernel.rvm(x, t, width=3)
    assert_fixed_point(p)
    pool = candidates.candidates(p.basis.kernel, x[:, None], True, sparse.KERNEL_ERROR)
    assert len(pool.centres) == 10_000
    assert pool.left.size + pool.right.size < 1e6


def test_a_kernel_of_full_rank_on_many_rows_tries_fewer_vectors_and_says_so(monkeypatch):
    monkeypatch.setattr(candidates, "MOST_ENTRIES", 4000)
    p = kernel.rvm(*wave(200), kernel="linear-spline")
    assert_fixed_point(p)
    assert any("20 of the rows" in note for note in p.notes)


def test_tippings_figures_on_sinc():
    """JMLR 1 (2001): an RMS error of 0.0326 with 6.7 vectors, over 100 draws."""
    grid, truth = sinc(1000, noise=0)
    fits = [kernel.rvm(*sinc(100, seed), width=3, x_new=grid) for seed in range(100)]
    errors = [np.mean((p.Phi_new @ linear.solve(p).mean - truth) ** 2) ** 0.5 for p in fits]
    for ours, his in [(errors, 0.0326), ([len(p.basis.centres) for p in fits], 6.7)]:
        assert np.mean(ours) <= his + 3 * np.std(ours) / 10


def test_tippings_figures_on_ripleys_data(shared):
    """His 9.3% with 4 vectors is from one subset of 100 rows; subsets differ by about 1%."""
    train, test = (
        np.loadtxt(
            shared / f"data/synth.{part}.csv", delimiter=",", skiprows=1, usecols=(-3, -2, -1)
        )
        for part in ("tr", "te")
    )
    found = []
    for seed in range(20):
        rows = np.random.default_rng(seed).permutation(train)[:100]
        p = classes.rvm_classifier(rows[:, :2], rows[:, 2], width=0.5, x_new=test[:, :2])
        wrong = (p.Phi_new @ logistic.solve(p).mean > 0) != test[:, 2]
        found.append((wrong.mean(), len(p.basis.centres)))
    error, vectors = np.mean(found, axis=0)
    assert abs(error - 0.093) < 0.01
    assert abs(vectors - 4) < 1


@given(seeds, st.sampled_from([30, 120, 400]))
def test_the_rvm_classifier_is_a_fixed_point(seed, rows):
    """PRML (7.116)."""
    x, t = wave(rows, seed)
    p = classes.rvm_classifier(x, t > 0.2)
    assert p.converged
    np.testing.assert_allclose(updates.alpha_update(logistic.solve(p), p.alpha), p.alpha, 1e-4)


@pytest.mark.parametrize("labels", ["noisy", "separable", "one class"])
def test_logistic_alpha_is_at_the_peak_of_the_laplace_evidence(labels):
    x, t = wave(50)
    t = {"noisy": t > 0.3, "separable": x > 0.3, "one class": np.ones(50)}[labels]
    assert_peak(classes.logistic(x, t, degree=1), "alpha")
    p = classes.rvm_classifier(x, t)
    assert p.converged
    assert np.mean((p.Phi @ logistic.solve(p).mean > 0) == t) > 0.85
