"""Arrays as the layers of a chart, whatever numbers a wrong formula gave."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayescheck.comparisons.draws import Draws
from bayescheck.comparisons.record import Layer, LayerKind, Role
from bayescheck.problems.arrays import Array

type Values = Mapping[str, Array]

# NaN is drawn as a gap, so there is nothing to warn of.
quietly = np.errstate(all="ignore")


def layer(kind: LayerKind, role: Role, label: str = "", **arrays: Any) -> Layer:
    """Return a layer whose arrays are plain lists."""
    lists = {name: np.asarray(array, dtype=float).tolist() for name, array in arrays.items()}
    return Layer(kind, role, label, **lists)


def claimed(values: Values, quantity: str, *shape: int) -> Array:
    """Return a quantity, or NaN if it is absent or of another shape."""
    value = np.asarray(values.get(quantity, np.nan), dtype=float)
    return value.reshape(shape) if value.size == np.prod(shape) else np.full(shape, np.nan)


def pooled(draws: Draws | None, name: str) -> Array | None:
    """Return a variable's draws with the chains joined, (draws, …), if there are any."""
    chains = (draws.posterior | draws.predictive).get(name) if draws else None
    return None if chains is None else np.concatenate(chains)


def normal_density(mean: float, variance: float, x: Array) -> Array:
    return np.asarray(np.exp(-((x - mean) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance))
