import json

import numpy as np
import pytest
from formulas import RIGHT
from hypothesis import given
from hypothesis import strategies as st

import bayescheck as bc
from bayescheck.models import MODELS

USERS_TESTS = """
import numpy as np
import bayescheck as bc

def test_right():
    right = lambda Phi, A, beta: A + beta * Phi.T @ Phi
    result = bc.assert_correct("linear", posterior_precision=right)
    assert result.run.seed == 7

def test_wrong():
    wrong = lambda Phi, alpha, beta: alpha + beta * Phi.T @ Phi
    bc.assert_correct("linear", posterior_precision=wrong)
"""


def test_under_xdist_a_failure_shows_its_diagnosis_and_gets_a_report(pytester):
    pytester.makepyfile(USERS_TESTS)
    options = ["--bayescheck-seed=7", "--bayescheck-report=out", "--bayescheck-cache=kept", "-n2"]
    run = pytester.runpytest_subprocess(*options)
    run.assert_outcomes(passed=1, failed=1)
    run.stdout.fnmatch_lines(["*α is added to every entry*", "Report: *report.html"])
    (saved,) = (pytester.path / "out").glob("*test_wrong*/result.json")
    assert json.loads(saved.read_text())["verdict"] == "fail"
    assert any((pytester.path / "kept").iterdir())


def test_a_run_that_does_not_use_the_plugin_imports_nothing_more(pytester):
    pytester.makepyfile(
        """
        import sys
        def test_imports():
            ours = {n for n in sys.modules if n.startswith(("bayescheck", "scipy", "pymc"))}
            assert ours == {"bayescheck", "bayescheck.pytest_plugin"}
        """
    )
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_inconclusive_is_not_a_pass():
    with pytest.raises(AssertionError, match="INCONCLUSIVE"):
        bc.assert_correct("linear", posterior_cov=RIGHT["posterior_cov"], draws=10)


@given(bc.strategies.problems("linear", general_prior=True))
def test_a_users_property_against_the_published_closed_forms(problem):
    expected = RIGHT["posterior_cov"](problem.Phi, problem.A, problem.beta)
    np.testing.assert_allclose(
        bc.closed_forms(problem)["posterior_cov"], expected, atol=1e-8 * expected.max()
    )


@given(st.sampled_from(list(MODELS)).flatmap(bc.strategies.problems))
def test_every_models_strategy_gives_problems_with_a_finite_evidence(problem):
    assert np.isfinite(bc.closed_forms(problem)["log_evidence"])
