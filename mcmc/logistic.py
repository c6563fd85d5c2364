"""Two-class logistic regression in PyMC: `logistic` and `rvm-classifier`."""

import numpy as np
import pymc as pm
from scipy.linalg import cholesky

from bayescheck.mcmc.density import Frame
from bayescheck.mcmc.exact import GaussianFit, Survey
from bayescheck.mcmc.sampling import Encoding
from bayescheck.mcmc.whitening import curvature
from bayescheck.problems.arrays import Array
from bayescheck.problems.logistic import Logistic

NEWTON_STEPS = 4  # Whitening has already come within 0.03 sd of the mode.


def model(**data: Array) -> pm.Model:
    with pm.Model() as built:
        alpha, Phi, Phi_new, t = (pm.Data(name, value) for name, value in data.items())
        w = pm.Normal("w", mu=0, tau=alpha)
        pm.Bernoulli("t", logit_p=Phi @ w, observed=t)
        a_new = pm.Deterministic("a_new", Phi_new @ w)
        pm.Deterministic("p_new", pm.math.sigmoid(a_new))
        # NUTS needs something to sample even when every weight has been pruned.
        pm.Normal("idle", shape=pm.math.eq(alpha.shape[0], 0).astype("int64")[None])
    return built


def encode(problem: Logistic) -> Encoding:
    weights = problem.Phi.shape[1]
    data = {
        "alpha": np.broadcast_to(problem.alpha, weights),
        "Phi": problem.Phi,
        "Phi_new": problem.Phi_new,
        "targets": problem.t.astype(np.int64),
    }
    shapes = [(weights,), (int(weights == 0),)]
    return Encoding(model, data, shapes, _read, posterior=("w",), predictive=("a_new", "p_new"))


def _read(survey: Survey) -> tuple[dict[str, Array], float]:
    """Return the model's own Laplace approximation: its mode, and its curvature there."""
    log_density = survey.density.seen_from(survey.frame)
    # Each survey takes its own step, so that their difference shows the error of this one.
    step = 1e-4 * (2 + np.tanh(survey.points[-1, 0]))
    z = np.zeros(survey.density.size)
    for _ in range(NEWTON_STEPS):
        # Richardson's extrapolation cancels the error of order step².
        hessian = (4 * curvature(log_density, z, step) - curvature(log_density, z, 2 * step)) / 3
        move = np.linalg.solve(hessian, log_density(z)[1])
        z = z + move
    frame = Frame(survey.frame(z), survey.frame.root @ cholesky(np.linalg.inv(hessian), lower=True))
    evidence = log_density(z)[0] + frame.log_volume + len(z) / 2 * np.log(2 * np.pi)
    fit = GaussianFit(survey.density, frame, evidence, float(np.linalg.norm(move)))
    values = fit.weights() | {"log_evidence": np.asarray(evidence)}
    values["activation_mean"], values["activation_var"] = fit.marginals("a_new")
    return values, fit.residual
