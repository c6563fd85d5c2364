"""The inputs and bases of probes, for every model that has weights."""

from typing import Any

import numpy as np

from bayescheck.problems.arrays import Array
from bayescheck.problems.bases import Basis, Columns, KernelColumns, Polynomial
from bayescheck.problems.kernels import Kernel
from bayescheck.problems.probes import Numbers, Settings
from bayescheck.problems.problem import as_given

SHAPES: tuple[Settings, ...] = tuple(
    {"rows": rows, "weights": weights, "queries": queries}
    for rows, weights, queries in [
        (2, 2, 2), (3, 6, 4), (4, 4, 3), (5, 2, 5), (6, 9, 2), (12, 3, 3), (17, 12, 6), (40, 5, 7)
    ]
)  # fmt: skip
LADDER: tuple[Settings, ...] = tuple(
    {"rows": rows, "weights": weights, "queries": queries}
    for rows, weights, queries in [
        (1, 1, 1), (2, 1, 1), (1, 2, 1), (2, 2, 1), (3, 2, 2), (2, 3, 2), (4, 3, 2)
    ]
)  # fmt: skip
SPECIAL_SHAPES: dict[str, Settings] = {
    "with one weight": {"weights": 1},
    "with one row": {"rows": 1},
    "when N = M": {"rows": 4, "weights": 4},
    "if N ≥ M": {"rows": 6, "weights": 3},
    "if N < M": {"rows": 3, "weights": 5},
    "with one query point": {"queries": 1},
}


def plain_kind(asked: frozenset[str]) -> str:
    """Where any basis will do, a formula that asks for the degree gets a polynomial."""
    return "polynomial" if "degree" in asked else "columns"


def probe_design(
    numbers: Numbers, kind: str, rows: int, weights: int, queries: int
) -> dict[str, Any]:
    """Return the fields of a `Weighted` problem but `t`. Its columns are correlated."""
    basis: Basis
    if kind == "polynomial":
        # Within [-1, 1] and a little beyond, so that high powers stay moderate.
        shrink = 1.0 if numbers.by_hand else 0.8
        x, x_new = (shrink * numbers.values(count, 1) for count in (rows, queries))
        basis = Polynomial(weights - 1)
    elif kind == "kernel" and not numbers.by_hand:
        x, x_new = (2 * numbers.values(count, 1) for count in (rows, queries))
        centres: Array = np.vstack([x, 2 * numbers.values(weights, 1)])[: weights - 1]
        basis = KernelColumns(Kernel("rbf", 1.3), centres, constant=True)
    else:
        x, x_new = numbers.values(rows, weights), numbers.values(queries, weights)
        basis = Columns()
    return {"x": as_given(x), "x_new": as_given(x_new), "basis": basis, "Phi": basis(x)}
