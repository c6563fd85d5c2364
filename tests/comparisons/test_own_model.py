import runpy
from pathlib import Path

import numpy as np
import pymc as pm
import pytest
from scipy import special, stats

import bayescheck as bc

EXAMPLES = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "conjugate_pairs.py"))


def verdicts(result):
    found = {}
    for check in result.checks:
        found.setdefault(check.quantity, {})[check.witness] = check.verdict
    return found


@pytest.mark.parametrize("name", ["poisson_gamma", "geometric_beta", "normal_wishart"])
def test_each_example_passes_when_right_and_fails_when_wrong(name):
    model, right, wrong = EXAMPLES[name]()
    passed = bc.verify(model, claims=right)
    assert passed.verdict == "pass", passed
    assert bc.verify(model, claims=wrong).verdict == "fail"


def test_a_positive_variable_is_judged_exactly_with_its_jacobian():
    model, _, _ = EXAMPLES["poisson_gamma"]()
    evidence = special.gammaln(11) - 11 * np.log(5) - special.gammaln([4, 2, 5, 2]).sum()
    right = {"mean": 2.2, "var": 0.44, "logpdf": stats.gamma(11, scale=0.2).logpdf}
    kernel = {"log_kernel": lambda rate: 10 * np.log(rate) - 5 * rate}
    assert (
        bc.verify(model, claims={"rate": right | kernel, "log_evidence": evidence}).verdict
        == "pass"
    )
    wrong = {
        "mean": 2.2 * (1 + 1e-6),
        "distribution": stats.gamma(11.0001, scale=0.2),
        "logpdf": kernel["log_kernel"],
    }
    result = bc.verify(model, claims={"rate": wrong, "log_evidence": evidence + 1e-5})
    assert [found["exact"] for found in verdicts(result).values()] == ["fail"] * 4


def test_a_simplex_and_its_evidence():
    alpha, counts = np.array([1.5, 2, 3, 1]), np.array([4, 0, 7, 2])
    with pm.Model(coords={"class": list("abcd")}) as model:
        pm.Multinomial("m", 13, pm.Dirichlet("mu", alpha, dims="class"), observed=counts)
    evidence = stats.dirichlet_multinomial(alpha, 13).logpmf(counts)
    right = bc.verify(
        model, claims={"mu": stats.dirichlet(alpha + counts), "log_evidence": evidence}
    )
    assert all(found == {"exact": "pass", "sampled": "pass"} for found in verdicts(right).values())
    # With no density to lean on, the evidence is still sampled.
    assert verdicts(bc.verify(model, claims={"log_evidence": evidence + 0.2})) == {
        "log_evidence": {"sampled": "fail"}
    }


def test_right_marginals_of_dependent_variables_pass():
    with pm.Model() as model:
        a = pm.Normal("a")
        b = pm.Normal("b", a, shape=2)
        pm.Deterministic("total", b.sum())
    claims = {"a": stats.norm(), "b": stats.norm(0, 2**0.5), "total": {"var": 6}}
    assert bc.verify(model, claims=claims).verdict == "pass"
    independent = bc.verify(model, claims={"b": {"cov": 2 * np.eye(2)}, "a": stats.norm(0, 1.001)})
    assert [found["exact"] for found in verdicts(independent).values()] == ["fail", "fail"]


def test_a_funnel_is_inconclusive():
    with pm.Model() as model:
        v = pm.Normal("v", 0, 3)
        pm.Normal("x", 0, pm.math.exp(v / 2), shape=9)
    result = bc.verify(model, claims={"v": {"mean": 0, "var": 9}}, draws=250)
    assert result.verdict == "inconclusive"


def test_separate_modes_are_inconclusive_for_the_right_claim_and_for_one_modes_own():
    with pm.Model() as model:
        pm.NormalMixture("x", [0.7, 0.3], [-12, 12], [1, 1], initval=-12)
    result = bc.verify(model, claims={"x": {"mean": -4.8, "var": 1}}, draws=250)
    assert {check.verdict for check in result.checks} == {"inconclusive"}
    assert "2 modes" in result.summary


def test_bad_claims_and_discrete_parameters_are_refused():
    model, _, _ = EXAMPLES["poisson_gamma"]()
    for claims, words in [
        ({"rat": {"mean": 1}}, "Did you mean"),
        ({"rate": 2.2}, "mean"),
        ({"rate": {"mean": [1, 2]}}, "shape"),
        ({}, "Nothing"),
    ]:
        with pytest.raises(bc.InputError, match=words):
            bc.verify(model, claims=claims)
    with pm.Model() as discrete:
        pm.Poisson("k", 3)
    with pytest.raises(bc.InputError, match="discrete parameter k"):
        bc.verify(discrete, claims={"k": {"mean": 3}})


def test_a_dependent_variables_distribution_is_tested_in_its_shape_and_its_dependence():
    with pm.Model() as model:
        precision = pm.Gamma("precision", 3, 3)
        pm.Deterministic("w", pm.Normal("z", shape=2) / precision**0.5)
    claims = {
        "pass": {"w": stats.multivariate_t([0, 0], df=6)},
        "fail": {"w": stats.multivariate_normal([0, 0], 1.5)},  # the right two moments
    }
    for verdict, claim in claims.items():
        assert bc.verify(model, claims=claim).verdict == verdict
    for wrong in (
        stats.multivariate_t([0, 0], [[1, 0.5], [0.5, 1]], 6),
        {"cov": [[1.5, 5], [-5, 1.5]]},
    ):
        assert bc.verify(model, claims={"w": wrong}).verdict == "fail"
    assert bc.verify(model, claims={"z": stats.Normal()}).verdict == "pass"


def test_round_off_in_large_counts_is_allowed_for_and_a_wrong_width_is_not():
    with pm.Model() as model:
        pm.Poisson("c", pm.Gamma("r", 2, 1), observed=np.full(365, 100_000))
    assert bc.verify(model, claims={"r": stats.gamma(2 + 365e5, scale=1 / 366)}).verdict == "pass"
    wide = stats.gamma(365e4, scale=1 / 36.6)
    assert bc.verify(model, claims={"r": wide}, rtol=1e-3).verdict == "fail"


def test_quadrature_is_not_trusted_across_a_kink():
    with pm.Model() as model:
        pm.Normal("y", pm.Laplace("mu", 0, 1), observed=[0.3])
    halves = [np.exp(0.5 - y) * stats.norm.cdf(y - 1) / 2 for y in (0.3, -0.3)]
    result = bc.verify(model, claims={"log_evidence": np.log(sum(halves))})
    assert verdicts(result) == {"log_evidence": {"sampled": "pass"}}


def test_a_posterior_that_underflows_fails_nothing():
    with pm.Model() as model:
        pm.Poisson("c", pm.Gamma("r", 0.01, 0.01), observed=[0, 0])
    assert bc.verify(model, claims={"r": stats.gamma(0.01, scale=1 / 2.01)}).verdict != "fail"
