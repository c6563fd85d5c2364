"""The builders' defaults and refusals."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from bayescheck.analytic import gp as process
from bayescheck.analytic import linear as forms
from bayescheck.analytic import unknown_noise as normal_gamma
from bayescheck.builders.classes import logistic, rvm_classifier
from bayescheck.builders.kernel import gp, rvm
from bayescheck.builders.regression import curve_fit, linear, unknown_noise
from bayescheck.problems.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")
X, T = [0.0, 1.0, 2.0, 4.0], [0.5, 1.0, 2.5, 3.0]


def fitted(p):
    if p.model == "gp":
        return process.predictive_mean(process.solve(p), p.K)
    posterior = normal_gamma.solve(p).weights if p.model == "unknown-noise" else forms.solve(p)
    return p.Phi @ posterior.mean


@pytest.mark.parametrize(
    ("build", "options"),
    [
        (curve_fit, {"degree": 5}),
        (linear, {"basis": "gaussian"}),
        (linear, {"basis": "sigmoid"}),
        (linear, {"basis": "fourier"}),
        (unknown_noise, {"degree": 5}),
        (rvm, {}),
        (rvm, {"kernel": "linear-spline"}),
        (gp, {}),
        (gp, {"kernel": "linear-spline"}),
    ],
)
def test_defaults_fit_millions_against_repeated_years(build, options):
    years = np.repeat(np.arange(1960, 2021), 2)
    truth = 5e6 + 3e4 * (years - 1960) + 2e5 * np.sin((years - 1960) / 8)
    t = truth + np.random.default_rng(0).normal(0, 5e4, len(years))
    assert np.mean((fitted(build(years, t, **options)) - truth) ** 2) ** 0.5 < 5e4 / 2


@pytest.mark.parametrize(
    ("build", "options"),
    [
        (linear, {"degree": 1}),
        (unknown_noise, {"degree": 1}),
        (rvm, {}),
        (rvm, {"kernel": "linear"}),
        (gp, {}),
    ],
)
def test_defaults_fit_inputs_in_different_units(build, options):
    rng = np.random.default_rng(0)
    x = rng.uniform([50, 1, 0], [300, 6, 0.01], (200, 3))
    truth = 1e5 + x @ [2e3, 3e4, 2e7]
    misses = fitted(build(x, truth + rng.normal(0, 2e4, 200), **options)) - truth
    assert np.mean(misses**2) ** 0.5 < 2e4 * 0.75


@pytest.mark.parametrize("build", [rvm, gp])
def test_defaults_fit_the_motorcycle_data(shared, build):
    table = pd.read_csv(shared / "data/mcycle.csv")
    # Readings at the same time differ by a standard deviation of 24.
    assert 20 < build(table.iloc[:, -2], table.iloc[:, -1]).beta ** -0.5 < 25


def test_inputs_are_rescaled_only_if_the_prior_is_ours():
    years = np.add(X, 2000)
    assert curve_fit(years, T, degree=1).Phi[:, 1].tolist() == [-1, -0.5, 0, 1]
    assert curve_fit(years, T, degree=1, alpha=1, rescale=True).Phi[0, 1] == -1
    for given in ({"alpha": 1}, {"m0": 1}, {"S0": np.eye(2)}, {"rescale": False}):
        assert linear(years, T, degree=1, **given).Phi[0, 1] == 2000


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    "build", [curve_fit, linear, unknown_noise, rvm, gp, logistic, rvm_classifier]
)
def test_frames_give_their_names(frame, build):
    table = frame({"dose": X, "cured": [0, 1, 0, 1]})
    p = build(table[["dose"]], table["cured"])
    assert (p.x_names, p.t_name, p.x.tolist()) == (("dose",), "cured", X)


def test_labels_may_be_words():
    p = logistic(X, ["yes", "no", "no", "yes"], alpha=1)
    assert (p.t.tolist(), p.classes) == ([1, 0, 0, 1], ("no", "yes"))


def test_columns_get_no_constant_and_a_note_says_so():
    assert "as they are" in linear(X, T, alpha=1, beta=1).notes[0]
    assert linear(np.c_[np.ones(4), X], T, alpha=1, beta=1).notes == ()


@pytest.mark.parametrize("build", [rvm, rvm_classifier])
def test_an_infinite_alpha_prunes_its_column(build):
    p = build(X, [0, 1, 1, 0], width=2, alpha=[3, np.inf, 5, np.inf, np.inf])
    assert p.alpha.tolist() == [3, 5]
    np.testing.assert_allclose(p.Phi, np.c_[np.ones(4), np.exp(-((np.array(X) - 1) ** 2) / 4)])
    assert build(X, [0, 1, 1, 0], alpha=[np.inf] * 4, constant=False).Phi.shape == (4, 0)


def test_the_splines_covariance_is_valid_at_negative_inputs_and_beyond_them():
    p = gp(np.linspace(-8, 8, 20), np.arange(20) % 3, kernel="linear-spline")
    everywhere = np.linspace(-30, 30, 50)
    eigenvalues = np.linalg.eigvalsh(p.covariance(everywhere, everywhere))
    assert eigenvalues.min() > -1e-12 * eigenvalues.max()


@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_the_default_prior_on_an_unknown_mean_and_noise_is_weak(unit):
    t = unit * np.random.default_rng(0).normal(170, 8, 30)
    after = normal_gamma.solve(unknown_noise(None, t))
    assert abs(after.weights.mean[0] - t.mean()) < 0.01 * t.std() / 30**0.5
    assert (after.rate / after.shape) ** 0.5 == pytest.approx(t.std(), rel=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: curve_fit(X, T[:3]), "4 rows and t has 3"),
        (lambda: curve_fit(X, [1, np.nan, 2, 3]), r"t\[1\] is nan"),
        (lambda: curve_fit(np.ones((4, 2)), T), "takes one"),
        (lambda: curve_fit(X, T, alpha=0), "alpha is 0"),
        (lambda: curve_fit(X, T, beta=-1), "beta is -1"),
        (lambda: curve_fit(X, T, degree=100_000), "past the limit"),
        (lambda: curve_fit([], [], alpha=1), "no rows to learn beta"),
        (lambda: curve_fit(X, np.multiply(T, 1e-200)), "smaller units"),
        (lambda: linear(np.multiply(X, 1e90), np.multiply(T, 1e-90)), "units"),
        (lambda: linear(np.ones((4, 0)), T), "at least one column"),
        (lambda: linear(X, T, alpha=1, S0=[[1]]), "only one"),
        (lambda: linear(X, T, alpha=[1, 2]), "2 entries"),
        (lambda: unknown_noise(None, T, degree=2), "x is None"),
        (lambda: unknown_noise(X, T, a0=0), "a0 is 0"),
        (lambda: rvm([], []), "no rows"),
        (lambda: rvm(X, T, alpha=[1, 2]), "or 5"),
        (lambda: rvm(X, T, kernel="rfb"), 'Did you mean "rbf"'),
        (lambda: rvm(np.zeros(10**6), np.zeros(10**6)), "past the limit"),
        (lambda: rvm(np.zeros(9000), np.zeros(9000), alpha=1), "Leave alpha out"),
        (lambda: gp(np.zeros(9000), np.zeros(9000)), "past the limit"),
        (lambda: gp(X, T, kernel="polynomial", x_new=[1e60]), "overflows"),
        (lambda: logistic(X, [0, 1, 2, 1]), "3 classes"),
    ],
)
def test_bad_input_is_refused_in_one_line(call, message):
    with pytest.raises(InputError, match=message) as caught:
        call()
    assert "\n" not in str(caught.value)
