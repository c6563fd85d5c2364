"""The figures of `logistic` and `rvm-classifier`, PRML 4.5 and 7.2.3."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from bayescheck.analytic import logistic
from bayescheck.charts import supervised, weights
from bayescheck.charts.layers import Values, claimed, layer, pooled, quietly
from bayescheck.charts.marginals import marginal_chart, normal_densities
from bayescheck.charts.supervised import Band
from bayescheck.comparisons.draws import Draws
from bayescheck.comparisons.record import Chart, Layer, Panel
from bayescheck.problems.arrays import Array
from bayescheck.problems.logistic import Logistic
from bayescheck.problems.problem import spread

GRID = 45
MOST_DRAWS = 1000
LEVELS = [0.25, 0.5, 0.75]


@quietly
def charts(problem: Logistic, values: Values, draws: Draws | None) -> list[Chart]:
    size, w = problem.Phi.shape[1], pooled(draws, "w")
    made = [_predictive(problem, values, draws)]
    if not size:
        return made
    mean, cov = (
        claimed(values, "posterior_mean", size),
        claimed(values, "posterior_cov", size, size),
    )
    if problem.x.ndim > 1 and len(problem.t):
        factor = weights.covariance_factor(cov, logistic.solve(problem))
        some = None if w is None else w[spread(len(w), MOST_DRAWS)]
        draw = _boundary if problem.x.shape[1] == 2 else _by_row
        made.insert(0, draw(problem, mean, factor, some))
    if draws:
        chart = marginal_chart(draws, normal_densities("w", mean, np.diag(cov)))
        allowed = " Laplace's Gaussian sits at the mode, so it misses any skew even when right."
        made.append(replace(chart, caption=chart.caption + allowed))
    return [chart for chart in made if chart.panels]


def _predictive(problem: Logistic, values: Values, draws: Draws | None) -> Chart:
    probability, mean, variance = (
        claimed(values, name, len(problem.x_new))[supervised.queries(problem)]
        for name in ("predictive_prob", "activation_mean", "activation_var")
    )
    formula = Band(probability, expit(mean - np.sqrt(variance)), expit(mean + np.sqrt(variance)))
    a, p, nuts = pooled(draws, "a_new"), pooled(draws, "p_new"), None
    if a is not None and p is not None:
        activation = Band.around(a.mean(axis=0), a.std(axis=0))
        nuts = Band(p.mean(axis=0), expit(activation.low), expit(activation.high))
    caption = (
        f"The predicted probability of class “{problem.classes[1]}”, with the range that ± 1 "
        "standard deviation of the activation gives. A right Laplace approximation is close to "
        "NUTS, but not equal."
    )
    caption += supervised.thinned(problem) if problem.x.ndim == 1 else ""
    return Chart(
        "predictive", caption, [supervised.at_queries(problem, formula, nuts, "probability")]
    )


def _boundary(problem: Logistic, mean: Array, factor: Array, w: Array | None) -> Chart:
    """PRML figure 7.12."""
    low, high = problem.x.min(axis=0), problem.x.max(axis=0)
    margin = np.where(high > low, (high - low) / 20, np.maximum(1, np.abs(high) / 10))
    x, y = np.linspace(low - margin, high + margin, GRID).T
    design = problem.basis(np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2))
    grid = _probability(design, mean, factor).reshape(GRID, GRID).round(4)
    layers = [layer("contour", "formula", "formula", x=x, y=y, grid=grid, levels=LEVELS)]
    if w is not None:
        grid = expit(w @ design.T).mean(axis=0).reshape(GRID, GRID).round(4)
        layers.append(layer("contour", "nuts", "NUTS", x=x, y=y, grid=grid, levels=LEVELS))
    layers += _by_class(problem, *problem.x[supervised.rows(problem)].T)
    layers.append(supervised.rings(*problem.x[supervised.relevance_rows(problem)].T))
    caption = (
        "The class boundary, where the predicted probability is 0.5, between thinner contours at "
        "0.25 and 0.75, as in PRML figure 7.12. They spread apart where the model is unsure."
    )
    panel = Panel(supervised.x_name(problem, 0), supervised.x_name(problem, 1), layers)
    return Chart("boundary", caption + supervised.thinned(problem), [panel])


def _by_row(problem: Logistic, mean: Array, factor: Array, w: Array | None) -> Chart:
    design = problem.Phi[supervised.rows(problem)]
    probability = _probability(design, mean, factor)
    order = np.argsort(probability)
    place = np.argsort(order).astype(float)
    layers = [layer("line", "formula", "formula", x=np.arange(len(order)), y=probability[order])]
    if w is not None:
        sampled = expit(w @ design.T).mean(axis=0)
        layers.append(layer("line", "nuts", "NUTS", x=np.arange(len(order)), y=sampled[order]))
    layers += _by_class(problem, place, problem.t[supervised.rows(problem)])
    caption = (
        f"The predicted probability of class “{problem.classes[1]}” for each row, in rising order, "
        "with the class observed at 0 or 1. A good fit has few marks at top left or bottom right."
    )
    panel = Panel("rows, by predicted probability", "probability", layers)
    return Chart("predicted-against-observed", caption + supervised.thinned(problem), [panel])


def _by_class(problem: Logistic, x: Array, y: Array) -> list[Layer]:
    one = problem.t[supervised.rows(problem)] == 1
    return [
        layer("points", "data", f"class {problem.classes[0]}", x=x[~one], y=y[~one]),
        layer("points", "other data", f"class {problem.classes[1]}", x=x[one], y=y[one]),
    ]


def _probability(design: Array, mean: Array, factor: Array) -> Array:
    """PRML (4.153) to (4.155), from the claimed mean and covariance."""
    variance = np.sum((factor @ design.T) ** 2, axis=0)
    return np.asarray(expit(design @ mean / np.sqrt(1 + np.pi * variance / 8)))
