"""Regression with a kernel: `rvm` and `gp`."""

from typing import Any

import numpy as np

from bayescheck.analytic.learning import sparse
from bayescheck.analytic.learning.candidates import candidates
from bayescheck.analytic.learning.evidence import gram_spectrum, maximise
from bayescheck.analytic.learning.noise import largest_beta
from bayescheck.analytic.learning.width import learn_width
from bayescheck.builders.common import (
    NO_NOISE,
    Rows,
    learning,
    learnt_notes,
    may_rescale,
    optional_positive,
)
from bayescheck.builders.regression import linear_gaussian
from bayescheck.builders.relevance import given_vectors, kernel_for, learnt_vectors
from bayescheck.problems import limits
from bayescheck.problems.gp import GaussianProcess
from bayescheck.problems.kernels import as_covariance
from bayescheck.problems.linear import LinearGaussian


def rvm(
    x: Any,
    t: Any,
    *,
    kernel: str | None = None,
    width: float | None = None,
    degree: int | None = None,
    alpha: Any = None,
    beta: float | None = None,
    constant: bool = True,
    x_new: Any = None,
    rescale: bool | None = None,
) -> LinearGaussian:
    """The relevance vector machine for regression, PRML 7.2.1.

    x, t      inputs (N,) or (N, D), and targets (N,)
    kernel    "rbf" (the default), "linear", "polynomial" or "linear-spline"
    width     R in exp(-‖x - x'‖²/R²); follows the spread of each input if left out
    degree    of the polynomial kernel
    alpha     one number, or one for each candidate: the constant first, then each row. Infinity
              prunes a weight. Learnt by the sequential algorithm of PRML 7.2.2 if left out
    beta      the precision of the noise; learnt if left out
    constant  whether a constant is among the candidates
    x_new     where to predict
    rescale   whether extreme inputs of a kernel other than "rbf" may be mapped to [-1, 1]; by
              default only if `alpha` is left out

    The problem's `Phi` and `alpha` hold only the weights that were kept, and `basis.centres` the
    relevance vectors.
    """
    rows, beta = Rows(x, t, x_new), optional_positive("beta", beta)
    chosen, notes = kernel_for(rows, kernel, width, degree, may_rescale(rescale, alpha))
    if alpha is not None:
        fields, precisions = given_vectors(rows, chosen, constant, alpha)
        return linear_gaussian("rvm", rows, fields, notes, precisions, beta)
    with learning("the relevance vectors", len(rows.t) ** 2) as advance:
        pool = candidates(chosen, rows.x, bool(constant), sparse.KERNEL_ERROR)
        found, learnt, noisy = sparse.learn(pool, rows.x, rows.t, beta, advance)
    fields, told = learnt_vectors(rows, pool, found)
    if beta is None:
        told += (f"The evidence chose β = {learnt:.4g}." if noisy else NO_NOISE.format(learnt),)
    mean = np.zeros(len(found.alpha))
    return LinearGaussian(model="rvm", notes=notes + told, beta=learnt, m0=mean, **fields)


def gp(
    x: Any,
    t: Any,
    *,
    kernel: str | None = None,
    width: float | None = None,
    degree: int | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    x_new: Any = None,
    rescale: bool | None = None,
) -> GaussianProcess:
    """Gaussian process regression with mean zero and covariance kernel/α, PRML 6.4.2.

    The arguments are those of `rvm`, with one number for `alpha`. α and β left out are learnt from
    the evidence, and with them the width of an "rbf" kernel if that is left out too.
    """
    rows = Rows(x, t, x_new)
    alpha, beta = optional_positive("alpha", alpha), optional_positive("beta", beta)
    limits.within("rows", len(rows.t), limits.GP_ROWS, "Use a sample of the rows, or the rvm.")
    entries = len(rows.t) * len(rows.x_new)
    limits.within("kernel entries", entries, limits.DESIGN_ENTRIES, "Use fewer query points.")
    chosen, notes = kernel_for(rows, kernel, width, degree, may_rescale(rescale, alpha))
    chosen, moved = as_covariance(chosen, rows.x)
    notes += moved
    if alpha is None or beta is None:
        with learning("α and β", len(rows.t) ** 2) as advance:
            if chosen.name == "rbf" and width is None:
                chosen = learn_width(chosen, rows.x, rows.t, alpha, beta, advance)
                notes = (f"No width was given, so the evidence chose it: {chosen}.",)
            spectrum = gram_spectrum(chosen(rows.x, rows.x), rows.t)
            found = maximise(spectrum, alpha, beta, largest_beta(rows.t))
        notes += learnt_notes(found, alpha is None, beta is None)
        alpha, beta = found.alpha, found.beta
    return GaussianProcess(
        model="gp", notes=notes, kernel=chosen, alpha=alpha, beta=beta, **rows.fields()
    )
