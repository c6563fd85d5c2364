"""Three conjugate pairs that bayescheck does not ship, each with a right claim and a wrong one."""

import numpy as np
import pymc as pm
from scipy import stats

import bayescheck as bc


def poisson_gamma():
    """The slip: SciPy's gamma takes a scale, and the posterior's rate was passed for it."""
    counts = np.array([3, 1, 4, 1])
    with pm.Model() as model:
        rate = pm.Gamma("rate", alpha=2, beta=1)
        pm.Poisson("counts", rate, observed=counts)
    shape, rate = 2 + counts.sum(), 1 + len(counts)
    right = {"rate": stats.gamma(shape, scale=1 / rate)}
    wrong = {"rate": stats.gamma(shape, scale=rate)}
    return model, right, wrong


def geometric_beta():
    """The slip: each wait ends in a success, which was counted among the failures."""
    waits = np.array([2, 5, 1, 3, 4])
    with pm.Model() as model:
        p = pm.Beta("p", alpha=2, beta=3)
        pm.Geometric("waits", p, observed=waits)
    a, b = 2 + len(waits), 3 + np.sum(waits - 1)
    right = {"p": {"mean": a / (a + b), "var": a * b / (a + b) ** 2 / (a + b + 1)}}
    wrong = {"p": {"mean": a / (a + 3 + waits.sum())}}
    return model, right, wrong


def normal_wishart():
    """PRML (2.157). The slip: the term for the distance between the two means is missing."""
    x = np.random.default_rng(0).multivariate_normal([1, -1], [[1, 0.5], [0.5, 2]], size=12)
    mu0, beta0, nu0, W0 = np.zeros(2), 2.0, 4.0, np.eye(2)
    with pm.Model() as model:
        precision = pm.Wishart("Lambda", nu=nu0, V=W0)
        mu = pm.MvNormal("mu", mu=mu0, tau=beta0 * precision)
        pm.MvNormal("x", mu=mu, tau=precision, observed=x)
    n, centre = len(x), x.mean(axis=0)
    scatter = np.linalg.inv(W0) + (x - centre).T @ (x - centre)
    between = beta0 * n / (beta0 + n) * np.outer(centre - mu0, centre - mu0)

    def claims(inverse_scale):
        wishart = stats.wishart(nu0 + n, np.linalg.inv(inverse_scale))

        def log_density(mu, Lambda):
            mean, cov = (
                (beta0 * mu0 + n * centre) / (beta0 + n),
                np.linalg.inv((beta0 + n) * Lambda),
            )
            return wishart.logpdf(Lambda) + stats.multivariate_normal.logpdf(mu, mean, cov)

        return {("mu", "Lambda"): log_density, "Lambda": wishart}

    return model, claims(scatter + between), claims(scatter)


if __name__ == "__main__":
    for example in (poisson_gamma, geometric_beta, normal_wishart):
        model, right, wrong = example()
        for claims in (right, wrong):
            print(bc.verify(model, claims=claims), end="\n\n")
