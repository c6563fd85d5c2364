"""Moments, Monte Carlo errors and diagnostics of draws, by ArviZ."""

import contextlib
import warnings

import numpy as np
from arviz_stats.base import array_stats

from bayescheck.mcmc.reference import QUANTILES, Axes, Node, Series, Shape
from bayescheck.problems.arrays import Array

ALL_PAIRS_UP_TO = 6
TAIL = 0.89  # as in ArviZ's own summary


def describe(name: str, draws: Array, axes: tuple[Array, Array] | None, quantiles: bool) -> Node:
    """Return the statistics of one variable, (chain, draw, …).

    `axes` is a centre (P,) and whitening rows (P, P). They must not come from these draws.
    """
    index = np.ndindex(draws.shape[2:])
    labels = [f"{name}[{', '.join(map(str, i))}]" if i else name for i in index]
    flat = draws.reshape(*draws.shape[:2], len(labels))
    chains = np.moveaxis(flat, -1, 0)
    # R-hat needs two chains; it splits each in half in any case.
    half = chains.shape[-1] // 2
    compared = chains if len(draws) > 1 else chains[..., : 2 * half].reshape(-1, 2, half)
    with warnings.catch_warnings(action="ignore"):  # A constant variable has no R-hat.
        return Node(
            labels=labels,
            series=series(chains),
            r_hat=np.atleast_1d(array_stats.rhat(compared, method="rank")),
            ess_bulk=ess(chains, method="bulk"),
            ess_tail=ess(chains, method="tail", prob=TAIL),
            axes=None if axes is None else _along(flat, *axes),
            shape=_shape(chains) if quantiles else None,
        )


def series(chains: Array) -> Series:
    """Return the moments of P scalar variables, (P, chain, draw)."""
    mean = chains.mean(axis=(1, 2))
    deviations = chains - mean[:, None, None]
    variance = deviations.var(axis=(1, 2), ddof=1)
    squares = deviations**2 / np.where(variance > 0, variance, 1)[:, None, None]
    ess_variance = ess(squares, method="mean")
    return Series(
        mean=mean,
        variance=variance,
        ess_mean=ess(chains, method="mean"),
        ess_variance=ess_variance,
        variance_error=squares.std(axis=(1, 2)) / np.sqrt(ess_variance),
    )


def smallest_bfmi(energy: Array) -> float:
    return float(np.min(array_stats.bfmi(energy)))


def mixtures(size: int) -> Array:
    """Return O(size) unit vectors along which a wrong covariance between two entries shows."""
    eye = np.eye(size)
    if size <= ALL_PAIRS_UP_TO:
        first, second = np.triu_indices(size, 1)
        return np.asarray((eye[first] - eye[second]) / np.sqrt(2))
    signs = np.random.default_rng(size).choice([-1.0, 1.0], (size, size)) / np.sqrt(size)
    return np.vstack([(eye[:-1] - eye[1:]) / np.sqrt(2), signs])


def ess(chains: Array, **options: object) -> Array:
    # ArviZ takes any spread below 1e-15 for a constant, whatever the units.
    spread = chains.std(axis=(1, 2), keepdims=True)
    return np.array(array_stats.ess(chains / np.where(spread > 0, spread, 1), **options), ndmin=1)


def _along(flat: Array, centre: Array, whitening: Array) -> Axes:
    directions = np.vstack([whitening, mixtures(len(whitening)) @ whitening])
    chains = np.moveaxis((flat - centre) @ directions.T, -1, 0)
    radius = np.mean(chains[: len(whitening)] ** 2, axis=0, keepdims=True)
    return Axes(directions, centre, series(chains), series(radius))


def _shape(chains: Array) -> Shape:
    quantiles = np.quantile(chains, QUANTILES, axis=(1, 2))
    sizes = [ess((chains <= level[:, None, None]) * 1.0, method="mean") for level in quantiles]
    return Shape(quantiles, np.array(sizes), np.array([_tail_index(one) for one in chains]))


def _tail_index(chains: Array) -> float:
    if chains.size < 100 or np.unique(chains).size < chains.size / 10:
        return 0.0  # Too few values to fit a tail to.
    indices = [0.0]
    for tail in ("left", "right"):
        with contextlib.suppress(ValueError):  # A tail that has underflowed to one value.
            indices.append(array_stats.pareto_khat(chains / chains.std(), r_eff=1.0, tail=tail))
    return float(np.nanmax(indices))
