"""What the builders share: reading the user's rows, and saying what was learnt."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from bayescheck.analytic.learning.evidence import Precisions
from bayescheck.problems import arrays, limits
from bayescheck.problems.arrays import Array
from bayescheck.problems.bases import Columns, choose_basis, design_matrix
from bayescheck.problems.errors import InputError
from bayescheck.problems.frames import column_names
from bayescheck.problems.problem import as_given, query_points
from bayescheck.problems.progress import task

NO_NOISE = (
    "The targets can be fitted all but exactly, and the evidence still grows with β. "
    "It is held at {:.4g}, where the posterior can still be sampled."
)
NO_SIGNAL = (
    "The basis explains nothing in t, and the evidence still grows with α. "
    "It is held at {:.4g}, where the weights are all but zero."
)
NOT_CONVERGED = (
    "Learning stopped before it converged. The formulas are checked at the values it reached."
)


class Rows:
    """Checked inputs (N, D), targets (N,) and query points (K, D)."""

    def __init__(self, x: Any, t: Any, x_new: Any, targets: Array | None = None) -> None:
        """`targets` stands in for `t` where that holds labels."""
        self.x, self.t = arrays.rows(x, t if targets is None else targets)
        if not self.x.shape[1]:
            raise InputError(f"x has shape {self.x.shape}. Give at least one column of inputs.")
        limits.within("rows", len(self.t), limits.ROWS, "Use a sample of the rows.")
        self.x_new = query_points(self.x, x_new)
        self.x_names, self.t_name = column_names(x, t)

    def fields(self) -> dict[str, Any]:
        """Return the fields that every supervised problem has."""
        data = {"x": as_given(self.x), "t": self.t, "x_new": as_given(self.x_new)}
        return data | {"x_names": self.x_names, "t_name": self.t_name}

    def needed_to_learn(self, what: str) -> None:
        if not len(self.t):
            raise InputError(f"There are no rows to learn {what} from. Give some, or give {what}.")

    def design(
        self, name: str | None, degree: Any, size: Any, width: Any, rescale: bool
    ) -> tuple[dict[str, Any], tuple[str, ...]]:
        """Return the fields of a problem with weights, and the choices made for the user."""
        basis, notes = choose_basis(self.x, name, degree, size, width, rescale)
        design = design_matrix(basis, self.x, self.x_new)
        if name is None and isinstance(basis, Columns) and not _has_constant(design):
            notes += ("The columns of x are used as they are. Degree 1 would add a constant.",)
        return self.fields() | {"basis": basis, "Phi": design}, notes


def learning(what: str, entries: int) -> AbstractContextManager[Callable[..., None]]:
    """Show progress, unless the matrix is so small that watching would cost more than the work."""
    return task(f"Learning {what}") if entries > 20_000 else nullcontext(lambda: None)


def may_rescale(rescale: bool | None, *prior: Any) -> bool:
    """A prior that the user gave is about the weights of their own, raw inputs."""
    return all(part is None for part in prior) if rescale is None else bool(rescale)


def optional_positive(name: str, value: Any) -> float | None:
    return None if value is None else arrays.positive(name, value)


def learnt_notes(found: Precisions, alpha: bool, beta: bool) -> tuple[str, ...]:
    """Say which of α and β were learnt, and where the evidence had no peak."""
    values = [f"α = {found.alpha:.4g}"] * alpha + [f"β = {found.beta:.4g}"] * beta
    notes = [f"Learnt by maximising the evidence: {' and '.join(values)}."]
    if found.undecided:
        notes.append("These data cannot tell signal from noise: other values are as likely.")
    if found.outdone:
        notes.append("That is its highest peak; it is a little higher still as α or β → ∞.")
    if found.no_noise:
        notes.append(NO_NOISE.format(found.beta))
    if found.no_signal:
        notes.append(NO_SIGNAL.format(found.alpha))
    return tuple(notes)


def _has_constant(design: Array) -> bool:
    return not len(design) or any(
        design[0, column] and (design[:, column] == design[0, column]).all()
        for column in (design[0] == design[-1]).nonzero()[0]
    )
