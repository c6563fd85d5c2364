"""Charts of the rows of a record, whatever its model."""

from collections.abc import Sequence

from bayescheck.comparisons.record import Chart, Layer, Panel, Row
from bayescheck.reports import lessons, tables

MOST_QUANTITIES = 8
MOST_PANELS = 6
MOST_MARKS = 300
MOST_BARS = 50


def scores(rows: Sequence[Row]) -> Chart:
    """Every z-score, in a strip for each quantity."""
    groups = list(tables.by_quantity(rows).items())[:MOST_QUANTITIES]
    x, y = [], []
    for place, (_, group) in enumerate(groups):
        shown = tables.furthest(group, MOST_MARKS)
        x += [place + 0.7 * ((index + 0.5) / len(shown) - 0.5) for index in range(len(shown))]
        y += [row.z for row in shown]
    ends = [-0.5, len(groups) - 0.5]
    guides = Layer("curves", "guide", x=ends, grid=[[-2.0, -2.0], [2.0, 2.0]])
    ticks = [name.replace("_", "\n", 1) for name, _ in groups]
    panel = Panel("", "z", [guides, Layer("points", "formula", x=x, y=y)], x_ticks=ticks)
    cut = f" Only the furthest {len(x):,} are drawn." if len(x) < len(rows) else ""
    return Chart("z-scores", lessons.scores(rows) + cut, [panel])


def gaps(rows: Sequence[Row]) -> Chart:
    """An approximation's distance from NUTS, with its standard error."""
    panels = []
    # By what is compared, such as "variance of w": a precision and a covariance share that.
    groups = {g[0].label.partition("[")[0]: g for g in tables.by_quantity(rows).values()}
    for name, group in list(groups.items())[:MOST_PANELS]:
        shown = tables.furthest(group, MOST_BARS)
        gap = [(row.claimed - row.sampled, 2 * row.standard_error) for row in shown]
        bars = Layer(
            "errorbars",
            "nuts",
            x=[float(index) for index in range(len(gap))],
            y=[middle for middle, _ in gap],
            low=[middle - reach for middle, reach in gap],
            high=[middle + reach for middle, reach in gap],
        )
        zero = Layer("line", "guide", x=[-1.0, float(len(gap))], y=[0.0, 0.0])
        panels.append(Panel("entry", "formula − draws", [zero, bars], name))
    caption = (
        f"The approximation less NUTS, ± 2 standard errors, for up to {MOST_BARS} entries of each "
        "quantity. A bar well clear of zero is a real gap, not Monte Carlo noise."
    )
    return Chart("gaps", caption, panels)
