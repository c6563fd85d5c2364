"""Our own formulas must pass on the data that people really bring."""

import numpy as np
import pytest

import bayescheck as bc

RNG = np.random.default_rng(3)
X = np.linspace(0, 1, 30)
T = np.sin(6 * X) + RNG.normal(0, 0.2, 30)
TABLE = RNG.normal(size=(30, 3)) * [1e-3, 1, 1e5]

PROBLEMS = {
    "huge targets": lambda: bc.curve_fit(X, T * 1e8),
    "tiny targets": lambda: bc.rvm(X, T * 1e-8),
    "tiny targets, far past 1e-15": lambda: bc.curve_fit(X, T * 1e-20),
    "years and millions": lambda: bc.curve_fit(1990 + 30 * X, 5e6 + 1e5 * T, degree=5),
    "zero target": lambda: bc.rvm(X, 0 * T),
    "constant target": lambda: bc.curve_fit(X, 0 * T + 3),
    "exact fit": lambda: bc.curve_fit(X, 1 + 2 * X, degree=2),
    "one row": lambda: bc.rvm([1.0], [2.0]),
    "no rows": lambda: bc.linear(np.zeros((0, 2)), [], alpha=2, beta=3),
    "all pruned": lambda: bc.rvm(X, T, alpha=np.full(31, np.inf), beta=4),
    "mixed units": lambda: bc.linear(TABLE, T),
    "repeated column": lambda: bc.linear(np.column_stack([X, X]), T, alpha=1e-4, beta=25),
    "general prior": lambda: bc.linear(TABLE[:, :2], T, m0=[1, 2], S0=[[2, 1], [1, 3]]),
    "many weights": lambda: bc.linear(X, T, basis="gaussian", size=60),
    "spline kernel": lambda: bc.rvm(X, T, kernel="linear-spline"),
    "gp, repeated inputs": lambda: bc.gp(X.round(1), T),
    "gp, millions": lambda: bc.gp(1990 + 30 * X, 5e6 + 1e5 * T),
    "unknown noise, defaults": lambda: bc.unknown_noise(X, T * 1e6, degree=3),
    "unknown noise, no variance": lambda: bc.unknown_noise(None, [1.0], alpha=1, a0=0.5, b0=1),
    "unknown noise, wide": lambda: bc.unknown_noise(X[::3], T[::3], degree=9),
    "separable": lambda: bc.logistic(X - 0.5, X > 0.5, degree=1),
    "separable, weak prior": lambda: bc.logistic(X - 0.5, X > 0.5, degree=1, alpha=1e-6),
    "classifier, all pruned": lambda: bc.rvm_classifier(X, X > 0.5, alpha=np.full(31, np.inf)),
    "classifier, mixed units": lambda: bc.logistic(TABLE, T > 0),
    "no heads, Jeffreys": lambda: bc.beta_binomial(m=0, l=20, a=0.5, b=0.5),
    "a million trials": lambda: bc.beta_binomial(m=999_000, l=1_000),
    "many classes": lambda: bc.dirichlet(m=np.arange(20) * 50, alpha=0.7),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_closed_forms_pass(name):
    result = bc.verify(PROBLEMS[name]())
    assert result.verdict == "pass", result


def test_the_laplace_approximations_gap_is_measured_and_fails_nothing():
    result = bc.verify(PROBLEMS["separable, weak prior"]())
    assert result.verdict == "pass"
    assert max(abs(gap.z) for gap in result.gaps) > 10
    assert all(gap.standard_error > 0 for gap in result.gaps if gap.quantity == "posterior_mean")


def test_a_mode_found_by_scipy_at_its_default_settings_passes():
    from scipy.optimize import minimize

    def mode(Phi, t, A):
        def loss(w):
            return np.logaddexp(0, (1 - 2 * t) * (Phi @ w)).sum() + w @ A @ w / 2

        return minimize(loss, np.zeros(len(A))).x

    assert bc.verify("logistic", posterior_mean=mode).verdict == "pass"
