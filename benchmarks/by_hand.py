"""The baseline: checking a polynomial's posterior with PyMC and ArviZ alone.

usage: python by_hand.py TABLE.csv DEGREE ALPHA BETA ADAPTATION
"""

import sys

import arviz as az
import numpy as np
import pymc as pm

path, degree, alpha, beta, adaptation = sys.argv[1:]
alpha, beta, powers = float(alpha), float(beta), np.arange(int(degree) + 1)
inputs, targets = np.loadtxt(path, delimiter=",", skiprows=1).T
design = inputs[:, None] ** powers
queries = np.linspace(inputs.min(), inputs.max(), 21)[:, None] ** powers

with pm.Model():
    weights = pm.Normal("weights", tau=alpha, shape=len(powers))
    pm.Normal("targets", design @ weights, tau=beta, observed=targets)
    quiet = {"random_seed": 1, "progressbar": False}
    trace = pm.sample(1000, chains=4, nuts={"adaptation": adaptation}, **quiet)
    pm.Normal("new", queries @ weights, tau=beta)
    predictions = pm.sample_posterior_predictive(trace, var_names=["new"], **quiet)

cov = np.linalg.inv(beta * design.T @ design + alpha * np.eye(len(powers)))
mean = cov @ (beta * design.T @ targets)
new_variance = np.einsum("km,mn,kn->k", queries, cov, queries) + 1 / beta
for draws, centre, variance in [
    (trace.posterior["weights"], mean, np.diag(cov)),
    (predictions.posterior_predictive["new"], queries @ mean, new_variance),
]:
    z_mean = (draws.mean(("chain", "draw")) - centre) / az.mcse(draws, method="mean")
    z_sd = (draws.std(("chain", "draw")) - np.sqrt(variance)) / az.mcse(draws, method="sd")
    print(draws.name, float(abs(z_mean).max()), float(abs(z_sd).max()))
