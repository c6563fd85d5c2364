"""The relevance vectors of a regression, by the sequential algorithm of PRML 7.2.2."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bayescheck.analytic.learning.candidates import Candidates
from bayescheck.analytic.learning.noise import largest_beta
from bayescheck.analytic.learning.variances import SETTLED, Fit, Indices, Regression, improve
from bayescheck.analytic.reduction import reduce_rows
from bayescheck.problems.arrays import Array
from bayescheck.problems.bases import KernelColumns

KERNEL_ERROR = 1e-13  # well under the least noise that is learnt
LEAST_GAIN = 1e-3
MOST_SWEEPS = 300
MOST_VECTORS = 1000
MOST_POLISHING_STEPS = 200
BOLDNESS = 30
NONE: Indices = np.zeros(0, np.intp)

type Advance = Callable[[], object]


@dataclass(frozen=True, eq=False)
class Relevant:
    """What is left after pruning: a basis, its design matrix (N, M) and each weight's α (M,)."""

    basis: KernelColumns
    design: Array
    alpha: Array
    converged: bool


def learn(
    pool: Candidates, x: Array, targets: Array, beta: float | None, advance: Advance
) -> tuple[Relevant, float, bool]:
    """Return the relevance vectors and β at a peak of PRML (7.85), and whether noise is seen."""
    data = pool.regression(targets, beta or largest_beta(targets), beta is None)
    if pool.right is None:
        data = data.with_gram()
    fit, finished = _climb(Fit(data, NONE, np.zeros(0)), advance)
    while finished and _may_be_stuck(fit):
        other, ended = _climb(_overfitted(fit, advance), advance)
        # Noise alone buys a fraction of a nat with each further vector.
        if other.log_evidence - fit.log_evidence < max(len(other.active) - len(fit.active), 1):
            break
        fit, finished = other, ended

    order = fit.active.argsort()
    active = fit.active[order]
    design = pool.basis(active)(x)
    exact = _reduced(replace(data, columns=design, targets=targets, rest=0.0))
    start = Fit(exact, np.arange(len(active)), fit.variances[order])
    fit, distance = improve(start, MOST_POLISHING_STEPS)
    converged = finished and distance < SETTLED
    basis, alpha = pool.basis(active[fit.active]), fit.beta / fit.variances
    free = len(targets) - len(alpha) + np.trace(fit.whitened_posterior()[1])  # N - Σγᵢ
    noisy = fit.beta_is_free and bool(free > 1e-3)
    return Relevant(basis, design[:, fit.active], alpha, converged), fit.beta, noisy


def sweep(fit: Fit) -> Fit:
    """Add the columns that raise the evidence most, then re-estimate and prune."""
    data = fit.data
    active, variances = _with_additions(fit)
    if fit.gram is not None or len(data.targets) < 200:
        return improve(Fit(data, active, variances), 2, 10 * LEAST_GAIN)[0]
    # Newton's steps need only the active columns, which fit in far fewer rows.
    small = _reduced(replace(data, columns=data.columns[:, active]))
    best, _ = improve(Fit(small, np.arange(len(active)), variances), 4, 10 * LEAST_GAIN)
    return Fit(data, active[best.active], best.variances)


def _climb(fit: Fit, advance: Advance) -> tuple[Fit, bool]:
    for _ in range(MOST_SWEEPS):
        before, fit = fit, sweep(fit)
        advance()
        if fit.log_evidence - before.log_evidence < LEAST_GAIN:
            return fit, len(fit.active) < MOST_VECTORS
    return fit, False


def _with_additions(fit: Fit) -> tuple[Indices, Array]:
    """Add columns one by one, each at its best variance (7.101), with rank-one updates of C⁻¹."""
    lengths, size = fit.data.lengths, len(fit.active)
    most = min(size + 4 + size // 2, MOST_VECTORS)
    known, quality = fit.against_all()  # Qᵢ/β, (7.106)
    explained = np.empty((most, len(lengths)))
    explained[:size] = known
    sparsity = lengths - np.einsum("mp,mp->p", known, known)  # Sᵢ/β, (7.107)
    # Below this, Sᵢ is the round-off of its own subtraction.
    least_sparsity = 1e-14 * lengths
    sparsity[fit.active] = np.inf
    active, variances = fit.active.tolist(), fit.variances.tolist()
    for count in range(size, most):
        sparsity[sparsity <= least_sparsity] = np.inf
        ratios = quality * quality / sparsity
        best = int(ratios.argmax())
        ratio = fit.beta * float(ratios[best])  # qᵢ²/sᵢ
        if ratio <= 1 or (ratio - 1 - math.log(ratio)) / 2 < LEAST_GAIN:
            break
        own = float(sparsity[best])
        shrink = (1 - 1 / ratio) / own
        cross = fit.products_with(best) - explained[:count, best] @ explained[:count]
        quality -= shrink * quality[best] * cross
        row = np.multiply(cross, math.sqrt(shrink), out=explained[count])
        sparsity -= row * row
        sparsity[best] = np.inf
        active.append(best)
        variances.append((ratio - 1) / own)
    return np.array(active, np.intp), np.array(variances)


def _may_be_stuck(fit: Fit) -> bool:
    """Say whether the candidates together might explain what no single one of them can."""
    data = fit.data
    if data.learn_beta and not fit.beta_is_free:
        return False
    length = len(data.targets)
    within_reach = fit.beta * (fit.energy - data.rest)
    return length == data.rows or within_reach > length + 2 * math.sqrt(2 * length)


def _overfitted(fit: Fit, advance: Advance) -> Fit:
    """Add vectors as if there were far less noise. Wide kernels are useful only in groups."""
    bold = replace(fit.data, beta=BOLDNESS * fit.beta, learn_beta=False)
    trial = Fit(bold, fit.active, BOLDNESS * fit.variances)
    for _ in range(4):
        trial = sweep(trial)
        advance()
        if len(trial.active) > len(fit.active) + 25:
            break
    return Fit(fit.data, trial.active, trial.variances)


def _reduced(data: Regression) -> Regression:
    triangle = reduce_rows(data.columns, data.targets)
    return replace(data, columns=triangle[:, :-1], targets=triangle[:, -1], gram=None)
