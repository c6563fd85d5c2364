"""The figures of `unknown-noise`, whose marginals are Student's t and gamma."""

from functools import partial

import numpy as np
from scipy.special import gammaln, ndtr, poch, stdtrit, xlogy

from bayescheck.analytic import unknown_noise
from bayescheck.charts import supervised, weights
from bayescheck.charts.layers import Values, claimed, pooled, quietly
from bayescheck.charts.marginals import Density, marginal_chart
from bayescheck.charts.supervised import Band
from bayescheck.comparisons.draws import Draws
from bayescheck.comparisons.record import Chart
from bayescheck.problems.arrays import Array
from bayescheck.problems.unknown_noise import UnknownNoise

# With two degrees of freedom or fewer there is no standard deviation, so bands are quantiles.
UPPER = float(ndtr(1))


@quietly
def charts(problem: UnknownNoise, values: Values, draws: Draws | None) -> list[Chart]:
    size = len(problem.m0)
    mean = claimed(values, "posterior_mean", size)
    scale = claimed(values, "posterior_scale", size, size)
    shape, rate = (claimed(values, f"posterior_{name}", 1)[0] for name in ("shape", "rate"))
    factor = weights.covariance_factor(scale, unknown_noise.solve(problem).weights)
    gammas = np.random.default_rng(1).gamma(
        shape if shape > 0 else np.nan, size=(supervised.CURVES, 1)
    )
    made = [
        _predictive(problem, values, pooled(draws, "t_new")),
        weights.fit(problem, mean, factor, pooled(draws, "w"), np.sqrt(rate / gammas)),
    ]
    if draws:
        densities: dict[str, Density] = {
            f"w[{i}]": partial(_student, mean[i], shape / rate / scale[i, i], 2 * shape)
            for i in range(size)
        }
        made.append(marginal_chart(draws, densities | {"beta": partial(_gamma, shape, rate)}))
    return [chart for chart in made if chart.panels]


def _predictive(problem: UnknownNoise, values: Values, t_new: Array | None) -> Chart:
    mean, precision = (
        claimed(values, f"predictive_{name}", len(problem.x_new))[supervised.queries(problem)]
        for name in ("mean", "precision")
    )
    reach = stdtrit(claimed(values, "predictive_dof", 1), UPPER) / np.sqrt(precision)
    nuts = None if t_new is None else Band(*np.quantile(t_new, [0.5, 1 - UPPER, UPPER], axis=0))
    return supervised.predictive(problem, Band.around(mean, reach), nuts, "central 68% interval")


def _student(mean: float, precision: float, dof: float, x: Array) -> Array:
    """PRML (2.159)."""
    height = poch(dof / 2, 0.5) * np.sqrt(precision / (np.pi * dof))
    return np.asarray(height * (1 + precision * (x - mean) ** 2 / dof) ** (-(dof + 1) / 2))


def _gamma(shape: float, rate: float, x: Array) -> Array:
    """PRML (2.146)."""
    return np.asarray(np.exp(xlogy(shape, rate) + xlogy(shape - 1, x) - rate * x - gammaln(shape)))
