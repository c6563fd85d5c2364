"""Homework samplers for one small regression, right and wrong."""

import numpy as np
from scipy.signal import lfilter

import bayescheck as bc

X = np.linspace(0, 1, 12)
PROBLEM = bc.curve_fit(X - 0.3, np.sin(5 * X), degree=2, alpha=0.5, beta=8)
MEAN, COV, PRECISION = (
    bc.closed_forms(PROBLEM)[f"posterior_{name}"] for name in ("mean", "cov", "precision")
)
ROOT = np.linalg.cholesky(COV)


def autocorrelated(rng, rho, draws=1000):
    noise = rng.normal(size=(4, draws, 3))
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return MEAN + lfilter([1], [1, -rho], noise, axis=1) @ ROOT.T


def metropolis(rng, corrected, draws=4000):
    """An independence sampler, whose proposal is not symmetric."""

    def log_weight(z):
        return -np.sum(z**2, axis=-1) / 2 * (1 - corrected / 1.5**2)

    z, kept = rng.normal(size=(4, 3)), []
    for _ in range(draws):
        proposed = 1.5 * rng.normal(size=z.shape)
        accept = np.log(rng.random(4)) < log_weight(proposed) - log_weight(z)
        kept.append(z := np.where(accept[:, None], proposed, z))
    return MEAN + np.stack(kept, axis=1) @ ROOT.T


def gibbs(rng, variances, draws=4000):
    w, kept = np.tile(MEAN, (4, 1)), []
    for _ in range(draws):
        for i in range(3):
            w[:, i] -= (w - MEAN) @ PRECISION[i] / PRECISION[i, i]
            w[:, i] += rng.normal(size=4) * np.sqrt(variances[i])
        kept.append(w.copy())
    return np.stack(kept, axis=1)
