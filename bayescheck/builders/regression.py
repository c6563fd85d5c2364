"""Regression on a fixed basis: `curve_fit`, `linear` and `unknown_noise`."""

from typing import Any

import numpy as np

from bayescheck.analytic.learning.evidence import design_spectrum, maximise
from bayescheck.analytic.learning.noise import largest_beta, target_scale
from bayescheck.builders.common import Rows, learning, learnt_notes, may_rescale, optional_positive
from bayescheck.problems import arrays
from bayescheck.problems.arrays import Array
from bayescheck.problems.errors import InputError
from bayescheck.problems.linear import (
    LinearGaussian,
    prior_covariance,
    prior_mean,
    prior_precisions,
)
from bayescheck.problems.unknown_noise import UnknownNoise

# The least shape for which the variance of every prediction, and its Monte Carlo error, is finite.
DEFAULT_A0 = 2.0


def curve_fit(
    x: Any,
    t: Any,
    *,
    degree: int | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    x_new: Any = None,
    rescale: bool | None = None,
) -> LinearGaussian:
    """Bayesian polynomial curve fitting, PRML 1.2.6.

    x, t      one input and one target for each row: arrays, lists, pandas or Polars objects
    degree    of the polynomial, which has degree + 1 weights; 3 if left out
    alpha     the precision of the weights' prior; learnt from the evidence if left out
    beta      the precision of the noise; learnt from the evidence if left out
    x_new     where to predict; a grid over x if left out
    rescale   whether x may be mapped to [-1, 1] when its powers are extreme, as those of years
              are; by default only if `alpha` is left out

    The problem's `notes` list every choice that was made for you.
    """
    rows = Rows(x, t, x_new)
    if rows.x.shape[1] != 1:
        raise InputError(
            f"x has {rows.x.shape[1]} columns and curve-fit takes one. "
            "Choose one, or use the model linear with a degree."
        )
    alpha, beta = optional_positive("alpha", alpha), optional_positive("beta", beta)
    fields, notes = rows.design("polynomial", degree, None, None, may_rescale(rescale, alpha))
    return linear_gaussian("curve-fit", rows, fields, notes, alpha, beta)


def linear(
    x: Any,
    t: Any,
    *,
    basis: str | None = None,
    degree: int | None = None,
    size: int | None = None,
    width: float | None = None,
    alpha: Any = None,
    beta: float | None = None,
    m0: Any = None,
    S0: Any = None,
    x_new: Any = None,
    rescale: bool | None = None,
) -> LinearGaussian:
    """Bayesian linear regression with known noise, PRML 3.3.

    x, t      inputs (N,) or (N, D), and targets (N,)
    basis     "columns", "constant", "polynomial", "gaussian", "sigmoid" or "fourier". The default
              is the columns as they are, with no constant added, so `linear(Phi, t)` works; with
              a `degree` it is "polynomial"
    size      how many Gaussians, sigmoids or harmonics
    width     their width, or period; fitted to the range of x if left out
    alpha     the prior's precision: one number, or one for each weight
    beta      the precision of the noise
    m0, S0    the prior's mean (zero if left out) and, instead of `alpha`, its covariance
    x_new     where to predict
    rescale   whether a polynomial's inputs may be mapped to [-1, 1]; by default only if no prior
              is given

    α and β left out are learnt from the evidence. With both given, no rows gives the prior.
    """
    _one_prior(alpha, S0)
    rows, beta = Rows(x, t, x_new), optional_positive("beta", beta)
    fields, notes = rows.design(basis, degree, size, width, may_rescale(rescale, alpha, m0, S0))
    weights = fields["Phi"].shape[1]
    return linear_gaussian(
        "linear",
        rows,
        fields,
        notes,
        None if alpha is None else prior_precisions(alpha, weights),
        beta,
        m0,
        None if S0 is None else prior_covariance(S0, weights),
    )


def unknown_noise(
    x: Any,
    t: Any,
    *,
    basis: str | None = None,
    degree: int | None = None,
    size: int | None = None,
    width: float | None = None,
    alpha: Any = None,
    m0: Any = None,
    S0: Any = None,
    a0: float | None = None,
    b0: float | None = None,
    x_new: Any = None,
    rescale: bool | None = None,
) -> UnknownNoise:
    """Linear regression with β ~ Gam(a0, b0) and w ~ N(m0, S0/β), PRML (3.112).

    x, t      inputs and targets. With x=None the basis is a constant: the Gaussian of unknown
              mean and precision of PRML 2.3.6
    alpha     short for S0 = I/α
    a0, b0    the shape and rate of β's prior

    The other arguments are those of `linear`. The parts of the prior that are left out are weak
    and follow the units of the data; the problem's `notes` give their values.
    """
    _one_prior(alpha, S0)
    if x is None:
        if basis not in (None, "constant") or degree:
            raise InputError("x is None, so the basis is a constant. Give x, or no basis.")
        x, basis, degree = np.zeros(len(arrays.vector("t", t))), "constant", None
    rows = Rows(x, t, x_new)
    fields, notes = rows.design(basis, degree, size, width, may_rescale(rescale, alpha, m0, S0))
    design = fields["Phi"]
    weights = design.shape[1]
    mean = prior_mean(m0, weights)
    shape, rate = optional_positive("a0", a0) or DEFAULT_A0, optional_positive("b0", b0)
    noise, signal = _rough_variances(design, rows.t - design @ mean)
    chosen = [f"a0 = {shape:g}"] * (a0 is None)
    if rate is None:
        rate = float(f"{shape * noise:.2g}")
        chosen.append(f"b0 = {rate:g}")
    if S0 is not None:
        cov = prior_covariance(S0, weights)
    elif alpha is not None:
        cov = np.eye(weights) / prior_precisions(alpha, weights)
    else:
        cov = np.diag([float(f"{variance:.2g}") for variance in signal / noise])
        chosen.append("a diagonal S0 far wider than the weights that fit")
    if chosen:
        notes += (f"The prior is weak and follows the units of the data: {', '.join(chosen)}.",)
    prior: dict[str, Any] = {"m0": mean, "S0": cov, "a0": shape, "b0": rate}
    return UnknownNoise(model="unknown-noise", notes=notes, **prior, **fields)


def linear_gaussian(
    model: str,
    rows: Rows,
    fields: dict[str, Any],
    notes: tuple[str, ...],
    alpha: float | Array | None,
    beta: float | None,
    m0: Any = None,
    S0: Array | None = None,
) -> LinearGaussian:
    """Return the problem on a settled design, learning one α, β or both where they are None."""
    design = fields["Phi"]
    mean = prior_mean(m0, design.shape[1])
    learn_alpha, learn_beta = alpha is None and S0 is None, beta is None
    if learn_alpha or beta is None:
        rows.needed_to_learn(" and ".join(["alpha"] * learn_alpha + ["beta"] * learn_beta))
        targets = rows.t if m0 is None else rows.t - design @ mean
        root = None
        if S0 is not None:
            root = np.linalg.cholesky(S0)
        elif alpha is not None:
            root = np.eye(len(mean)) / np.sqrt(alpha)
        with learning("α and β", design.size):
            spectrum = design_spectrum(design, targets, root)
            found = maximise(spectrum, None if learn_alpha else 1.0, beta, largest_beta(rows.t))
        alpha, beta = found.alpha if learn_alpha else alpha, found.beta
        notes += learnt_notes(found, learn_alpha, learn_beta)
    return LinearGaussian(
        model=model, notes=notes, alpha=alpha, beta=beta, m0=mean, prior_cov=S0, **fields
    )


def _one_prior(alpha: Any, S0: Any) -> None:
    if alpha is not None and S0 is not None:
        raise InputError("alpha and S0 both set the prior's covariance. Give only one of them.")


def _rough_variances(design: Array, targets: Array) -> tuple[float, Array]:
    """Return the noise variance of a quick fit, and a generous variance for each weight."""
    rows, weights = design.shape
    if not rows:
        return 1.0, np.full(weights, 100.0)
    sizes = np.sqrt(np.einsum("nm,nm->m", design, design) / rows)
    sizes[sizes == 0] = 1
    with learning("the scale of the data", design.size):
        spectrum = design_spectrum(design, targets, np.diag(1 / sizes))
    found = maximise(spectrum, None, None, largest_beta(targets))
    # An exact fit says nothing of the noise, and a prior should not be sure of it.
    noise = (target_scale(targets) / 10) ** 2 if found.no_noise else 1 / found.beta
    return noise, 100 * max(1 / found.alpha, targets @ targets / rows, noise) / sizes**2
