"""Learning α, β and the relevance vectors

Each ratio is the peer's median CPU time over ours, on ten seeds and one thread, through the public
builders. fastrvm runs without an intercept and so do we. Evidence is ours minus the peer's, in
nats: the median over the seeds, with both models scored by the same closed form. Against
`BayesianRidge` our time includes the posterior mean and covariance. Memory is the growth of a new
process's peak resident size. Tipping's figures are from JMLR 1 (2001), and each of ours is a mean
over 100 draws with its standard error.
"""

import multiprocessing
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import fastrvm
import numpy as np
from figure import SHARED, Figure, table
from sklearn.datasets import make_friedman1
from sklearn.linear_model import BayesianRidge
from threadpoolctl import threadpool_limits

from bayescheck.analytic import linear, logistic
from bayescheck.builders.classes import rvm_classifier
from bayescheck.builders.kernel import rvm
from bayescheck.builders.regression import curve_fit
from bayescheck.builders.regression import linear as linear_problem
from bayescheck.problems.logistic import Logistic

SEEDS = range(1000, 1010)
BISHOP = [-23.103, -17.884, -20.309, -13.934, -13.713, -14.359, -14.981, -15.481, -15.906, -16.290]


def sinc(rows, seed):
    x = np.linspace(-10, 10, rows)
    return x[:, None], np.sinc(x / np.pi) + np.random.default_rng(seed).normal(0, 0.1, rows)


def friedman(rows, seed):
    return make_friedman1(rows, noise=1.0, random_state=seed)


def two_classes(rows, seed):
    """Ripley's mixture of four Gaussians."""
    rng = np.random.default_rng(seed)
    centres = np.array([[-0.7, 0.3], [0.3, 0.3], [-0.3, 0.7], [0.4, 0.7]])
    which = rng.integers(0, 4, rows)
    return centres[which] + rng.normal(0, 0.03**0.5, (rows, 2)), which // 2


def evidence(problem):
    if isinstance(problem, Logistic):
        prior = logistic.weight_prior(problem)
        return logistic.log_evidence(prior, logistic.solve(problem), problem.Phi, problem.t)
    prior = linear.weight_prior(problem)
    return linear.log_evidence(prior, linear.solve(problem), problem.Phi, problem.t, problem.beta)


def timed(work: Callable, *inputs):
    """Return the result and its CPU time; quick work is repeated, to time it warm."""
    times = []
    while sum(times) < 0.03:
        start = time.process_time()
        result = work(*inputs)
        times.append(time.process_time() - start)
    return result, np.median(times)


def our_rvm(x, t, width):
    build = rvm_classifier if t.dtype.kind == "i" else rvm
    return build(x, t, width=width, constant=False)


def peer_rvm(x, t, width):
    kind = fastrvm.RVC if t.dtype.kind == "i" else fastrvm.RVR
    return kind(kernel="rbf", gamma=width**-2, fit_intercept=False).fit(x, t)


def peer_rvm_problem(peer, ours, x):
    design = ours.basis.kernel(x, x[peer.relevance_])
    # fastrvm's α is off by the fourth power of each column's length.
    alpha = np.ravel(peer.alpha_) * np.sum(design**2, axis=0) ** 2
    if isinstance(ours, Logistic):
        return replace(ours, Phi=design, alpha=alpha)
    return replace(ours, Phi=design, alpha=alpha, beta=float(peer.beta_), m0=np.zeros(len(alpha)))


def speed(what, goal, runs):
    ours, theirs, lead = np.median(runs, axis=0)
    measured = f"{theirs / ours:.2g}x ({ours * 1e3:.3g} ms), evidence {lead:+.2f}"
    met = bool(theirs / ours >= goal and lead >= -0.5)
    return Figure(what, f"{goal}x, evidence -0.5 or more", measured, met)


def against_fastrvm(what, make, rows, width, goal):
    runs = []
    for seed in SEEDS:
        x, t = make(rows, seed)
        ours, our_time = timed(our_rvm, x, t, width)
        peer, peer_time = timed(peer_rvm, x, t, width)
        lead = evidence(ours) - evidence(peer_rvm_problem(peer, ours, x))
        runs.append((our_time, peer_time, lead))
    return speed(f"Against fastrvm: {what}, {rows:,} rows", goal, runs)


def our_ridge(design, t):
    problem = linear_problem(design, t)
    posterior = linear.solve(problem)
    return problem, posterior.mean, posterior.cov


def against_ridge(rows, weights):
    no_hyperpriors = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0)
    runs = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        design = rng.normal(size=(rows, weights))
        t = design @ rng.normal(size=weights) + rng.normal(size=rows)
        (ours, _, _), our_time = timed(our_ridge, design, t)
        peer, peer_time = timed(BayesianRidge(fit_intercept=False, **no_hyperpriors).fit, design, t)
        lead = evidence(ours) - evidence(replace(ours, alpha=peer.lambda_, beta=peer.alpha_))
        runs.append((our_time, peer_time, lead))
    return speed(f"Against `BayesianRidge`: {rows:,}×{weights}", 4, runs)


def _resident(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def _growth(fit, make, rows, width):
    with threadpool_limits(1):
        fit(*make(200, 0), width)
        data = make(rows, SEEDS[0])
        before, start = _resident("VmRSS"), time.process_time()
        fit(*data, width)
    return _resident("VmHWM") - before, time.process_time() - start


def megabytes_and_seconds(*arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_growth, arguments)


def memory():
    ours, theirs = (megabytes_and_seconds(fit, sinc, 4000, 3.0)[0] for fit in (our_rvm, peer_rvm))
    measured = f"{ours:.0f} MB against {theirs:.0f} MB"
    yield Figure("Memory: sinc, 4,000 rows", "a tenth of fastrvm's", measured, ours <= theirs / 10)
    for what, make, width in [("sinc", sinc, 3.0), ("Friedman 1", friedman, None)]:
        size, seconds = megabytes_and_seconds(our_rvm, make, 10_000, width)
        yield Figure(f"RVM on {what}, 10,000 rows", "", f"{seconds:.2f} s, {size:.0f} MB")


def no_worse(what, his, values, form):
    mean, error = np.mean(values), np.std(values, ddof=1) / len(values) ** 0.5
    measured = f"{mean:{form}} ± {error:{form}}"
    return Figure(what, f"{his:{form}}, to 3 standard errors", measured, mean <= his + 3 * error)


def tipping_on_sinc():
    grid = np.linspace(-10, 10, 1000)
    fits = [rvm(*sinc(100, seed), width=3, x_new=grid) for seed in range(100)]
    misses = [fit.Phi_new @ linear.solve(fit).mean - np.sinc(grid / np.pi) for fit in fits]
    yield no_worse("Sinc: RMS error", 0.0326, np.mean(np.square(misses), axis=1) ** 0.5, ".4f")
    yield no_worse("Sinc: vectors", 6.7, [len(fit.basis.centres) for fit in fits], ".2f")


def tipping_on_ripley():
    train, test = (
        np.loadtxt(
            SHARED / f"data/synth.{part}.csv", delimiter=",", skiprows=1, usecols=(-3, -2, -1)
        )
        for part in ("tr", "te")
    )
    errors, vectors = [], []
    for seed in range(100):
        rows = np.random.default_rng(seed).permutation(train)[:100]
        fit = rvm_classifier(rows[:, :2], rows[:, 2], width=0.5, x_new=test[:, :2])
        errors.append(np.mean((fit.Phi_new @ logistic.solve(fit).mean > 0) != test[:, 2]))
        vectors.append(len(fit.basis.centres))
    # His figure is from one subset that he does not list, so it is set against their spread.
    mean, deviation = np.mean(errors), np.std(errors, ddof=1)
    measured = f"{mean:.1%} (sd {deviation:.1%}), {np.mean(vectors):.1f} vectors"
    goal = "near 9.3% (within 2 sd), about 4 vectors"
    yield Figure("Ripley's data, 100 rows: error", goal, measured, mean - 0.093 < 2 * deviation)


def bishop():
    x, t = np.loadtxt(SHARED / "data/curvefitting.txt").T
    ours = [evidence(curve_fit(x, t, degree=d, alpha=5e-3, beta=11.1)) for d in range(10)]
    gap = np.abs(np.subtract(ours, BISHOP)).max()
    yield Figure("PRML's evidence, degrees 0 to 9: largest gap", "0.001", f"{gap:.4f}", gap < 1e-3)
    fit = curve_fit(x, t, degree=3)
    measured, goal = f"{fit.alpha:.3g}, {fit.beta:.4g}", "0.00575, 15.14"
    yield Figure("PRML's α and β at degree 3", goal, measured, measured == goal)


def measure() -> list[Figure]:
    with threadpool_limits(1):
        figures = [
            against_fastrvm("sinc", sinc, 100, 3.0, 1),
            against_fastrvm("sinc", sinc, 1000, 3.0, 4),
            against_fastrvm("sinc", sinc, 4000, 3.0, 30),
            against_fastrvm("Friedman 1 at width 1.5", friedman, 1000, 1.5, 2),
            against_fastrvm("Friedman 1 at width 3", friedman, 1000, 3.0, 2),
            against_fastrvm("two classes", two_classes, 250, 0.5, 2),
            against_fastrvm("two classes", two_classes, 1000, 0.5, 6),
            *(against_ridge(*shape) for shape in [(100, 10), (100_000, 50), (1_000_000, 20)]),
            *memory(),
            *tipping_on_sinc(),
        ]
        return figures + ([*tipping_on_ripley(), *bishop()] if SHARED.is_dir() else [])


if __name__ == "__main__":
    print(table(measure()))
