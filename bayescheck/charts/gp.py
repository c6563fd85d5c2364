"""The figures of `gp`, PRML 6.4.2."""

from dataclasses import replace

import numpy as np

from bayescheck.analytic import gp
from bayescheck.charts import supervised
from bayescheck.charts.layers import Values, claimed, layer, pooled, quietly
from bayescheck.charts.marginals import marginal_chart, normal_densities
from bayescheck.charts.supervised import CURVES
from bayescheck.comparisons.draws import Draws
from bayescheck.comparisons.record import Chart, Role
from bayescheck.problems.arrays import Array
from bayescheck.problems.gp import GaussianProcess
from bayescheck.problems.problem import spread


@quietly
def charts(problem: GaussianProcess, values: Values, draws: Draws | None) -> list[Chart]:
    mean, var = (
        claimed(values, f"predictive_{name}", len(problem.x_new)) for name in ("mean", "var")
    )
    made = [supervised.gaussian_predictive(problem, mean, var, pooled(draws, "t_new"))]
    process, gram, y = gp.solve(problem), problem.K, pooled(draws, "y")
    fitted = gp.predictive_mean(process, gram)
    if problem.x.ndim == 1:
        made.append(_curves(problem, process, y))
    else:
        index = supervised.rows(problem)
        means: dict[Role, Array] = {"formula": fitted[index]}
        if y is not None:
            means["nuts"] = y.mean(axis=0)[index]
        made.append(supervised.against_observed(problem, means, np.array([])))
    if draws:
        latent = gp.predictive_variance(process, gram, np.diag(gram), beta=np.inf)
        chart = marginal_chart(draws, normal_densities("y", fitted, latent))
        ours = " Here y is the function at a row, and the curves are our own closed form."
        made.append(replace(chart, caption=chart.caption + ours))
    return [chart for chart in made if chart.panels]


def _curves(problem: GaussianProcess, process: gp.Conditioned, y: Array | None) -> Chart:
    x = supervised.fine_grid(problem)
    cross = problem.covariance(x, problem.x)
    explained = process.project(cross)
    ours = np.random.default_rng(0).multivariate_normal(
        gp.predictive_mean(process, cross),
        problem.covariance(x, x) - explained.T @ explained,
        CURVES,
        method="eigh",
        check_valid="ignore",
    )
    nuts = None
    if y is not None and len(problem.t):
        index = np.argsort(problem.x)[spread(len(problem.t), 300)]
        nuts = layer("curves", "nuts", x=problem.x[index], grid=y[spread(len(y), CURVES)][:, index])
    chart = supervised.sampled_curves(problem, "our closed form", x, ours, nuts)
    joined = " NUTS draws the function only at the rows, which are joined by straight lines."
    return replace(chart, caption=chart.caption + joined * bool(nuts))
