"""What the models with a kernel share: choosing it, and the columns that survive pruning."""

from typing import Any

import numpy as np

from bayescheck.analytic.learning.candidates import Candidates
from bayescheck.analytic.learning.sparse import Relevant
from bayescheck.builders.common import NOT_CONVERGED, Rows
from bayescheck.problems import limits
from bayescheck.problems.arrays import Array
from bayescheck.problems.bases import KernelColumns, design_matrix
from bayescheck.problems.errors import InputError
from bayescheck.problems.kernels import Kernel, choose_kernel, refuse_overflow
from bayescheck.problems.linear import prior_precisions


def kernel_for(
    rows: Rows, name: str | None, width: Any, degree: Any, rescale: bool
) -> tuple[Kernel, tuple[str, ...]]:
    """Return the kernel, and the choices that were made for the user."""
    if not len(rows.t):
        raise InputError("There are no rows, and a kernel is centred on them. Give at least one.")
    limits.within("kernel rows", len(rows.t), limits.KERNEL_ROWS, "Use a sample of the rows.")
    kernel, notes = choose_kernel(rows.x, name, width, degree, rescale)
    refuse_overflow(kernel, rows.x_new)
    return kernel, notes


def given_vectors(
    rows: Rows, kernel: Kernel, constant: bool, alpha: Any
) -> tuple[dict[str, Any], Array]:
    """Return a problem's fields, and the finite entries of the user's α."""
    first = int(bool(constant))
    count = first + len(rows.t)
    precisions = np.broadcast_to(prior_precisions(alpha, count, infinite=True), count)
    kept = np.isfinite(precisions)
    limits.within(
        "weights", int(kept.sum()), limits.WEIGHTS, "Leave alpha out, so that most are pruned."
    )
    limits.design(max(len(rows.t), len(rows.x_new)), int(kept.sum()))
    basis = KernelColumns(kernel, rows.x[kept[first:]], bool(first and kept[0]))
    design = design_matrix(basis, rows.x, rows.x_new)
    return rows.fields() | {"basis": basis, "Phi": design}, precisions[kept]


def learnt_vectors(
    rows: Rows, pool: Candidates, found: Relevant
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """Return a problem's fields, and what the user should know of how they were learnt."""
    kept, offered = len(found.alpha), pool.constant + len(pool.centres)
    limits.design(len(rows.x_new), kept)
    notes = [f"Maximising the evidence kept {kept:,} of {offered:,} weights, and learnt their α."]
    if not kept:
        notes = ["Maximising the evidence pruned every weight: no column explains anything in t."]
    if pool.thinned:
        notes.append(f"To save memory, {len(pool.centres):,} of the rows were tried as vectors.")
    if not found.converged:
        notes.append(NOT_CONVERGED)
    found.design.flags.writeable = found.alpha.flags.writeable = False
    learnt = {"Phi": found.design, "alpha": found.alpha, "converged": found.converged}
    return rows.fields() | {"basis": found.basis} | learnt, tuple(notes)
