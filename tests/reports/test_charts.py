"""The charts' numbers, with draws made in NumPy in place of NUTS."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest
from scipy import stats

import bayescheck as bc
from bayescheck import models
from bayescheck.charts.marginals import marginal_chart
from bayescheck.comparisons.draws import Draws
from bayescheck.reports import canvas, drawing

rng = np.random.default_rng(0)
X = np.linspace(0, 1, 12)
T = np.sin(2 * np.pi * X) + rng.normal(0, 0.2, 12)
COLUMNS = rng.normal(size=(12, 3))
PROBLEMS = {
    "curve": lambda: bc.curve_fit(X, T, degree=3, alpha=0.01, beta=20),
    "columns": lambda: bc.linear(COLUMNS, T),
    "one row": lambda: bc.curve_fit([1.0], [2.0], degree=0, alpha=1, beta=2),
    "pruned": lambda: bc.rvm(X, 0 * T),
    "rvm": lambda: bc.rvm(X, T),
    "unknown noise": lambda: bc.unknown_noise(X, T, degree=2),
    "gp": lambda: bc.gp(X, T, x_new=[0.5]),
    "gp of columns": lambda: bc.gp(COLUMNS, T),
    "coin": lambda: bc.beta_binomial(m=3, l=0),
    "die": lambda: bc.dirichlet(list("aabc")),
    "classes on a line": lambda: bc.logistic(X, T > 0),
    "classes in a plane": lambda: bc.rvm_classifier(COLUMNS[:, :2], COLUMNS[:, 0] > 0),
    "classes in space": lambda: bc.logistic(COLUMNS, COLUMNS[:, 0] > 0),
}


def right_values(problem):
    forms = bc.closed_forms(problem)
    core = [name for name, one in models.find(problem.model).quantities.items() if one.core]
    return {name: np.asarray(forms[name]) for name in core}


def charts_of(problem, values, draws=None):
    return {c.name: c for c in models.find(problem.model).part("charts")(problem, values, draws)}


def find(panel, kind, role):
    return next(layer for layer in panel.layers if (layer.kind, layer.role) == (kind, role))


def prior_draws(problem):
    nodes = [problem.simulate(np.random.default_rng(seed))[0] for seed in range(20)]
    return Draws({name: np.array([[one[name] for one in nodes]]) for name in nodes[0]})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", PROBLEMS)
def test_every_model_is_drawn_whatever_was_claimed(name):
    problem = PROBLEMS[name]()
    values, draws = right_values(problem), prior_draws(problem)
    right = charts_of(problem, values, draws)
    assert b"null" not in msgspec.json.encode([c for c in right.values() if c.name != "marginals"])
    for factor in (-1.0, 0.0, np.nan, 1e300):
        with np.errstate(all="ignore"):
            nonsense = {key: value * factor for key, value in values.items()}
        wrong = charts_of(problem, nonsense, draws)
        assert list(wrong) == list(right)
    plots = [drawing.plot(chart) for chart in list(wrong.values())[:2]]
    with canvas.styled(plots) as label:
        assert all(b"<svg" in canvas.as_svg(plot.draw(label)) for plot in plots)


def test_the_band_is_the_claimed_one_and_nuts_is_the_draws():
    problem = PROBLEMS["curve"]()
    count = len(problem.x_new)
    claim = {"predictive_mean": np.ones(count), "predictive_var": np.full(count, 4.0)}
    draws = Draws({}, {"t_new": np.tile([[[2.0], [8.0]]], count)})
    (panel,) = charts_of(problem, right_values(problem) | claim, draws)["predictive"].panels
    formula, nuts = find(panel, "band", "formula"), find(panel, "band", "nuts")
    assert (set(formula.low), set(formula.high)) == ({-1.0}, {3.0})
    assert (set(nuts.low), set(nuts.high)) == ({2.0}, {8.0})


def test_the_evidence_is_that_of_the_marginal_gaussian():
    problem = PROBLEMS["curve"]()
    line = find(charts_of(problem, right_values(problem))["evidence"].panels[0], "line", "formula")
    designs = (np.vander(X, degree + 1) for degree in range(10))
    covariances = (design @ design.T / 0.01 + np.eye(12) / 20 for design in designs)
    expected = [stats.multivariate_normal(cov=cov).logpdf(T) for cov in covariances]
    np.testing.assert_allclose(line.y, expected, atol=1e-8)


def test_the_equivalent_kernel_and_the_last_ellipse_follow_from_the_covariance():
    problem = PROBLEMS["curve"]()
    values = right_values(problem)
    made, cov = charts_of(problem, values), values["posterior_cov"]
    kernel = find(made["equivalent-kernel"].panels[1], "line", "formula")
    design = np.vander([0.5, *kernel.x], 4, increasing=True)
    np.testing.assert_allclose(kernel.y, 20 * design[1:] @ cov @ design[0], atol=1e-9)
    ellipse = find(made["narrowing"].panels[2], "line", "formula")
    offsets = np.array([ellipse.x, ellipse.y]).T - values["posterior_mean"][:2]
    np.testing.assert_allclose(np.sum(offsets @ np.linalg.inv(cov[:2, :2]) * offsets, axis=1), 4)


def test_relevance_vectors_are_ringed():
    problem = PROBLEMS["rvm"]()
    rings = find(charts_of(problem, right_values(problem))["predictive"].panels[0], "rings", "data")
    assert rings.x == problem.basis.centres[:, 0].tolist() != []
    assert rings.y == np.interp(rings.x, X, T).tolist()


def test_the_boundary_is_the_predicted_probability_on_its_grid():
    problem = PROBLEMS["classes in a plane"]()
    (panel,) = charts_of(problem, right_values(problem))["boundary"].panels
    contour = find(panel, "contour", "formula")
    there = replace(problem, x_new=np.array([[contour.x[20], contour.y[30]]]))
    expected = right_values(there)["predictive_prob"][0]
    assert contour.grid[30][20] == pytest.approx(expected, abs=1e-4)  # The grid is rounded.


def test_marginals_of_unknown_noise_and_counts_match_scipy():
    noisy, die = PROBLEMS["unknown noise"](), PROBLEMS["die"]()
    values = right_values(noisy)
    a, b = values["posterior_shape"], values["posterior_rate"]
    spread = np.sqrt(b / a * values["posterior_scale"][1, 1])
    student, gamma = (
        stats.t(2 * a, values["posterior_mean"][1], spread),
        stats.gamma(a, scale=1 / b),
    )
    for problem, name, size, place, law in [
        (noisy, "w", (3,), 1, student),
        (noisy, "beta", (), 0, gamma),
        (die, "mu", (3,), 0, stats.beta(3, 4)),
    ]:
        draws = Draws({name: law.rvs((1, 500, *size), random_state=0)})
        panel = charts_of(problem, right_values(problem), draws)["marginals"].panels[place]
        curve = find(panel, "line", "formula")
        np.testing.assert_allclose(curve.y, law.pdf(curve.x), rtol=1e-9)


def test_a_marginal_finds_its_entry_of_a_matrix():
    draws = Draws({"S": np.random.default_rng(0).normal([[0, 100], [0, 0]], size=(2, 500, 2, 2))})
    (panel,) = marginal_chart(draws, {"S[0, 1]": stats.norm(100).pdf, "absent": np.exp}).panels
    bars = find(panel, "bars", "nuts")
    assert 95 < bars.x[0] < bars.x[-1] < 105
    assert sum(bars.y) * (bars.x[1] - bars.x[0]) == pytest.approx(0.998)  # less the two tails


def test_many_rows_are_thinned_and_the_caption_says_so():
    x = np.linspace(0, 1, 100_000)
    problem = bc.curve_fit(x, np.sin(x), degree=2, alpha=1, beta=10)
    made = charts_of(problem, right_values(problem))
    assert "Only 1,000 of the 100,000 rows" in made["predictive"].caption
    assert len(msgspec.json.encode(made)) < 300_000
