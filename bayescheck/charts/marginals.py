"""Claimed densities over histograms of the draws, for any model."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from bayescheck.charts.layers import layer, normal_density, quietly
from bayescheck.comparisons.draws import Draws
from bayescheck.comparisons.record import Chart, Panel
from bayescheck.problems.arrays import Array
from bayescheck.problems.problem import spread
from bayescheck.reports.entries import entries

MOST_PANELS = 6
BINS = 30

type Density = Callable[[Array], Array]


@quietly
def marginal_chart(draws: Draws, densities: Mapping[str, Density]) -> Chart:
    """Return up to six of `densities`, keyed by labels such as "rate", "w[0]" or "S[0, 1]"."""
    sampled = {label.replace(" ", ""): x for label, x in entries(draws.posterior).items()}
    labels = [label for label in densities if label.replace(" ", "") in sampled]
    shown = [labels[index] for index in spread(len(labels), MOST_PANELS)]
    panels = [_panel(name, sampled[name.replace(" ", "")], densities[name]) for name in shown]
    some = f", for {len(shown)} of {len(labels):,} entries" if len(shown) < len(labels) else ""
    caption = (
        f"Marginal densities from the formula over histograms of the draws{some}. A curve that is "
        "shifted, too wide, too narrow or missing does not describe the distribution sampled."
    )
    return Chart("marginals", caption, [panel for panel in panels if panel])


def normal_densities(name: str, mean: Array, variance: Array) -> dict[str, Density]:
    """Return the density of each entry of a Gaussian vector."""
    return {f"{name}[{i}]": partial(normal_density, mean[i], variance[i]) for i in range(len(mean))}


def _panel(label: str, chains: Array, density: Density) -> Panel | None:
    draws = chains[np.isfinite(chains)]
    # A heavy tail would leave all but one bin empty.
    low, high = np.quantile(draws, [0.001, 0.999]) if draws.size else (0.0, 0.0)
    edges = np.linspace(low, high, BINS + 1)
    if not np.all(np.diff(edges) > 0):
        return None
    heights = np.histogram(draws, edges)[0] / (draws.size * np.diff(edges))
    x = np.linspace(low, high, 100)
    curve = np.broadcast_to(density(x), x.shape)
    bars = layer("bars", "nuts", "draws", x=(edges[1:] + edges[:-1]) / 2, y=heights)
    # A density may rise without bound at the edge of its range.
    line = layer(
        "line", "formula", "formula", x=x, y=np.where(curve < 8 * heights.max(), curve, np.nan)
    )
    return Panel(label, "", [bars, line])
