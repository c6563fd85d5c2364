"""The beta-binomial and Dirichlet-multinomial models in PyMC."""

from functools import partial

import numpy as np
import pymc as pm
from scipy import stats

from bayescheck.mcmc.exact import Survey
from bayescheck.mcmc.sampling import Encoding
from bayescheck.problems.arrays import Array
from bayescheck.problems.counts import BetaBinomial, DirichletMultinomial


def beta_binomial(**data: Array) -> pm.Model:
    with pm.Model() as model:
        a, b, trials, ones = (pm.Data(name, value) for name, value in data.items())
        mu = pm.Beta("mu", alpha=a, beta=b)
        pm.Binomial("m", n=trials, p=mu, observed=ones)
    return model


def dirichlet_multinomial(**data: Array) -> pm.Model:
    with pm.Model() as model:
        alpha, trials, counts = (pm.Data(name, value) for name, value in data.items())
        mu = pm.Dirichlet("mu", a=alpha)
        pm.Multinomial("m", n=trials, p=mu, observed=counts)
    return model


def encode(problem: BetaBinomial | DirichletMultinomial) -> Encoding:
    if isinstance(problem, BetaBinomial):
        trials = problem.m + problem.l
        coin = {"a": problem.a, "b": problem.b, "trials": trials, "ones": np.int64(problem.m)}
        reader = partial(_read_coin, counts=np.array([problem.m, problem.l]))
        return Encoding(beta_binomial, coin, [()], reader, ("mu",), gaussian=False)
    counts = problem.m.astype(np.int64)
    die = {"alpha": problem.alpha, "trials": counts.sum(), "counts": counts}
    reader = partial(_read_die, counts=problem.m)
    return Encoding(
        dirichlet_multinomial, die, [(len(counts) - 1,)], reader, ("mu",), gaussian=False
    )


def _read_die(survey: Survey, counts: Array) -> tuple[dict[str, Array], float]:
    """In log-ratio coordinates a Dirichlet's log density is Σ αₖ ln μₖ plus a constant."""
    # Points a log-ratio of about 1 apart, however sharp or wide the posterior: over a sharp one
    # the ln μₖ are nearly collinear, and across a wide one they underflow.
    steps = survey.points / np.sqrt(np.mean(survey.points**2, axis=1, keepdims=True))
    steps *= np.linspace(0.3, 1.0, len(steps))[:, None]
    points = steps @ np.linalg.inv(survey.frame.root).T
    heights, _ = survey.heights_and_slopes(points)
    mu = survey.density.variables(survey.frame(points))["mu"]
    logs = np.log(mu if mu.ndim == 2 else np.column_stack([mu, 1 - mu]))
    regressors = np.column_stack([np.ones(len(logs)), logs])
    coefficients = np.linalg.lstsq(regressors, heights)[0]
    posterior = stats.dirichlet(coefficients[1:])
    centre = posterior.mean()
    # PyMC's simplex map has Jacobian C·Πμₖ, and its logit has μ(1 - μ).
    log_jacobian = np.log(len(centre)) if mu.ndim == 2 else 0.0
    height = coefficients[0] - log_jacobian + np.log(centre) @ (coefficients[1:] - 1)
    evidence = height - posterior.logpdf(centre)
    # The counts' likelihood is that of one order times the number of orders, at any μ.
    orders = stats.multinomial.logpmf(counts, counts.sum(), centre) - counts @ np.log(centre)
    values = {
        "posterior_alpha": coefficients[1:],
        "posterior_mean": centre,
        "posterior_cov": posterior.cov(),
        "log_evidence": evidence,
        "log_sequence_evidence": evidence - orders,
    }
    return values, float(np.abs(regressors @ coefficients - heights).max())


def _read_coin(survey: Survey, counts: Array) -> tuple[dict[str, Array], float]:
    values, residual = _read_die(survey, counts)
    values["posterior_a"], values["posterior_b"] = values.pop("posterior_alpha")
    values["posterior_mean"] = values["posterior_mean"][0]
    values["posterior_var"] = values.pop("posterior_cov")[0, 0]
    return values, residual
