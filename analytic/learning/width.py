"""The width of a Gaussian process's RBF kernel, at the highest evidence: PRML 6.4.3."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bayescheck.analytic.learning.evidence import gram_spectrum, maximise
from bayescheck.analytic.learning.noise import largest_beta
from bayescheck.problems.arrays import Array
from bayescheck.problems.kernels import Kernel, rounded
from bayescheck.problems.problem import spread

MOST_ROWS = 400
OCTAVES = (0, 1, -1, 2, -2, 3, -3, 4, -4, 5)


def learn_width(
    kernel: Kernel,
    x: Array,
    targets: Array,
    alpha: float | None,
    beta: float | None,
    advance: Callable[[], object],
) -> Kernel:
    """Return `kernel` with all its widths scaled by the best factor, to within 5%."""
    rows = np.lexsort(x.T)[spread(len(x), MOST_ROWS)]
    x, targets = x[rows], targets[rows]

    def scaled(octave: float) -> Kernel:
        return replace(kernel, width=rounded(np.asarray(kernel.width) * 2.0**octave))

    heights: dict[float, float] = {}

    def evidence(octave: float) -> float:
        if octave not in heights:
            advance()
            spectrum = gram_spectrum(scaled(octave)(x, x), targets)
            # Rounded, so that where the width makes no difference it stays as it was.
            height = maximise(spectrum, alpha, beta, largest_beta(targets)).log_evidence
            heights[octave] = round(height, 6)
        return heights[octave]

    best: float = max(OCTAVES, key=evidence)
    for step in (1 / 2, 1 / 4, 1 / 8):
        best = max((best, best + step, best - step), key=evidence)
    return scaled(best)
