"""Correct digits of the closed forms

On two badly conditioned problems, each quantity is set against the textbook formulas worked in
python-flint's 512-bit arithmetic from the same Φ. The digits are those of the entry with the
largest relative error, and the worst of five seeds; a covariance's error is relative to the product
of its two standard deviations. NIST's certified coefficients are the limit of the posterior mean
under a vanishing prior, and their figure is for the worst coefficient.
"""

import re

import numpy as np
from figure import SHARED, Figure, table
from flint import arb, arb_mat, ctx

from bayescheck.analytic import linear
from bayescheck.builders import regression

GOAL = 7
NIST_DEGREES = {"Norris": 1, "Pontius": 2, "Longley": 1, "Wampler3": 5, "Wampler4": 5, "Filip": 10}


def unit_interval(rng):
    x = rng.uniform(0, 1, 30)
    t = np.sin(2 * np.pi * x) + rng.normal(0, 0.3, 30)
    return regression.curve_fit(x, t, degree=9, alpha=1e-8, beta=11.1)


def raw_years(rng):
    x = np.arange(1960.0, 2021)
    t = 3 + np.sin((x - 1960) / 12) + rng.normal(0, 0.3, len(x))
    return regression.curve_fit(x, t, degree=5, alpha=5e-3, beta=11.1)


HARD = {"degree 9 on [0, 1], α = 1e-8": unit_interval, "degree 5 in raw years": raw_years}


def exact(problem):
    """Return PRML (3.53), (3.54), (3.58), (3.59) and (3.86), just as they are printed."""
    with ctx.workprec(512):
        Phi, new, t, A = (
            arb_mat(array.tolist())
            for array in (problem.Phi, problem.Phi_new, problem.t[:, None], problem.A)
        )
        beta = arb(problem.beta)
        precision = A + beta * Phi.transpose() * Phi
        cov = precision.inv()
        mean = beta * cov * Phi.transpose() * t
        miss = t - Phi * mean
        energy = (beta * miss.transpose() * miss + mean.transpose() * A * mean)[0, 0]
        volume = A.det().log() - precision.det().log()
        spread = new * cov * new.transpose()
        values = {
            "mean": mean.entries(),
            "covariance": cov.entries(),
            "precision": precision.entries(),
            "predictive mean": (new * mean).entries(),
            "predictive variance": [1 / beta + spread[k, k] for k in range(new.nrows())],
            "evidence": [(t.nrows() * (beta / 2 / arb.pi()).log() + volume - energy) / 2],
        }
    return {name: np.array([float(entry) for entry in value]) for name, value in values.items()}


def ours(problem):
    posterior, new = linear.solve(problem), problem.Phi_new
    prior = linear.weight_prior(problem)
    return {
        "mean": posterior.mean,
        "covariance": posterior.cov,
        "precision": posterior.precision,
        "predictive mean": linear.predictive_mean(posterior, new),
        "predictive variance": linear.predictive_variance(posterior, new, problem.beta),
        "evidence": linear.log_evidence(prior, posterior, problem.Phi, problem.t, problem.beta),
    }


def digits(value, truth):
    size = np.abs(truth)
    if np.ndim(value) == 2:
        deviations = np.diag(truth.reshape(value.shape)) ** 0.5
        size = np.outer(deviations, deviations).ravel()
    return float(-np.log10(np.max(np.abs(np.ravel(value) - truth) / size, initial=1e-16)))


def hard_digits(make):
    """Return the correct digits of each quantity."""
    problems = [make(np.random.default_rng(seed)) for seed in range(5)]
    pairs = [(ours(problem), exact(problem)) for problem in problems]
    return {name: min(digits(got[name], true[name]) for got, true in pairs) for name in pairs[0][0]}


def nist_digits(shared, name):
    """Return the correct digits of the coefficients, and of their standard deviations."""
    text = (shared / f"data/nist/{name}.dat").read_text()
    certified = np.array(re.findall(r"^\s*B\d+\s+(\S+)\s+(\S+)", text, re.MULTILINE), float)
    noise = float(re.search(r"Standard Deviation[ \t]+([\d.E+-]+)", text)[1])
    data = np.loadtxt(text.splitlines()[60:])
    problem = regression.linear(
        data[:, 1:], data[:, 0], degree=NIST_DEGREES[name], alpha=1e-60, beta=noise**-2
    )
    posterior = linear.solve(problem)
    deviations = np.sqrt(np.diag(posterior.cov))
    return digits(posterior.mean, certified[:, 0]), digits(deviations, certified[:, 1])


def measure() -> list[Figure]:
    figures = []
    for name, make in HARD.items():
        found = hard_digits(make)
        listed = ", ".join(f"{quantity} {count:.1f}" for quantity, count in found.items())
        figures.append(Figure(name, f"{GOAL} in each", listed, min(found.values()) >= GOAL))
    for name in NIST_DEGREES if SHARED.is_dir() else ():
        count, _ = nist_digits(SHARED, name)
        figures.append(Figure(f"NIST {name}", f"{GOAL}", f"{count:.1f}", count >= GOAL))
    return figures


if __name__ == "__main__":
    print(table(measure()))
