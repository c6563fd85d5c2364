"""The `sampled` witness: claimed moments and quantiles as z-scores against Monte Carlo error."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from bayescheck.comparisons.model import Marginal
from bayescheck.comparisons.record import Row
from bayescheck.mcmc.reference import LEAST_ESS, MOST_R_HAT, QUANTILES, Node, Series
from bayescheck.problems.arrays import Array

POWER_MARGIN = 1.65  # in standard errors; leaves the stated 9 in 10 some room for noisy errors


@dataclass(frozen=True, eq=False)
class Scores:
    """Some statistics beside their claimed values, each array (P,)."""

    labels: Sequence[str]  # empty for tests that are not shown one by one
    claimed: Array
    sampled: Array
    standard_error: Array
    z: Array
    ess: Array
    unit: Array  # what an error of 1 is
    reach: Callable[[Array], Array]  # z -> the error that would score it


def mean_scores(labels: Sequence[str], series: Series, claimed: Array, slack: Array) -> Scores:
    """`slack` is how much of a difference is known to be rounding."""
    error = np.sqrt(series.variance / series.ess_mean)
    # A variable that never moves still differs from its claim in the last bits.
    slack = slack + 1e-13 * np.abs(series.mean)
    with np.errstate(all="ignore"):
        z = np.nan_to_num(_beyond(series.mean - claimed, slack) / error, posinf=1e9, neginf=-1e9)
    unit = np.sqrt(series.variance)
    return Scores(
        labels, claimed, series.mean, error, z, series.ess_mean, unit, lambda k: k * error + slack
    )


def variance_scores(labels: Sequence[str], series: Series, claimed: Array, slack: Array) -> Scores:
    """A sample variance is skewed like χ², so it is scored by its cube root (Wilson-Hilferty)."""
    spread = series.variance_error / 3
    slack = slack + (1e-13 * series.mean) ** 2
    nearest = series.variance - _beyond(series.variance - claimed, slack)
    with np.errstate(all="ignore"):
        ratio = np.where(nearest > 0, series.variance / nearest, np.inf)
        z = np.where(nearest == series.variance, 0.0, (np.cbrt(ratio) - 1 + spread**2) / spread)

    def reach(k: Array) -> Array:
        return np.asarray(series.variance * (np.maximum(1 - k * spread, 0.1) ** -3 - 1) + slack)

    error, z = series.variance * series.variance_error, np.nan_to_num(z, posinf=1e9, neginf=-1e9)
    return Scores(
        labels, claimed, series.variance, error, z, series.ess_variance, series.variance, reach
    )


def of_mean(node: Node, claimed: Array, slack: Array) -> list[Scores]:
    claimed, slack = claimed.ravel(), slack.ravel()
    scores = [mean_scores([f"mean of {one}" for one in node.labels], node.series, claimed, slack)]
    if axes := node.axes:
        along = axes.directions @ (claimed - axes.centre)
        scores.append(mean_scores((), axes.series, along, np.abs(axes.directions) @ slack))
    return scores


def of_variance(node: Node, claimed: Array, slack: Array) -> list[Scores]:
    labels = [f"variance of {one}" for one in node.labels]
    return [variance_scores(labels, node.series, claimed.ravel(), slack.ravel())]


def of_covariance(node: Node, claimed: Array, slack: Array) -> list[Scores]:
    """Test each variance, each direction's, and their average, which sees a common factor best."""
    scores = of_variance(node, np.diag(claimed), np.diag(slack))
    if axes := node.axes:
        rows, size = axes.directions, len(claimed)
        along = np.sum(rows @ claimed * rows, axis=1)
        blur = np.sum(np.abs(rows) @ slack * np.abs(rows), axis=1)
        scores.append(variance_scores((), axes.series, along, blur))
        radius = axes.radius
        average = replace(
            radius,
            variance=np.mean(axes.series.variance[:size], keepdims=True),
            ess_variance=radius.ess_mean,
            variance_error=np.sqrt(radius.variance / radius.ess_mean) / (radius.mean + 1e-300),
        )
        pooled = (np.mean(values[:size], keepdims=True) for values in (along, blur))
        scores.append(variance_scores((), average, *pooled))
    return scores


def of_quantiles(node: Node, marginal: Marginal, slack: float = 0.0) -> list[Scores]:
    """At a sample quantile the claimed CDF should be that quantile's level, whatever the tails.

    `slack` is the probability that is known to be rounding.
    """
    assert node.shape
    found, ess = node.shape.quantiles, node.shape.ess
    levels = np.broadcast_to(QUANTILES[:, None], found.shape)
    with np.errstate(all="ignore"):
        reached = levels + _beyond(marginal.cdf(found) - levels, slack)
        # The arcsine of a proportion's root has the same error at every level, and little skew.
        angle = np.arcsin(np.sqrt(levels))
        z = np.nan_to_num(2 * np.sqrt(ess) * (np.arcsin(np.sqrt(reached)) - angle), nan=1e9)
        claimed = marginal.ppf(levels)

    def reach(k: Array | float) -> Array:
        turn = np.broadcast_to(k, ess.size).reshape(ess.shape) / (2 * np.sqrt(ess))
        ends = (np.sin(np.clip(angle + sign * turn, 0.01, 1.56)) ** 2 for sign in (1, -1))
        with np.errstate(all="ignore"):
            return np.maximum(*(np.abs(marginal.ppf(end) - claimed) for end in ends)).ravel()

    labels = [f"{level:.0%} point of {one}" for level in QUANTILES for one in node.labels]
    unit = np.tile((found[3] - found[1]) / 1.349, len(QUANTILES))  # the quartiles of a normal
    columns = (claimed.ravel(), found.ravel(), reach(1.0), z.ravel(), ess.ravel(), unit)
    return [Scores(labels, *columns, reach)]


def worst_z(scores: Sequence[Scores]) -> float:
    z = np.concatenate([one.z for one in scores])
    return float(z[np.abs(z).argmax()])


def p_value(scores: Sequence[Scores]) -> float:
    """Return the smallest two-sided p-value, times the number of tests (Bonferroni)."""
    # The standard errors are estimates too, so z is a Student t: Wallace's normal equivalent.
    normal = np.concatenate([_dof(s) * np.log1p(s.z**2 / _dof(s)) for s in scores]) ** 0.5
    return math.erfc(normal.max() / math.sqrt(2)) * len(normal)


def detectable(scores: Sequence[Scores], level: float, inflation: float = 1.0) -> Array:
    """Return the error in each shown entry that takes `p_value` below `level` 9 times in 10."""
    shown = scores[0]
    normal = -NormalDist().inv_cdf(level / 2 / sum(len(one.z) for one in scores))
    critical = np.sqrt(_dof(shown) * np.expm1(np.minimum(normal**2 / _dof(shown), 50)))
    return shown.reach((critical + POWER_MARGIN) * inflation)


def in_units(shown: Scores, errors: Array) -> float | None:
    """Return the largest of some errors in the shown entries, in their unit."""
    moving = shown.unit > 0
    largest = float(np.max(errors[moving] / shown.unit[moving], initial=0.0))
    return largest if math.isfinite(largest) else None


def rows(quantity: str, shown: Scores, smallest: Array | None) -> list[Row]:
    columns = (shown.claimed, shown.sampled, shown.standard_error, shown.z)
    numbers = np.nan_to_num(np.column_stack(columns)).tolist()
    limits = [None] * len(numbers) if smallest is None else np.nan_to_num(smallest).tolist()
    return [
        Row(quantity, label, claimed, sampled, error, z, limit)
        for label, (claimed, sampled, error, z), limit in zip(
            shown.labels, numbers, limits, strict=True
        )
    ]


def health(nodes: Mapping[str, Node], sample_stats: Mapping[str, Any]) -> tuple[int, float, float]:
    """Return the number of divergences, the largest R-hat and the smallest ESS."""
    r_hats, sizes = [np.ones(1)], []
    for node in nodes.values():
        moving = node.series.variance > (1e-13 * node.series.mean) ** 2
        r_hats.append(node.r_hat[moving])
        sizes += [node.ess_bulk[moving], node.ess_tail[moving]]
    ess = np.nan_to_num(np.concatenate(sizes)) if sizes else np.zeros(0)
    divergences = int(np.sum(sample_stats.get("diverging", 0)))
    r_hat = float(np.nan_to_num(np.concatenate(r_hats), nan=1e9, posinf=1e9).max())
    return divergences, r_hat, float(ess.min()) if ess.size else 0.0


def trouble(nodes: Mapping[str, Node], sample_stats: Mapping[str, Any]) -> str:
    """Return why the chains cannot be trusted, or nothing."""
    divergences, r_hat, ess = health(nodes, sample_stats)
    signs = [
        (divergences > 0, f"{divergences:,} divergence{'s' * (divergences > 1)}"),
        (r_hat > MOST_R_HAT, f"R-hat is {r_hat:.4f}, above {MOST_R_HAT}"),
        (ess < LEAST_ESS, f"ESS is {ess:.0f}, below {LEAST_ESS}"),
    ]
    return "; ".join(text for seen, text in signs if seen)


def _beyond(difference: Array, slack: Array | float) -> Array:
    return np.asarray(np.sign(difference) * np.maximum(np.abs(difference) - slack, 0))


def _dof(scores: Scores) -> Array:
    # An ESS sums autocorrelations over about three correlation times each way.
    return np.maximum(np.nan_to_num(scores.ess) / 6, 1.0)
