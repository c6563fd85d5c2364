"""Reducing any number of rows to a triangle that poses the same least-squares problem."""

import numpy as np
from scipy.linalg import lapack

from bayescheck.problems.arrays import Array

# A block of this many numbers stays in the processor's cache while it is factorised.
BLOCK_ENTRIES = 40_000


def reduce_rows(design: Array, targets: Array) -> Array:
    """Return the R of a QR of [Φ t], so that RᵀR = [Φ t]ᵀ[Φ t]: (N, M), (N,) -> (M + 1, M + 1).

    Forming ΦᵀΦ would square the condition number. Φ is read in blocks and never copied whole.
    """
    width = design.shape[1] + 1
    rows = max(BLOCK_ENTRIES // width, 4 * width)
    triangle = np.zeros((width, width))
    for start in range(0, len(targets), rows):
        part = slice(start, start + rows)
        block = np.empty((len(targets[part]) + width, width), order="F")
        block[:-width, :-1], block[:-width, -1] = design[part], targets[part]
        block[-width:] = triangle
        panel = min(width, 4 + width // 16, 32)
        triangle = np.triu(lapack.dgeqrt(panel, block, overwrite_a=True)[0][:width])
    return triangle
