from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pymc as pm
import pytest
from formulas import RIGHT, cov
from samplers import PROBLEM

import bayescheck as bc
from bayescheck import models
from bayescheck.comparisons import ranks

mean = RIGHT["posterior_mean"]
FORMULAS = {
    "right": (RIGHT, "pass", ""),
    "20% too wide": (
        {"posterior_cov": lambda Phi, A, beta: 1.44 * cov(Phi, A, beta)},
        "fail",
        "too wide",
    ),
    "shifted by 0.2 sd": (
        {
            "posterior_mean": lambda Phi, t, A, beta: (
                mean(Phi, t, A, beta) + 0.2 * np.diag(cov(Phi, A, beta)) ** 0.5
            )
        },
        "fail",
        "too high",
    ),
    "the prior": (
        {"posterior_mean": lambda m0: m0, "posterior_cov": lambda S0: S0},
        "fail",
        "too low",
    ),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_formulas_at_the_default_number_of_simulations(name):
    formulas, verdict, words = FORMULAS[name]
    result = bc.calibrate(PROBLEM, **formulas)
    assert result.verdict == verdict
    assert words in "".join(finding.message for finding in result.findings)
    if name == "the prior":
        assert [finding.quantity for finding in result.findings] == [ranks.LOG_LIKELIHOOD]


@pytest.mark.parametrize("model", models.MODELS)
def test_every_model_is_calibrated(model):
    result = bc.calibrate(model, simulations=100)
    assert result.verdict == "pass", result


def test_a_precision_passed_as_sigma_is_caught(monkeypatch):
    monkeypatch.setitem(
        models.MODELS, "curve-fit", replace(models.MODELS["curve-fit"], generative="wrong_model")
    )
    assert bc.calibrate(PROBLEM, simulations=100).verdict == "fail"


def test_ranks_depend_on_the_seed_alone():
    from distributed import Client

    def ranks_with(executor, seed=0):
        return bc.calibrate(
            PROBLEM, simulations=110, executor=executor, seed=seed
        ).calibration.ranks

    on_all_cores = ranks_with(None)
    with ThreadPoolExecutor(3) as threads:
        assert ranks_with(threads) == on_all_cores != ranks_with(threads, seed=1)
    with Client(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as dask:
        assert ranks_with(dask.get_executor()) == on_all_cores


def test_a_users_model_is_tested_only_against_their_own_simulator():
    with pm.Model() as model:
        scale = pm.Gamma("precision", 3, 1, initval=2)
        pm.Normal("y", 0, sigma=scale, observed=np.ones(6))

    def simulate(rng):
        precision = rng.gamma(3)
        return {"precision": precision, "y": rng.normal(0, precision**-0.5, 6)}

    alone = bc.calibrate(model, simulations=100)
    assert alone.verdict == "pass", alone
    assert "Only the sampler" in alone.summary
    assert bc.calibrate(model, simulations=110, simulate=simulate).verdict == "fail"


def test_failed_fits_are_counted_and_are_no_pass():
    def sometimes(Phi, t, A, beta):
        return mean(Phi, t, A, beta) * (np.nan if t[0] > 2 else 1)

    result = bc.calibrate(PROBLEM, simulations=200, posterior_mean=sometimes)
    failed = result.calibration.failed_fits
    assert result.verdict == "fail"
    assert 0 < len(failed) == 200 - len(result.calibration.ranks["w[0]"])


def test_uniform_ranks_give_valid_p_values():
    rng = np.random.default_rng(0)
    p = np.array([ranks.uniformity(rng.integers(0, ranks.DRAWS + 1, 200))[0] for _ in range(4000)])
    assert np.mean(p < 0.01) < 0.01 + 3 * np.sqrt(0.01 / 4000)


def test_a_lopsided_covariance_is_no_distribution():
    result = bc.calibrate(
        PROBLEM, simulations=100, posterior_cov=lambda Phi, A, beta: np.tril(cov(Phi, A, beta))
    )
    assert result.verdict == "fail"


def test_priors_that_underflow_are_not_blamed_on_the_formula():
    vague = bc.unknown_noise([0, 1, 2], [1, 2, 2], a0=1e-3, b0=1e-3)
    assert bc.calibrate(vague, posterior_shape=lambda a0, N: a0 + N / 2).verdict == "inconclusive"
    sparse = bc.dirichlet(m=[5, 0, 0, 2], alpha=0.05)
    assert bc.calibrate(sparse, posterior_alpha=lambda alpha, m: alpha + m).verdict == "pass"
