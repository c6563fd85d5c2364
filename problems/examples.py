"""Built-in data, simulated from fixed seeds: x, t and the options that suit them."""

from typing import Any

import numpy as np

type Example = tuple[Any, Any, dict[str, Any]]


def sine(rows: int, **options: Any) -> Example:
    """sin(2πx) with noise of 0.3, as in PRML appendix A."""
    x = np.linspace(0, 1, rows)
    return x, np.sin(2 * np.pi * x) + np.random.default_rng(1).normal(0, 0.3, rows), options


def sinc(**options: Any) -> Example:
    """sin(x)/x with noise of 0.1, as in Tipping (2001)."""
    x = np.linspace(-10, 10, 100)
    return x, np.sinc(x / np.pi) + np.random.default_rng(1).normal(0, 0.1, len(x)), options


def outcomes(*chances: float) -> Example:
    """Thirty outcomes of a coin or a die."""
    return None, np.random.default_rng(1).choice(len(chances), 30, p=chances), {}


def two_classes(**options: Any) -> Example:
    """Two overlapping classes in the plane, with a curved boundary."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=(120, 2))
    activation = 3 * x[:, 1] - 2 * np.sin(1.5 * x[:, 0])
    return x, (rng.logistic(size=len(x)) < activation).astype(int), options
