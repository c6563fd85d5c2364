"""Each kind of run can be saved and opened again, whole."""

import numpy as np
import pymc as pm
import pytest
from samplers import PROBLEM, autocorrelated
from scipy import stats

import bayescheck as bc


def own_model():
    with pm.Model() as model:
        pm.Poisson("counts", pm.Gamma("rate", 2, 1), observed=[3, 1, 4, 1])
    return bc.verify(model, claims={"rate": stats.gamma(12, scale=0.2), "log_evidence": np.nan})


RUNS = {
    "own model": own_model,
    "other draws": lambda: bc.verify(
        PROBLEM, from_draws=autocorrelated(np.random.default_rng(0), 0.5)
    ),
    "calibration": lambda: bc.calibrate(PROBLEM, simulations=100, posterior_mean=lambda m0: m0),
    "no valid answer": lambda: bc.verify("gp", predictive_var=lambda k_new: k_new * np.nan),
    "no weights": lambda: bc.verify(bc.rvm([0, 1], [0, 1], alpha=np.full(3, np.inf), beta=1)),
}


@pytest.mark.parametrize("kind", RUNS)
def test_a_run_opens_again(kind, tmp_path):
    result = RUNS[kind]()
    folder = result.save(tmp_path / "run", pdf=True)
    assert bc.load(folder).to_json() == result.to_json()
    assert (folder / "report.pdf").stat().st_size > 10_000
