"""Two classes: `logistic` and `rvm_classifier`."""

from typing import Any

from bayescheck.analytic.learning.candidates import candidates
from bayescheck.analytic.learning.classes import KERNEL_ERROR, learn_alpha, learn_relevant
from bayescheck.builders.common import Rows, learning, may_rescale
from bayescheck.builders.relevance import given_vectors, kernel_for, learnt_vectors
from bayescheck.problems.labels import two_classes
from bayescheck.problems.linear import prior_precisions
from bayescheck.problems.logistic import Logistic


def logistic(
    x: Any,
    t: Any,
    *,
    basis: str | None = None,
    degree: int | None = None,
    size: int | None = None,
    width: float | None = None,
    alpha: Any = None,
    x_new: Any = None,
    rescale: bool | None = None,
) -> Logistic:
    """Bayesian logistic regression, PRML 4.5.

    t         two classes, as numbers, booleans or words; the problem's `classes` says which is 1
    alpha     the prior's precision: one number, or one for each weight. If left out, one is learnt
              from the Laplace approximation to the evidence

    The other arguments are those of `linear`: no constant is added unless there is a basis or a
    degree.
    """
    targets, classes = two_classes(t)
    rows = Rows(x, t, x_new, targets)
    fields, notes = rows.design(basis, degree, size, width, may_rescale(rescale, alpha))
    if alpha is None:
        rows.needed_to_learn("alpha")
        with learning("α", fields["Phi"].size) as advance:
            alpha, held = learn_alpha(fields["Phi"], rows.t, advance)
        notes += (
            f"The evidence has no peak in α, which is held at {alpha:.4g}."
            if held
            else f"Learnt by maximising the Laplace evidence: α = {alpha:.4g}.",
        )
    else:
        alpha = prior_precisions(alpha, fields["Phi"].shape[1])
    return Logistic(model="logistic", notes=notes, alpha=alpha, classes=classes, **fields)


def rvm_classifier(
    x: Any,
    t: Any,
    *,
    kernel: str | None = None,
    width: float | None = None,
    degree: int | None = None,
    alpha: Any = None,
    constant: bool = True,
    x_new: Any = None,
    rescale: bool | None = None,
) -> Logistic:
    """The relevance vector machine for two classes, PRML 7.2.3.

    `t` is as for `logistic`, and the other arguments are those of `rvm`.
    """
    targets, classes = two_classes(t)
    rows = Rows(x, t, x_new, targets)
    chosen, notes = kernel_for(rows, kernel, width, degree, may_rescale(rescale, alpha))
    if alpha is None:
        with learning("the relevance vectors", len(rows.t) ** 2) as advance:
            pool = candidates(chosen, rows.x, bool(constant), KERNEL_ERROR)
            found = learn_relevant(pool, rows.x, rows.t, advance)
        fields, told = learnt_vectors(rows, pool, found)
        notes += told
    else:
        fields, precisions = given_vectors(rows, chosen, constant, alpha)
        fields["alpha"] = precisions
    return Logistic(model="rvm-classifier", notes=notes, classes=classes, **fields)
