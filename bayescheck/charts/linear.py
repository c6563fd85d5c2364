"""The figures of PRML chapters 1, 3 and 7, for `curve-fit`, `linear` and `rvm`."""

from dataclasses import replace

import numpy as np

from bayescheck.analytic import linear
from bayescheck.analytic.gaussian import Gaussian
from bayescheck.charts import supervised, weights
from bayescheck.charts.layers import Values, claimed, layer, pooled, quietly
from bayescheck.charts.marginals import marginal_chart, normal_densities
from bayescheck.comparisons.draws import Draws
from bayescheck.comparisons.record import Chart, Layer, Panel, Role
from bayescheck.problems.arrays import LARGEST, Array
from bayescheck.problems.bases import Polynomial
from bayescheck.problems.linear import LinearGaussian
from bayescheck.problems.problem import as_columns, spread

MOST_DEGREES = 13
BOOK_DEGREE = 9


@quietly
def charts(problem: LinearGaussian, values: Values, draws: Draws | None) -> list[Chart]:
    size, count = len(problem.m0), len(problem.x_new)
    predicted = (claimed(values, name, count) for name in ("predictive_mean", "predictive_var"))
    middle, variance = predicted
    made = [supervised.gaussian_predictive(problem, middle, variance, pooled(draws, "t_new"))]
    if not size:
        return made
    right, w = linear.solve(problem), pooled(draws, "w")
    mean, cov = (
        claimed(values, "posterior_mean", size),
        claimed(values, "posterior_cov", size, size),
    )
    factor = weights.covariance_factor(cov, right)
    made.append(weights.fit(problem, mean, factor, w))
    if draws:
        made.append(marginal_chart(draws, normal_densities("w", mean, np.diag(cov))))
    made.append(_narrowing(problem, right, w))
    if problem.x.ndim == 1:
        made.append(_equivalent_kernel(problem, factor, w))
    if isinstance(problem.basis, Polynomial) and isinstance(problem.alpha, float):
        made.append(_evidence(problem, problem.basis, claimed(values, "log_evidence", 1)))
    return [chart for chart in made if chart.panels]


def _narrowing(problem: LinearGaussian, final: Gaussian, w: Array | None) -> Chart:
    """The posterior after a few rows, more, and all: PRML figures 3.7 and 3.8."""
    total, prior = len(problem.t), linear.weight_prior(problem)
    order = np.random.default_rng(0).permutation(total)  # Tables are often sorted by x.
    in_weights, in_data = [], []
    for count in sorted({1, round(total**0.5), total}) if total > 1 else ():
        seen, last = order[:count], count == total
        posterior = final
        if not last:
            posterior = linear.weight_posterior(
                prior, problem.Phi[seen], problem.t[seen], problem.beta
            )
        title = f"{count:,} row{'s' * (count > 1)}"
        if len(problem.m0) > 1:
            layers = [_ellipse(posterior, "formula", "closed form")]
            if not last:
                layers.append(_ellipse(final, "guide", "with all rows"))
            elif w is not None:
                some = w[spread(len(w), 250)]
                layers.append(layer("points", "nuts", "NUTS", x=some[:, 0], y=some[:, 1]))
            in_weights.append(Panel("w[0]", "w[1]", layers, title))
        if problem.x.ndim == 1:
            x = supervised.fine_grid(problem, 80)
            design = problem.basis(x[:, None])
            reach = np.sqrt(linear.predictive_variance(posterior, design, problem.beta))
            band = supervised.Band.around(design @ posterior.mean, reach)
            layers = band.layers("formula", "closed form", x, joined=True)
            layers.append(supervised.data_points(problem, seen[:300]))
            heading = "" if in_weights else title
            in_data.append(Panel(supervised.x_name(problem), problem.t_name, layers, heading))
    shown = ["the first two weights, as an ellipse of 2 standard deviations"] * bool(in_weights)
    shown += ["the predictive mean ± 1 standard deviation, with up to 300 rows"] * bool(in_data)
    caption = (
        "The posterior narrows as rows arrive, in random order and with α and β held fixed, as in "
        f"PRML figures 3.7 and 3.8: {'; below, '.join(shown)}. Each panel has its own scale."
    )
    return Chart("narrowing", caption, in_weights + in_data)


def _ellipse(posterior: Gaussian, role: Role, label: str) -> Layer:
    root = np.linalg.qr(posterior.whiten(np.eye(2, len(posterior.mean))), mode="r")
    angle = np.linspace(0, 2 * np.pi, 61)
    x, y = (posterior.mean[:2] + 2 * np.column_stack([np.cos(angle), np.sin(angle)]) @ root).T
    return layer("line", role, label, x=x, y=y)


def _equivalent_kernel(problem: LinearGaussian, factor: Array, w: Array | None) -> Chart:
    """k(x, x′) = β cov[y(x), y(x′)], PRML (3.62), (3.63) and figure 3.10."""
    x, name = supervised.fine_grid(problem), supervised.x_name(problem)
    design = problem.basis(x[:, None])
    departures: dict[Role, Array] = {"formula": factor @ design.T}
    if w is not None:
        some = w[spread(len(w), 4000)]
        departures["nuts"] = (some - some.mean(axis=0)) @ design.T / np.sqrt(len(some))
    panels = []
    for at in (len(x) // 5, len(x) // 2, 4 * len(x) // 5):
        layers = [
            layer(
                "line", role, "NUTS" if role == "nuts" else role, x=x, y=problem.beta * y[:, at] @ y
            )
            for role, y in departures.items()
        ]
        layers.append(layer("points", "guide", x=[x[at]], y=[0]))
        panels.append(Panel(name, "kernel", layers, f"at {x[at]:.4g}"))
    caption = (
        "The equivalent kernel, as in PRML figure 3.10: the weight that a prediction at the cross "
        "gives to a target seen at each input. It is β times the covariance between the function's "
        "values at the two places, which is how NUTS estimates it."
    )
    return Chart("equivalent-kernel", caption, panels)


def _evidence(problem: LinearGaussian, basis: Polynomial, own: Array) -> Chart:
    """The log evidence of each degree, PRML figure 3.14."""
    if problem.m0.any() or not len(problem.t):
        return Chart("evidence", "", [])
    highest = max(basis.degree, BOOK_DEGREE) if problem.x.ndim == 1 else basis.degree
    found = {}
    for degree in sorted({*spread(highest + 1, MOST_DEGREES).tolist(), basis.degree}):
        design = replace(basis, degree=degree)(as_columns(problem.x))
        if np.all(np.abs(design) <= LARGEST):
            prior = Gaussian.independent(np.zeros(design.shape[1]), np.asarray(problem.alpha))
            posterior = linear.weight_posterior(prior, design, problem.t, problem.beta)
            found[degree] = linear.log_evidence(prior, posterior, design, problem.t, problem.beta)
    degrees, heights = zip(*found.items(), strict=True)
    layers = [
        layer("line", "formula", "closed form", x=degrees, y=heights),
        layer("points", "formula", x=degrees, y=heights),
        layer("rings", "data", "the formula, at the degree used", x=[basis.degree], y=own),
    ]
    caption = (
        "The log evidence against the polynomial's degree, with α and β held fixed, as in PRML "
        f"figure 3.14. Of those shown it is highest at degree {max(found, key=found.__getitem__)}: "
        "too low a degree fits badly, and too high a one pays for freedom that it does not use."
    )
    return Chart("evidence", caption, [Panel("degree", "log evidence", layers)])
