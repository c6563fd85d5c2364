"""The RVM's evidence as a function of the prior variances of the weights that are in the model.

Each variance is counted in units of the noise's, vᵢ = β/αᵢ. Then C = (I + ΦVΦᵀ)/β, PRML (7.86),
and a new β needs no new factorisation. A variance of zero is a pruned weight.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from bayescheck.problems.arrays import Array

type Indices = NDArray[np.intp]

# The largest |αᵢmᵢ²/γᵢ - 1| that is aimed at, and the largest that counts as PRML (7.87) holding.
AIM = 1e-8
SETTLED = 1e-4


@dataclass(frozen=True, eq=False)
class Regression:
    """Columns (n, P) and targets (n,), which may stand for more `rows`, leaving `rest` of tᵀt."""

    columns: Array
    targets: Array
    rest: float
    rows: int
    beta: float  # β itself, or the largest allowed if it is learnt
    learn_beta: bool


class Fit:
    """The posterior and evidence with the columns `active` at these `variances`, from one QR."""

    def __init__(self, data: Regression, active: Indices, variances: Array) -> None:
        self.data, self.active, self.variances = data, active, variances
        length, size = len(data.targets), len(active)
        stacked = np.zeros((length + size, size + 1), order="F")
        np.multiply(data.columns[:, active], np.sqrt(variances), out=stacked[:length, :size])
        stacked[:length, size] = data.targets
        stacked[length:, :size].flat[:: size + 1] = 1
        self._qr, self._tau, _, _ = lapack.dgeqrf(stacked, 32 * (size + 1), overwrite_a=True)
        diagonal = self._qr.diagonal()
        self.energy = float(diagonal[size]) ** 2 + data.rest  # tᵀC⁻¹t/β
        self.beta_is_free = data.learn_beta and self.energy * data.beta > data.rows
        self.beta = data.rows / self.energy if self.beta_is_free else data.beta
        fitted = data.rows * math.log(self.beta / math.tau) - self.beta * self.energy
        self.log_evidence = fitted / 2 - float(np.log(np.abs(diagonal[:size])).sum())  # (7.85)

    def whitened_posterior(self) -> tuple[Array, Array]:
        """Return the mean and covariance of the weights, each in units of its prior's spread."""
        size = len(self.active)
        right = np.eye(size, size + 1, order="F")
        right[:, size] = self._qr[:size, size]
        solved = lapack.dtrtrs(self._qr[:size, :size], right)[0]
        root = solved[:, :size]
        return solved[:, size] * math.sqrt(self.beta), root @ root.T

    def projection(self) -> tuple[Array, Array]:
        """Return U (n, M) with C⁻¹ = β(I - UUᵀ), and the residual t - Φm."""
        size, length = len(self.active), len(self.data.targets)
        axes = lapack.dorgqr(self._qr, self._tau, 32 * (size + 1))[0][:length]
        return axes[:, :size], axes[:, size] * self._qr[size, size]


def improve(fit: Fit, steps: int, least_gain: float = 0.0) -> tuple[Fit, float]:
    """Take Newton steps on all the variances at once, pruning those that reach zero.

    Re-estimating one at a time crawls where two columns are alike. Also return how far the last
    fit that was examined is from satisfying (7.87).
    """
    damping, distance = 0.0, math.inf
    for _ in range(steps):
        if not len(fit.active):
            return fit, 0.0
        gammas, slope, curvature = _quadratic_model(fit)
        before, distance = distance, float(np.abs(slope).max())
        if distance < AIM or before <= distance < SETTLED:
            break
        # Close to the peak, round-off hides the gain of a good step.
        slack = 1e-9 * fit.data.rows if distance < 1e-2 else 0.0
        while True:
            step = _bounded_step(curvature, slope, gammas, damping)
            if step is not None:
                growth = 1 + step / gammas
                kept = growth > 1e-12
                trial = Fit(fit.data, fit.active[kept], (fit.variances * growth)[kept])
                if trial.log_evidence >= fit.log_evidence - slack:
                    break
            if damping > 1e4:
                return fit, distance
            damping = max(4 * damping, 0.1)
        gain, fit = trial.log_evidence - fit.log_evidence, trial
        damping = damping / 8 if damping > 1e-3 else 0.0
        if least_gain and gain < least_gain:
            break
    return fit, distance


def _quadratic_model(fit: Fit) -> tuple[Array, Array, Array]:
    """Return γ, and twice the evidence's slope and downward curvature in dᵢ = γᵢ Δvᵢ/vᵢ.

    The curvature is the one that holds at the peak. With it, a step in one variance alone lands
    on (7.101) from any start.
    """
    mean, cov = fit.whitened_posterior()
    gammas = np.maximum(1 - cov.diagonal(), 1e-14)
    scale = np.copysign(gammas**-0.5, mean)
    correlation = cov * scale * -scale[:, None]
    correlation.flat[:: len(mean) + 1] = 1
    curvature = correlation * (2 - correlation)
    if fit.beta_is_free:
        curvature -= 1 / fit.data.rows
    return gammas, mean * mean / gammas - 1, curvature


def _bounded_step(curvature: Array, slope: Array, gammas: Array, damping: float) -> Array | None:
    """Climb the quadratic model, holding each variance that reaches zero. None if it has no peak."""
    system, right = curvature.copy(), slope.copy()
    system.flat[:: len(slope) + 1] += damping + 1e-10
    step = np.zeros(len(slope))
    while True:
        _, aim, failed = lapack.dposv(system, right)
        if failed:
            return None
        (past,) = (aim < -gammas).nonzero()
        if not len(past):
            return np.asarray(aim)
        move = aim - step
        reach = (-gammas[past] - step[past]) / move[past]
        first = past[reach.argmin()]
        step += reach.min() * move
        right += gammas[first] * system[first]
        system[first] = system[:, first] = 0
        system[first, first], right[first] = 1, -gammas[first]
