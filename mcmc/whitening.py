"""Coordinates in which the posterior is round, found from the model's own gradients."""

import numpy as np
from scipy.linalg import qr

from bayescheck.mcmc.density import Density, Frame, LogDensity
from bayescheck.problems.arrays import Array

MOST_PASSES = 60
STEP = 0.03  # of the finite differences, in the standard deviations found so far
MOST_GROWTH = 1e6  # of a scale in one pass: smaller curvatures are lost in round-off


def whiten(density: Density, start: Array | None = None) -> tuple[Frame, bool]:
    """Return the frame of the mode and its curvature, and whether the search settled.

    Each pass is a Newton step that measures the curvature in the frame of the pass before,
    so a condition number that one pass could not resolve falls to the next.
    """
    size = density.size
    frame = Frame(np.zeros(size) if start is None else start, np.eye(size))
    for _ in range(MOST_PASSES):
        log_density = density.seen_from(frame)
        height, slope = log_density(np.zeros(size))
        with np.errstate(all="ignore"):
            hessian = curvature(log_density, np.zeros(size), STEP)
        if not np.isfinite(height + slope.sum() + hessian.sum()):
            frame = Frame(frame.centre, frame.root / 100)
            continue
        stretch = _inverse_root(hessian)
        move = stretch @ (stretch.T @ slope)
        settled = move @ slope < 1e-3 and np.abs(hessian - np.eye(size)).max() < 0.05
        centre = frame(_uphill(log_density, move, height))
        frame = Frame(centre, lower_triangular(frame.root @ stretch))
        if settled:
            return frame, True
    return frame, False


def curvature(log_density: LogDensity, z: Array, step: float) -> Array:
    """Return minus the Hessian at z, by central differences of the gradient."""
    rows = [
        log_density(z - shift)[1] - log_density(z + shift)[1] for shift in step * np.eye(len(z))
    ]
    hessian = np.reshape(rows, (len(z), len(z))) / (2 * step)
    return (hessian + hessian.T) / 2


def lower_triangular(factor: Array) -> Array:
    """Return lower-triangular L with LLᵀ = FFᵀ, without forming that product: (P, D) -> (P, P)."""
    upper = qr(factor.T, mode="r", check_finite=False)[0][: len(factor)]
    return np.asarray(upper.T * np.where(np.diag(upper) < 0, -1.0, 1.0))


def _inverse_root(hessian: Array) -> Array:
    """Return F with FFᵀ = |H|⁻¹. Scaling first keeps curvatures that are small only in units."""
    scale = np.maximum(np.abs(np.diag(hessian)), MOST_GROWTH**-2) ** -0.5
    values, vectors = np.linalg.eigh(hessian * scale * scale[:, None])
    return np.asarray(scale[:, None] * vectors / np.maximum(np.abs(values), MOST_GROWTH**-2) ** 0.5)


def _uphill(log_density: LogDensity, move: Array, height: float) -> Array:
    for _ in range(100):
        if height - 1e-3 - 1e-12 * abs(height) <= log_density(move)[0] < np.inf:
            return move
        move = move / 2
    return np.zeros_like(move)
