"""Reducing any number of rows to a triangle that poses the same least-squares problem."""

import numpy as np
from scipy.linalg import lapack

from bayescheck.problems.arrays import Array

# A block of this many numbers stays in the processor's cache while it is factorised.
BLOCK_ENTRIES = 40_000
# ΦᵀΦ is several times quicker than QR, but squares the condition number. At this, it loses nothing
# that shows in twelve digits.
HARMLESS_CONDITION = 10.0


def reduce_rows(design: Array, targets: Array, condition: float = HARMLESS_CONDITION) -> Array:
    """Return R with RᵀR = [Φ t]ᵀ[Φ t], upper triangular: (N, M), (N,) -> (M + 1, M + 1).

    ΦᵀΦ is used only if Φ is large and, with unit columns, no worse conditioned than `condition`.
    """
    quick = _by_cholesky(design, targets, condition) if design.size > BLOCK_ENTRIES else None
    return _by_qr(design, targets) if quick is None else quick


def _by_cholesky(design: Array, targets: Array, condition: float) -> Array | None:
    gram = design.T @ design
    root, failed = lapack.dpotrf(gram)
    if failed or lapack.dtrcon(root / np.sqrt(gram.diagonal()))[0] < 1 / condition:
        return None
    along = lapack.dtrtrs(root, targets @ design, trans=1)[0]
    # From the residuals: tᵀt less the part that is explained would cancel.
    across = np.linalg.norm(targets - design @ lapack.dtrtrs(root, along)[0])
    return np.block([[root, along[:, None]], [np.zeros(len(root)), across]])


def _by_qr(design: Array, targets: Array) -> Array:
    """Φ is read in blocks, and never copied whole."""
    width = design.shape[1] + 1
    rows = max(BLOCK_ENTRIES // width, 4 * width)
    panel = min(width, 4 + width // 8, 32)
    triangle = np.zeros((width, width))
    upper = np.arange(width)[:, None] <= np.arange(width)
    for start in range(0, len(targets), rows):
        part = slice(start, start + rows)
        block = np.empty((len(targets[part]) + width, width), order="F")
        block[:-width, :-1], block[:-width, -1] = design[part], targets[part]
        block[-width:] = triangle
        np.copyto(triangle, lapack.dgeqrt(panel, block, overwrite_a=True)[0][:width], where=upper)
    return triangle
