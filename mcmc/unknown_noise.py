"""Linear regression with unknown noise in PyMC."""

import math

import numpy as np
import pymc as pm

from bayescheck.mcmc.exact import Survey, fit_gaussian
from bayescheck.mcmc.sampling import Encoding
from bayescheck.problems.arrays import Array
from bayescheck.problems.unknown_noise import UnknownNoise

LOG_BETA_OFFSETS = np.linspace(-1, 1, 5)


def model(**data: Array) -> pm.Model:
    with pm.Model() as built:
        a0, b0, m0, root, Phi, Phi_new, t = (pm.Data(name, value) for name, value in data.items())
        beta = pm.Gamma("beta", alpha=a0, beta=b0)
        w = pm.MvNormal("w", mu=m0, chol=root / beta**0.5)
        pm.Normal("t", mu=Phi @ w, tau=beta, observed=t)
        # Scaled outside the sampler's coordinates, or each query would deepen a funnel in β.
        noise = pm.Normal("noise", shape=Phi_new.shape[:1])
        pm.Deterministic("t_new", Phi_new @ w + noise / beta**0.5)
    return built


def encode(problem: UnknownNoise) -> Encoding:
    data = {
        "a0": problem.a0,
        "b0": problem.b0,
        "m0": problem.m0,
        "root": np.linalg.cholesky(problem.S0),
        "Phi": problem.Phi,
        "Phi_new": problem.Phi_new,
        "targets": problem.t,
    }
    shapes = [(), problem.m0.shape, (len(problem.x_new),)]
    return Encoding(model, data, shapes, _read, ("w", "beta"), ("t_new",), gaussian=False)


def _read(survey: Survey) -> tuple[dict[str, Array], float]:
    """Given β the rest is Gaussian. Integrating it out at several β traces the density of ln β."""
    offsets, frame = LOG_BETA_OFFSETS, survey.frame
    slices = [fit_gaussian(survey, held=np.array([u / frame.root[0, 0]])) for u in offsets]
    heights = np.array([one.log_integral for one in slices])
    # Gam(β|a, b) is exp(a·u - bβ₀·eᵘ) in u = ln(β/β₀), up to a factor.
    regressors = np.column_stack([np.ones(len(offsets)), offsets, -np.exp(offsets)])
    coefficients = np.linalg.lstsq(regressors, heights)[0]
    level, shape, scaled_rate = coefficients
    beta = math.exp(frame.centre[0])
    middle = slices[len(slices) // 2]
    mean, root = middle.moments("w")
    new_mean, new_variance = middle.marginals("t_new")
    residuals = [np.abs(regressors @ coefficients - heights).max()]
    for offset, one in zip(offsets, slices, strict=True):
        # The family needs the same mean at every β, and a variance that goes as 1/β.
        (centre, spread), (their_centre, their_spread) = middle.marginals("w"), one.marginals("w")
        residuals += [one.residual, np.max(np.abs(their_centre - centre) / np.sqrt(spread))]
        residuals.append(np.max(np.abs(their_spread * math.exp(offset) / spread - 1)))
    # With variance v at β₀, the precision averages to E[β/β₀]/v and the variance to v·E[β₀/β].
    values = {
        "posterior_mean": mean,
        "posterior_scale": beta * root @ root.T,
        "posterior_shape": shape,
        "posterior_rate": scaled_rate / beta,
        "predictive_mean": new_mean,
        "predictive_precision": shape / scaled_rate / new_variance,
        "predictive_var": new_variance * scaled_rate / max(shape - 1, 0.0),
        "predictive_dof": 2 * shape,
        "log_evidence": level + math.lgamma(shape) - shape * math.log(scaled_rate),
    }
    return values, max(residuals)
