"""Draws as plain arrays, grouped as ArviZ groups them."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Draws:
    """Each array but the observed ones has the shape (chain, draw, …)."""

    posterior: dict[str, NDArray[Any]]
    predictive: dict[str, NDArray[Any]] = field(default_factory=dict)
    sample_stats: dict[str, NDArray[Any]] = field(default_factory=dict)
    observed: dict[str, NDArray[Any]] = field(default_factory=dict)
