"""What the charts of models with inputs and targets share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bayescheck.charts.layers import layer
from bayescheck.comparisons.record import Chart, Layer, Panel, Role
from bayescheck.problems.arrays import Array
from bayescheck.problems.bases import KernelColumns
from bayescheck.problems.problem import Supervised, Weighted, as_columns, spread

MOST_POINTS = 1000
SAMPLED_QUERIES = 50
FEWEST_FOR_A_BAND = 8
CURVES = 8


@dataclass(frozen=True)
class Band:
    """A middle value and an interval, at each of the query points that NUTS sampled."""

    middle: Array
    low: Array
    high: Array

    @classmethod
    def around(cls, middle: Array, reach: Array) -> "Band":
        return cls(middle, middle - reach, middle + reach)

    def layers(self, role: Role, label: str, x: Array, joined: bool) -> list[Layer]:
        order = np.argsort(x)
        x, y, low, high = (values[order] for values in (x, self.middle, self.low, self.high))
        if not joined:
            return [layer("errorbars", role, label, x=x, y=y, low=low, high=high)]
        return [layer("band", role, x=x, low=low, high=high), layer("line", role, label, x=x, y=y)]


def queries(problem: Supervised) -> NDArray[np.intp]:
    """Return the indices of the query points at which NUTS drew predictions."""
    return spread(len(problem.x_new), SAMPLED_QUERIES)


def rows(problem: Supervised) -> NDArray[np.intp]:
    """Return the indices of the rows that are drawn."""
    return spread(len(problem.t), MOST_POINTS)


def thinned(problem: Supervised) -> str:
    """Return a sentence for the caption, if not every row is drawn."""
    count = len(problem.t)
    return f" Only {MOST_POINTS:,} of the {count:,} rows are drawn." if count > MOST_POINTS else ""


def x_name(problem: Supervised, column: int = 0) -> str:
    if problem.x_names:
        return problem.x_names[column]
    return "x" if problem.x.ndim == 1 else f"x[{column}]"


def fine_grid(problem: Supervised, points: int = 121) -> Array:
    """Return points over the range of one input, at the data and the queries."""
    seen = np.concatenate([problem.x, problem.x_new])
    reach = 0 if np.ptp(seen) else max(1, abs(seen[0]) / 10)
    return np.linspace(seen.min() - reach, seen.max() + reach, points)


def data_points(problem: Supervised, index: NDArray[np.intp] | None = None) -> Layer:
    index = rows(problem) if index is None else index
    return layer("points", "data", "data", x=problem.x[index], y=problem.t[index])


def relevance_rows(problem: Supervised) -> NDArray[np.intp]:
    """Return the first row at each centre of a kernel basis; other models have none."""
    if not (isinstance(problem, Weighted) and isinstance(problem.basis, KernelColumns)):
        return np.array([], np.intp)
    x = as_columns(problem.x)
    found = (np.flatnonzero((x == centre).all(axis=1))[:1] for centre in problem.basis.centres)
    return np.array([row for rows in found for row in rows], np.intp)


def rings(x: Array, y: Array) -> Layer:
    return layer("rings", "data", "relevance vectors", x=x, y=y)


def at_queries(problem: Supervised, formula: Band, nuts: Band | None, y_label: str) -> Panel:
    """Return both bands: along one input with the data, or else by the query's number."""
    index, along = queries(problem), problem.x.ndim == 1
    x = problem.x_new[index] if along else index.astype(float)
    joined = along and len(x) >= FEWEST_FOR_A_BAND
    layers = formula.layers("formula", "formula", x, joined)
    layers += nuts.layers("nuts", "NUTS", x, joined) if nuts else []
    if not along:
        return Panel("query point", y_label, layers)
    vectors = relevance_rows(problem)
    layers += [data_points(problem), rings(problem.x[vectors], problem.t[vectors])]
    return Panel(x_name(problem), y_label, layers)


def predictive(problem: Supervised, formula: Band, nuts: Band | None, interval: str) -> Chart:
    """Return the predictive distribution, as in PRML figures 1.17 and 7.9."""
    caption = f"The predictive mean and {interval} of a new target, noise included."
    if nuts:
        caption += " NUTS should trace the formula's middle and both its edges."
    caption += thinned(problem) if problem.x.ndim == 1 else ""
    return Chart("predictive", caption, [at_queries(problem, formula, nuts, problem.t_name)])


def gaussian_predictive(problem: Supervised, mean: Array, var: Array, t_new: Array | None) -> Chart:
    index = queries(problem)
    nuts = None if t_new is None else Band.around(t_new.mean(axis=0), t_new.std(axis=0))
    formula = Band.around(mean[index], np.sqrt(var[index]))
    return predictive(problem, formula, nuts, "± 1 standard deviation")


def sampled_curves(
    problem: Supervised, source: str, x: Array, ours: Array, nuts: Layer | None
) -> Chart:
    """Return functions drawn from the posterior, as in PRML figure 3.9."""
    drawn = {source: layer("curves", "formula", x=x, grid=ours), "NUTS": nuts}
    panels = [
        Panel(x_name(problem), problem.t_name, [curves, data_points(problem)], f"from {name}")
        for name, curves in drawn.items()
        if curves
    ]
    caption = (
        "Functions drawn from the posterior, as in PRML figure 3.9. They agree where there are "
        "data and fan out where there are none."
    )
    caption += " The two sets differ by chance but should look alike." if nuts else ""
    return Chart("sampled-curves", caption + thinned(problem), panels, same_scale=True)


def against_observed(problem: Supervised, fitted: dict[Role, Array], vectors: Array) -> Chart:
    """Return predictions at `rows(problem)` against the targets; `vectors` is at relevance rows."""
    t = problem.t[rows(problem)]
    ends = [t.min(), t.max()] if len(t) else []
    layers = [layer("line", "guide", "perfect fit", x=ends, y=ends)]
    for role, y in fitted.items():
        layers.append(layer("points", role, "NUTS" if role == "nuts" else role, x=t, y=y))
    layers.append(rings(problem.t[relevance_rows(problem)], vectors))
    caption = (
        "The predicted mean against the observed target, row by row. Scatter about the diagonal is "
        "noise or misfit; the formula's marks and those of NUTS should coincide."
    )
    panel = Panel(f"observed {problem.t_name}", "predicted", layers)
    return Chart("predicted-against-observed", caption + thinned(problem), [panel] if ends else [])
