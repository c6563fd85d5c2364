"""Calibration

The problem is the degree-9 polynomial, with one chain of 200 draws for each fit, on one core.
bayescheck's time is that of 1,000 simulations, compiling included. simuk's is its time for each
further simulation, from runs of 2 and 10. Power is over five fresh seeds, at the default 1,000
simulations.
"""

import contextlib
import io
import logging
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pymc as pm
import simuk
from figure import Figure, seconds, table
from threadpoolctl import threadpool_limits

import bayescheck as bc
from bayescheck.models import MODELS
from bayescheck.verification import example

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from formulas import RIGHT, cov

PROBLEM = example(MODELS["curve-fit"])
WRONG = {
    "a posterior 20% too wide": {"posterior_cov": lambda Phi, A, beta: 1.44 * cov(Phi, A, beta)},
    "a posterior shifted by 0.2 sd": {
        "posterior_mean": lambda Phi, t, A, beta: (
            RIGHT["posterior_mean"](Phi, t, A, beta) + 0.2 * np.diag(cov(Phi, A, beta)) ** 0.5
        )
    },
    "a posterior that returns the prior": {
        "posterior_mean": lambda m0: m0,
        "posterior_cov": lambda S0: S0,
    },
}


def by_simuk(simulations: int) -> None:
    with pm.Model() as model:
        w = pm.Normal("w", tau=PROBLEM.alpha, shape=10)
        pm.Normal("t", PROBLEM.Phi @ w, tau=PROBLEM.beta, observed=PROBLEM.t)
    options = {"draws": 200, "chains": 1, "cores": 1, "progressbar": False}
    with contextlib.redirect_stderr(io.StringIO()):
        simuk.SBC(
            model, num_simulations=simulations, sample_kwargs=options, seed=1
        ).run_simulations()


def caught(what: str, seeds: list[int], **options: object) -> Figure:
    count = sum(bc.calibrate(PROBLEM, seed=seed, **options).verdict == "fail" for seed in seeds)
    return Figure(f"Catches {what}", "yes", f"{count} of {len(seeds)}", count == len(seeds))


def measure() -> list[Figure]:
    logging.disable(logging.WARNING)
    with threadpool_limits(1), ThreadPoolExecutor(1) as one_core:
        ours = seconds(lambda: bc.calibrate(PROBLEM, executor=one_core), 1) / 1000
        by_simuk(2)  # so that its compiled code is warm
        theirs = (seconds(lambda: by_simuk(10), 1) - seconds(lambda: by_simuk(2), 1)) / 8
    measured = f"{theirs / ours:.0f}x ({1000 * ours:.1f} ms against {theirs:.2f} s)"
    figures = [
        Figure("Time for each simulation, against simuk", "100x", measured, theirs / ours >= 100)
    ]
    seeds = np.random.default_rng().integers(10**9, size=5).tolist()
    figures += [caught(what, seeds, **formulas) for what, formulas in WRONG.items()]
    with mock.patch.dict(
        MODELS, {"curve-fit": replace(MODELS["curve-fit"], generative="wrong_model")}
    ):
        return [*figures, caught("a precision passed as `sigma`", seeds)]


if __name__ == "__main__":
    print(table(measure()))
