"""A generative module with the classic slip: a precision passed as `sigma`."""

from dataclasses import replace

import pymc as pm

from bayescheck.mcmc import linear


def model(**data):
    with pm.Model() as built:
        given = {name: pm.Data(name, value) for name, value in data.items()}
        w = pm.Normal("w", mu=given["m0"], tau=given["alpha"])
        pm.Normal("t", mu=given["columns"].T @ w, sigma=given["beta"], observed=given["targets"])
        pm.Normal("t_new", mu=given["Phi_new"] @ w, sigma=given["beta"])
    return built


def encode(problem):
    return replace(linear.encode(problem), model=model)
