"""Problems about counts of outcomes."""

from typing import Any

import numpy as np

from bayescheck.problems import arrays, labels, limits
from bayescheck.problems.counts import BetaBinomial, DirichletMultinomial
from bayescheck.problems.errors import InputError
from bayescheck.problems.linear import prior_precisions

MOST_CLASSES = 200


def beta_binomial(
    t: Any = None,
    *,
    m: int | None = None,
    l: int | None = None,
    a: float | None = None,
    b: float | None = None,
) -> BetaBinomial:
    """The chance of a one, under a beta prior, PRML 2.1.1.

    t       one outcome for each trial: 0 and 1, or two labels
    m, l    in place of t, the numbers of ones and of zeros
    a, b    the prior's parameters; 1 if left out
    """
    notes = []
    if (t is None) == (m is None and l is None):
        raise InputError("Give either the outcomes t, or the counts m and l.")
    if t is not None:
        outcomes, names = labels.two_classes(t)
        m, l = int(outcomes.sum()), int((1 - outcomes).sum())
        notes.append(f'm counts the outcome "{names[1]}", and l counts "{names[0]}".')
    ones, zeros = arrays.whole("m", m), arrays.whole("l", l)
    limits.within("trials", ones + zeros, limits.ROWS, "Use fewer.")
    if a is None or b is None:
        notes.append("The prior's parameters that were not given are 1, as in the flat prior.")
    return BetaBinomial(
        model="beta-binomial",
        m=ones,
        l=zeros,
        a=1.0 if a is None else arrays.positive("a", a),
        b=1.0 if b is None else arrays.positive("b", b),
        notes=tuple(notes),
    )


def dirichlet(t: Any = None, *, m: Any = None, alpha: Any = None) -> DirichletMultinomial:
    """The chances of several classes, under a Dirichlet prior, PRML 2.2.1.

    t       one class label for each trial
    m       in place of t, the count of each class
    alpha   the prior's parameter: one number, or one for each class; 1 if left out
    """
    if (t is None) == (m is None):
        raise InputError("Give either the outcomes t, or the counts m.")
    counts, names = (arrays.vector("m", m), ()) if t is None else labels.class_counts(t)
    if np.any(counts < 0) or np.any(counts % 1):
        raise InputError("m holds counts. Give whole numbers, 0 or more.")
    if len(counts) < 2:
        raise InputError("There is only one class. Give at least two, with m= if one is unseen.")
    limits.within("classes", len(counts), MOST_CLASSES, "Is the column one of class labels?")
    limits.within("trials", int(counts.sum()), limits.ROWS, "Use fewer.")
    notes = [f"Each row is one trial. The classes, in order, are {', '.join(names)}."] * bool(names)
    if alpha is None:
        notes.append("No α was given, so it is 1 for each class: the flat prior.")
    prior = prior_precisions(1.0 if alpha is None else alpha, len(counts))
    return DirichletMultinomial(
        model="dirichlet",
        m=counts,
        alpha=np.broadcast_to(prior, counts.shape),
        classes=names,
        notes=tuple(notes),
    )
