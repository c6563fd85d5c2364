"""How far β may grow. Where the data are fitted exactly, the evidence grows with it for ever."""

import math

import numpy as np

from bayescheck.problems.arrays import LARGEST, Array
from bayescheck.problems.errors import InputError

# Less noise than this leaves residuals that are mostly round-off, and NUTS cannot sample those.
LEAST_OF_SPREAD = 1e-6
LEAST_OF_SIZE = 1e-10


def target_scale(targets: Array) -> float:
    """Return the spread of t, or its size if it is constant, or 1 if it is zero."""
    size = float(np.abs(targets).max(initial=0))
    if size == 0:
        return 1.0
    if size < 1 / LARGEST:
        raise InputError(f"No target is larger than {size:g}. Use smaller units.")
    centred = targets - targets.sum() / len(targets)
    spread = math.sqrt(centred @ centred / len(targets))
    if spread < size * 1e-13:
        return size
    return max(spread, size * LEAST_OF_SIZE / LEAST_OF_SPREAD)


def largest_beta(targets: Array) -> float:
    """Return the largest β that may be learnt. Zero targets have no unit to follow, and get 1."""
    return (LEAST_OF_SPREAD * target_scale(targets)) ** -2 if targets.any() else 1.0
