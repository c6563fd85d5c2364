"""Gaussian process regression in PyMC."""

import numpy as np
import pymc as pm

from bayescheck.mcmc.exact import Survey, fit_gaussian
from bayescheck.mcmc.sampling import Encoding
from bayescheck.problems.arrays import Array
from bayescheck.problems.gp import GaussianProcess


def model(**data: Array) -> pm.Model:
    with pm.Model() as built:
        root, root_new, beta, t = (pm.Data(name, value) for name, value in data.items())
        u = pm.Normal("u", shape=root.shape[1:])
        y = pm.Deterministic("y", root @ u)  # so y ~ N(0, K)
        pm.Normal("t", mu=y, tau=beta, observed=t)
        pm.Normal("t_new", mu=root_new @ u, tau=beta)
    return built


def encode(problem: GaussianProcess) -> Encoding:
    """Sample on the unique inputs, and only where the prior has variance: no jitter is needed."""
    inputs = np.concatenate([problem.x, problem.x_new])
    unique, place = np.unique(inputs, axis=0, return_inverse=True)
    values, vectors = np.linalg.eigh(problem.covariance(unique, unique))
    kept = values > 4 * np.finfo(float).eps * values[-1]
    root = (vectors[:, kept] * np.sqrt(values[kept]))[place.ravel()]
    rows = len(problem.t)
    data = {
        "root": root[:rows],
        "root_new": root[rows:],
        "beta": problem.beta,
        "targets": problem.t,
    }
    shapes = [root.shape[1:], (len(problem.x_new),)]
    return Encoding(model, data, shapes, _read, posterior=("y",), predictive=("t_new",))


def _read(survey: Survey) -> tuple[dict[str, Array], float]:
    fit = fit_gaussian(survey)
    values = {"log_evidence": np.asarray(fit.log_integral)}
    values["predictive_mean"], values["predictive_var"] = fit.marginals("t_new")
    return values, fit.residual
