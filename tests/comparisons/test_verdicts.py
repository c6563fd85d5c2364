import functools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from formulas import FORMS, RIGHT, cov, family

import bayescheck as bc
from bayescheck.comparisons.case import Case
from bayescheck.comparisons.claims import Formula
from bayescheck.comparisons.judgement import judge, overall
from bayescheck.comparisons.observations import as_formulas
from bayescheck.mcmc.reference import Settings
from bayescheck.models import MODELS
from bayescheck.verification import example

X = np.linspace(0, 1, 10)
T = np.sin(2 * np.pi * X) + np.random.default_rng(0).normal(0, 0.3, 10)
PRML = bc.curve_fit(X, T, degree=9, alpha=5e-3, beta=11.1)
YEARS = bc.curve_fit(1990 + 30 * X, T, degree=5, alpha=1e-2, beta=10)


def witnesses(result, verdict):
    return {check.witness for check in result.checks if check.verdict == verdict}


@pytest.mark.parametrize("model", MODELS)
def test_every_closed_form_passes_on_the_probes_and_on_data(model):
    for subject in (model, example(MODELS[model])):
        result = bc.verify(subject)
        assert result.verdict == "pass", result
        exact = {check.quantity for check in result.checks if check.witness == "exact"}
        assert exact == {
            name for name in result.values if MODELS[model].quantities[name].route != "analytic"
        }


@pytest.mark.parametrize("model", MODELS)
def test_the_textbook_route_passes_as_a_users_formulas(model):
    rules = MODELS[model].part("slips").rules
    result = bc.verify(model, **{n: rules[n] for n in MODELS[model].quantities if n in rules})
    assert result.verdict == "pass", result


@pytest.mark.parametrize("model", MODELS)
def test_every_slip_in_the_table_fails_and_is_named_as_itself(model):
    entry = MODELS[model]
    for slip in entry.part("slips").slips:
        needs_unequal_alphas = "αᵢ is used" in slip.words
        needs_prior_mean = "prior mean" in slip.words and model != "unknown-noise"
        needs_one_alpha = slip.quantity == "gamma"
        if slip.quantity not in entry.quantities or needs_prior_mean:
            continue
        if (needs_unequal_alphas and model != "rvm") or (needs_one_alpha and model == "rvm"):
            continue
        (finding,) = judge(
            entry, None, as_formulas({slip.quantity: slip.rule}), Settings()
        ).findings
        assert slip.words in finding.mistake


@pytest.mark.parametrize("model", MODELS)
def test_a_small_error_in_any_one_quantity_fails(model):
    entry = MODELS[model]
    factor = 1.01 if entry.iterated else 1 + 1e-6
    for name in entry.quantities:
        scaled = Formula(
            name, lambda problem, n=name: Case(entry, problem)[n] * factor, ("problem",)
        )
        wrong = {name: scaled}
        checks = judge(entry, None, wrong, Settings()).checks
        by = "analytic" if entry.quantities[name].route == "analytic" else "exact"
        assert any(check.verdict == "fail" and check.witness == by for check in checks), name


@pytest.mark.parametrize("model", ["curve-fit", "linear", "rvm"])
@pytest.mark.parametrize("form", FORMS)
def test_right_formulas_pass_in_any_form(model, form):
    result = bc.verify(example(MODELS[model]), **family(form))
    assert result.verdict == "pass", result


def test_a_formula_that_asks_for_a_general_prior_is_probed_with_one():
    def right(Phi, t, beta, m0, S0):
        return cov(Phi, np.linalg.inv(S0), beta) @ (np.linalg.solve(S0, m0) + beta * Phi.T @ t)

    assert bc.verify("linear", posterior_mean=right).verdict == "pass"
    forgetful = bc.verify(
        "linear", posterior_mean=lambda Phi, t, beta, m0, S0: right(Phi, t, beta, 0 * m0, S0)
    )
    assert "S₀⁻¹m₀ is missing" in forgetful.findings[0].mistake


def test_a_formula_that_is_wrong_only_at_other_scales_fails():
    result = bc.verify(
        "linear",
        predictive_var=lambda Phi, Phi_new, A, beta: np.maximum(
            RIGHT["predictive_var"](Phi, Phi_new, A, beta), 0.05
        ),
    )
    assert (result.verdict, witnesses(result, "fail")) == ("fail", {"analytic"})


def test_a_formula_that_is_wrong_only_on_the_data_fails():
    x = np.random.default_rng(0).normal(size=(200, 2))
    problem = bc.linear(x, x[:, 0], alpha=1, beta=2)
    result = bc.verify(problem, posterior_cov=lambda Phi, A, beta: cov(Phi[:100], A, beta))
    assert result.verdict == "fail"
    assert "right on the probes" in result.findings[0].message


def test_the_sampled_witness_alone_sees_a_covariance_that_is_too_large():
    result = bc.verify(PRML, posterior_cov=1.2 * bc.closed_forms(PRML)["posterior_cov"])
    assert witnesses(result, "fail") == {"exact", "sampled"}


def test_a_wrong_small_eigenvalue_fails_though_every_entry_is_close():
    values, vectors = np.linalg.eigh(bc.closed_forms(PRML)["posterior_cov"])
    values[0] *= 1.5
    assert witnesses(bc.verify(PRML, posterior_cov=vectors * values @ vectors.T), "fail") == {
        "exact",
        "sampled",
    }


def test_a_pymc_model_with_a_precision_passed_as_sigma_fails():
    wrong = replace(MODELS["curve-fit"], generative="wrong_model")
    checks = judge(wrong, Case(wrong, PRML), None, Settings()).checks
    assert overall(check.verdict for check in checks) == "fail"
    assert {check.witness for check in checks if check.verdict == "fail"} == {"exact", "sampled"}


def test_a_sampler_that_is_off_is_blamed_and_the_formula_is_not(monkeypatch):
    from bayescheck.mcmc import nuts

    honest = nuts.chain
    monkeypatch.setattr(
        nuts, "chain", lambda *given: (lambda z, stats: (1.2 * z, stats))(*honest(*given))
    )
    result = bc.verify(PRML, cache=False)
    assert result.verdict == "inconclusive"
    assert "sampler is at fault" in result.summary


def test_too_few_draws_are_inconclusive_unless_the_density_disagrees():
    assert bc.verify(PRML, draws=10).verdict == "inconclusive"
    assert (
        bc.verify("linear", draws=10, posterior_cov=lambda Phi, A: cov(Phi, A, 1)).verdict == "fail"
    )


def test_round_off_on_hard_data_is_not_a_mistake():
    assert bc.verify(YEARS).verdict == "pass"
    unstable = bc.verify(YEARS, **RIGHT)
    assert unstable.verdict == "inconclusive"
    assert "Round-off" in unstable.summary
    mild = bc.verify(bc.curve_fit(X, T, degree=9, alpha=1e-8, beta=11.1), posterior_cov=cov)
    assert mild.verdict == "pass"
    assert "right, but loses" in mild.findings[0].message


def test_a_determinant_that_overflows_on_the_data_is_inconclusive():
    def evidence(Phi, t, A, beta):
        C = np.eye(len(t)) / beta + Phi @ np.linalg.inv(A) @ Phi.T
        return -(np.log(np.linalg.det(2 * np.pi * C)) + t @ np.linalg.solve(C, t)) / 2

    x = np.linspace(0, 1, 400)
    result = bc.verify(bc.curve_fit(x, x, degree=1, alpha=1, beta=1e3), log_evidence=evidence)
    assert result.verdict == "inconclusive"
    assert "slogdet" in result.summary


@pytest.mark.filterwarnings("ignore:the matrix subclass")
@pytest.mark.parametrize(
    "dress",
    [
        np.ndarray.tolist,
        lambda value: value.reshape(-1, 1) if value.ndim < 2 else value,
        lambda value: np.asmatrix(value),
        lambda value: pd.DataFrame(np.atleast_1d(value)),
        lambda value: value.astype(np.float32),
        lambda value: value.astype(np.float32).tolist(),
        lambda value: value + 0j,
    ],
)
def test_results_are_taken_as_people_return_them(dress):
    def dressed(formula):
        return functools.wraps(formula)(lambda **given: dress(np.asarray(formula(**given))))

    result = bc.verify("rvm", **{name: dressed(formula) for name, formula in RIGHT.items()})
    assert result.verdict == "pass", result


def test_single_precision_is_no_excuse_for_a_mistake():
    def single(Phi, A, beta):
        return cov(Phi.astype(np.float32), A.astype(np.float32), np.float32(beta))

    assert bc.verify("linear", posterior_cov=single).verdict == "pass"
    assert (
        bc.verify(
            "linear", posterior_cov=lambda Phi, A, beta: single(Phi, A, beta) * np.float32(1.002)
        ).verdict
        == "fail"
    )


def test_plain_numbers_are_held_to_their_stated_rounding():
    right = bc.closed_forms(PRML)
    rounded = {name: np.vectorize(lambda v: float(f"{v:.3e}"))(right[name]) for name in RIGHT}
    assert bc.verify(PRML, **{name: right[name] for name in RIGHT}).verdict == "pass"
    assert bc.verify(PRML, rtol=1e-3, **rounded).verdict == "pass"
    assert "rtol=" in bc.verify(PRML, posterior_mean=rounded["posterior_mean"]).findings[0].message
    for name in RIGHT:
        assert bc.verify(PRML, **{name: right[name] * (1 + 1e-6)}).verdict == "fail", name
        assert bc.verify(PRML, rtol=1e-3, **{name: rounded[name] * 1.01}).verdict == "fail", name


def test_a_formula_that_changes_its_arguments_harms_nothing_else():
    def careless(Phi, A, beta):
        Phi *= np.sqrt(beta)
        A += Phi.T @ Phi
        return A

    before = PRML.Phi.copy()
    assert bc.verify(PRML, **RIGHT | {"posterior_precision": careless}).verdict == "pass"
    np.testing.assert_array_equal(PRML.Phi, before)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        (lambda A: A * np.nan, "returns NaN"),
        (lambda A: np.diag(A), "returns shape (4,) where (M, M) = (4, 4) is needed"),
        (lambda A: None, "`return` missing"),
        (lambda Phi, A, beta: np.triu(cov(Phi, A, beta)), "not symmetric"),
        (lambda Phi, A, beta: -cov(Phi, A, beta), "not positive semidefinite"),
        (lambda Phi: Phi @ Phi, "raises ValueError"),
    ],
)
def test_a_formula_that_gives_no_covariance_fails_at_its_line(formula, words):
    result = bc.verify("linear", posterior_cov=formula)
    (finding,) = result.findings
    assert (result.verdict, finding.kind) == ("fail", "invalid")
    assert words in finding.message
    assert finding.location.endswith(f"test_verdicts.py:{formula.__code__.co_firstlineno}")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"posterior_covariance": cov}, 'Did you mean "posterior_cov"'),
        ({"posterior_cov": lambda phi, A, beta: 0}, 'Did you mean "Phi"'),
        (
            {
                "posterior_cov": lambda posterior_precision: 0,
                "posterior_precision": lambda posterior_cov: 0,
            },
            "posterior_cov needs posterior_precision needs",
        ),
        ({"posterior_cov": np.eye(2)}, "Plain numbers"),
        ({"draws": 10**9}, "past the limit"),
    ],
)
def test_bad_input_is_refused(options, words):
    with pytest.raises(bc.InputError, match=words):
        bc.verify("linear", **options)


def test_query_points_that_nuts_does_not_sample_are_still_checked():
    problem = bc.curve_fit(X, T, degree=3, alpha=0.1, beta=10, x_new=np.linspace(0, 1, 500))
    claimed = bc.closed_forms(problem)["predictive_mean"].copy()
    assert bc.verify(problem, predictive_mean=claimed).verdict == "pass"
    claimed[1] += 0.01
    assert bc.verify(problem, predictive_mean=claimed).verdict == "fail"


def test_a_formula_may_build_its_own_polynomial_design():
    def own(x, degree, A, beta):
        return cov(np.vander(x, degree + 1, increasing=True), A, beta)

    problem = bc.linear(X, T, degree=2, alpha=1, beta=3)
    assert bc.verify(problem, posterior_cov=own).verdict == "pass"


def test_a_prior_mean_and_matrix_together_are_probed_with_a_full_prior():
    def diagonal_only(Phi, t, A, m0, beta):
        return cov(Phi, A, beta) @ (np.diag(A) * m0 + beta * Phi.T @ t)

    assert bc.verify("linear", posterior_mean=diagonal_only).verdict == "fail"


def test_a_little_jitter_passes_and_more_is_pointed_out():
    def mean(jitter):
        return lambda K, K_new, t, beta: (
            K_new @ np.linalg.solve(K + (1 / beta + jitter) * np.eye(len(t)), t)
        )

    assert bc.verify("gp", predictive_mean=mean(1e-10)).verdict == "pass"
    assert "jitter" in bc.verify("gp", predictive_mean=mean(1e-6)).findings[0].mistake


def test_a_laplace_formula_that_is_handed_the_mode_is_held_to_eight_digits():
    def curvature(Phi, A, posterior_mean):
        y = 1 / (1 + np.exp(-Phi @ posterior_mean))
        return (A + Phi.T * (y * (1 - y)) @ Phi) * (1 + 1e-6)

    assert bc.verify("logistic", posterior_precision=curvature).verdict == "fail"
