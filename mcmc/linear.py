"""Linear regression with known noise in PyMC: `curve-fit`, `linear` and `rvm`."""

from functools import partial

import numpy as np
import pymc as pm

from bayescheck.mcmc.exact import Survey, fit_gaussian
from bayescheck.mcmc.identities import derivative_identities
from bayescheck.mcmc.sampling import Encoding
from bayescheck.problems.arrays import Array
from bayescheck.problems.linear import LinearGaussian


def independent_prior(**data: Array) -> pm.Model:
    with pm.Model() as model:
        m0, alpha = pm.Data("m0", data["m0"]), pm.Data("alpha", data["alpha"])
        _likelihood(pm.Normal("w", mu=m0, tau=alpha), data)
    return model


def general_prior(**data: Array) -> pm.Model:
    with pm.Model() as model:
        m0, root = pm.Data("m0", data["m0"]), pm.Data("root", data["root"])
        _likelihood(pm.MvNormal("w", mu=m0, chol=root), data)
    return model


def _likelihood(w: pm.Normal, data: dict[str, Array]) -> None:
    Phi = pm.Data("columns", data["columns"]).T  # By column, its products are twice as quick.
    Phi_new, beta, t = (pm.Data(name, data[name]) for name in ("Phi_new", "beta", "targets"))
    pm.Normal("t", mu=Phi @ w, tau=beta, observed=t)
    pm.Normal("t_new", mu=Phi_new @ w, tau=beta)


def encode(problem: LinearGaussian) -> Encoding:
    data = {
        "columns": problem.Phi.T,
        "Phi_new": problem.Phi_new,
        "targets": problem.t,
        "beta": problem.beta,
        "m0": problem.m0,
    }
    if problem.alpha is None:
        model, data["root"] = general_prior, np.linalg.cholesky(problem.S0)
    else:
        model, data["alpha"] = independent_prior, np.broadcast_to(problem.alpha, problem.m0.shape)
    shapes = [problem.m0.shape, (len(problem.x_new),)]
    reader = partial(_read, tied=not isinstance(problem.alpha, np.ndarray))
    return Encoding(model, data, shapes, reader, posterior=("w",), predictive=("t_new",))


def _read(survey: Survey, tied: bool) -> tuple[dict[str, Array], float]:
    fit = fit_gaussian(survey)
    values = fit.weights() | {"log_evidence": np.asarray(fit.log_integral)}
    values["predictive_mean"], values["predictive_var"] = fit.marginals("t_new")
    if survey.identities:
        values |= derivative_identities(fit, tied)
    return values, fit.residual
