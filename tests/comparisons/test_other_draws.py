import arviz as az
import numpy as np
import pytest
from samplers import COV, MEAN, PRECISION, PROBLEM, ROOT, autocorrelated, gibbs, metropolis

import bayescheck as bc
from bayescheck.models import MODELS
from bayescheck.verification import example

SAMPLERS = {
    "Metropolis-Hastings": (lambda rng: metropolis(rng, True), "pass"),
    "Gibbs": (lambda rng: gibbs(rng, 1 / np.diag(PRECISION)), "pass"),
    "one chain": (lambda rng: autocorrelated(rng, 0, 4000)[0], "pass"),
    "single precision": (lambda rng: autocorrelated(rng, 0.5).astype(np.float32), "pass"),
    "slow": (lambda rng: autocorrelated(rng, 0.99), "inconclusive"),
    "stuck": (lambda rng: np.tile(MEAN, (4, 1000, 1)), "inconclusive"),
    "no Hastings correction": (lambda rng: metropolis(rng, False), "fail"),
    "Gibbs with marginal variances": (lambda rng: gibbs(rng, np.diag(COV)), "fail"),
    "mean field": (lambda rng: rng.normal(MEAN, np.diag(PRECISION) ** -0.5, (4, 1000, 3)), "fail"),
    "right marginals only": (
        lambda rng: rng.normal(MEAN, np.diag(COV) ** 0.5, (4, 1000, 3)),
        "fail",
    ),
    "uniform": (lambda rng: MEAN + rng.uniform(-(3**0.5), 3**0.5, (4, 1000, 3)) @ ROOT.T, "fail"),
}


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_samplers_verdict(name):
    sampler, verdict = SAMPLERS[name]
    result = bc.verify(PROBLEM, from_draws=sampler(np.random.default_rng(0)))
    assert result.verdict == verdict, result
    assert {check.witness for check in result.checks} == {"sampled"}


def test_a_file_a_tree_and_an_array_give_the_same_checks(tmp_path):
    draws = autocorrelated(np.random.default_rng(0), 0.3)
    tree = az.from_dict({"posterior": {"coefficients": draws, "lp__": draws[..., 0]}})
    tree.to_netcdf(tmp_path / "draws.nc")
    expected = bc.verify(PROBLEM, from_draws=draws).checks
    turned = tree["posterior"]["coefficients"].T
    for source in (tree, tmp_path / "draws.nc", turned):
        assert bc.verify(PROBLEM, from_draws=source).checks == expected


@pytest.mark.parametrize("model", [name for name, model in MODELS.items() if model.draws])
def test_our_own_nuts_draws_pass_and_shifted_ones_fail(model):
    problem = example(MODELS[model])
    draws = bc.verify(problem).draws.posterior
    assert bc.verify(problem, from_draws=draws).verdict == "pass"
    narrow = {name: (2 * d + d.mean(axis=(0, 1))) / 3 for name, d in draws.items()}
    assert bc.verify(problem, from_draws=narrow).verdict == "fail"


@pytest.mark.parametrize(
    ("draws", "words"),
    [
        (np.zeros((4, 100, 5)), "shape"),
        (np.zeros((1000, 4, 3)), "order"),
        (np.full((4, 100, 3), np.nan), "nan"),
        ({"a": np.zeros((4, 100, 3)), "b": np.zeros((4, 100, 3))}, "Name the one"),
        ("absent.nc", "not a file"),
        (__file__, "netCDF"),
    ],
)
def test_draws_that_cannot_be_read_are_refused(draws, words):
    with pytest.raises(bc.InputError, match=words):
        bc.verify(PROBLEM, from_draws=draws)


def test_right_draws_that_round_to_one_do_not_fail():
    draws = np.random.default_rng(0).beta(10.1, 0.1, (4, 1000))
    result = bc.verify(bc.beta_binomial(m=10, l=0, a=0.1, b=0.1), from_draws=draws)
    assert result.verdict == "inconclusive"
