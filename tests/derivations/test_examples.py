import pytest
from derivations.planting import DERIVATIONS, EXAMPLES, first_faulted, is_caught, slips

import bayescheck as bc
from bayescheck.derivation import read_derivation
from bayescheck.models import find

RESULTS = {
    "curve_fit.md": {"posterior_precision", "predictive_mean", "predictive_var"},
    "evidence.tex": {"log_evidence"},
    "rvm.md": {"posterior_cov", "posterior_mean"},
}


def read(model, path):
    return read_derivation(find(model), path=path, latex=None, symbols={})


@pytest.mark.parametrize("name", DERIVATIONS)
def test_an_example_holds_throughout(name):
    found = read(DERIVATIONS[name], EXAMPLES / name)
    assert {step.verdict for step in found.steps} <= {"holds", "defines"}
    assert RESULTS[name] <= {formula.quantity for formula in found.formulas}


@pytest.mark.parametrize("name", DERIVATIONS)
def test_a_planted_slip_is_caught_at_its_step(name, tmp_path):
    """Every fifth, for time. The benchmark plants them all."""
    planted = list(slips((EXAMPLES / name).read_text("utf-8")))[::5]
    assert len({slip.kind for slip in planted}) == 5
    for slip in planted:
        step = first_faulted(DERIVATIONS[name], slip, tmp_path / name)
        assert is_caught(slip, step), slip.context


def test_the_scalar_slip_is_the_first_wrong_step_and_is_named(shared):
    result = bc.verify("curve-fit", derivation=shared / "derivations/curve_fit_scalar.md")
    faulted = [(s.line, s.verdict) for s in result.steps if s.verdict not in ("holds", "defines")]
    assert faulted == [(29, "wrong"), (33, "wrong"), (35, "inherited"), (37, "wrong")]
    assert result.verdict == "fail"
    assert "inner product" in result.findings[0].mistake
    assert "degree 0" in result.findings[0].holds


def test_two_slips_on_the_way_to_a_right_answer(shared):
    found = read("rvm", shared / "derivations/rvm_two_slips.md")
    faulted = [(s.line, s.column, s.verdict) for s in found.steps if s.verdict != "holds"]
    assert faulted == [(5, 65, "wrong"), (15, 80, "wrong")]
    assert {f.quantity for f in found.formulas} == {"posterior_cov", "posterior_mean"}
