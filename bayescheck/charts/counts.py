"""The figures of `beta-binomial` and `dirichlet`, PRML 2.1 and 2.2."""

from functools import partial

import numpy as np
from scipy.special import betaln, xlog1py, xlogy

from bayescheck.charts.layers import Values, claimed, layer, pooled, quietly
from bayescheck.charts.marginals import marginal_chart
from bayescheck.charts.supervised import Band
from bayescheck.comparisons.draws import Draws
from bayescheck.comparisons.record import Chart, Panel
from bayescheck.problems.arrays import Array
from bayescheck.problems.counts import BetaBinomial, DirichletMultinomial
from bayescheck.problems.problem import spread

MOST_NAMED = 10
MOST_CLASSES = 100


@quietly
def charts(
    problem: BetaBinomial | DirichletMultinomial, values: Values, draws: Draws | None
) -> list[Chart]:
    if isinstance(problem, BetaBinomial):
        a, b = (claimed(values, f"posterior_{name}", 1)[0] for name in "ab")
        made, densities = [_updating(problem, a, b)], {"mu": partial(_beta, a, b)}
    else:
        alpha = claimed(values, "posterior_alpha", len(problem.m))
        made = [_classes(problem, values, pooled(draws, "mu"))]
        densities = {f"mu[{k}]": partial(_beta, a, alpha.sum() - a) for k, a in enumerate(alpha)}
    if draws:
        made.append(marginal_chart(draws, densities))
    return [chart for chart in made if chart.panels]


def _updating(problem: BetaBinomial, a: float, b: float) -> Chart:
    """Prior, likelihood and posterior, PRML figure 2.3."""
    curves = {
        "prior": (problem.a, problem.b),
        "likelihood": (problem.m + 1, problem.l + 1),
        "posterior": (a, b),
    }
    panels = []
    for name, (ones, zeros) in curves.items():
        # Extra points about the peak, which many trials make too narrow for an even grid.
        near = (ones + np.linspace(-3, 3, 61) * np.sqrt(np.abs(np.float64(ones)))) / (ones + zeros)
        x = np.union1d(np.linspace(0.002, 0.998, 100), near[(near > 0) & (near < 1)])
        line = layer(
            "line", "formula" if name == "posterior" else "data", x=x, y=_beta(ones, zeros, x)
        )
        floor = layer("line", "guide", x=[0, 1], y=[0, 0])
        panels.append(Panel("μ", "density", [floor, line], name))
    caption = (
        "The prior times the likelihood (scaled to an area of one) gives the posterior, here from "
        "the formula, as in PRML figure 2.3."
    )
    return Chart("updating", caption, panels)


def _classes(problem: DirichletMultinomial, values: Values, mu: Array | None) -> Chart:
    count = len(problem.m)
    index = spread(count, MOST_CLASSES)
    x = index.astype(float)
    reach = np.sqrt(np.diag(claimed(values, "posterior_cov", count, count)))
    formula = Band.around(claimed(values, "posterior_mean", count)[index], reach[index])
    layers = formula.layers("formula", "formula", x, joined=False)
    if mu is not None:
        nuts = Band.around(mu.mean(axis=0)[index], mu.std(axis=0)[index])
        layers += nuts.layers("nuts", "NUTS", x, joined=False)
    shares = problem.m[index] / problem.m.sum()
    layers.append(layer("points", "data", "observed share", x=x, y=shares))
    names = list(problem.classes) if count <= MOST_NAMED else []
    caption = (
        "Each class's probability: its posterior mean ± 1 standard deviation, beside its share of "
        "the counts. The prior pulls the mean away from that share, the more so with few trials."
    )
    caption += f" Only {len(x)} of the {count:,} classes are drawn." * (len(x) < count)
    return Chart("classes", caption, [Panel("class", "probability", layers, x_ticks=names)])


def _beta(a: float, b: float, x: Array) -> Array:
    """PRML (2.13)."""
    normaliser = betaln(a, b) if a > 0 and b > 0 else np.nan
    return np.asarray(np.exp(xlogy(a - 1, x) + xlog1py(b - 1, -x) - normaliser))
