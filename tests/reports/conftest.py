import numpy as np
import pytest

from bayescheck.comparisons.draws import Draws
from bayescheck.comparisons.record import (
    Calibration,
    Chart,
    Check,
    Equation,
    Finding,
    Layer,
    Panel,
    Provenance,
    Row,
    Sampling,
    Step,
    VariableSummary,
)
from bayescheck.result import Result


def bare_result(**changes):
    fields = {
        "verdict": "pass",
        "summary": "All is well.",
        "model": "made-up",
        "title": "A made-up model",
        "facts": {"rows": "3"},
        "shown": "data",
        "equations": [],
        "values": {},
        "checks": [],
        "run": Provenance(7, {"numpy": "2"}, "bayescheck verify made-up --seed 7"),
    }
    return Result(**fields | changes)


def full_result(text="w", **changes):
    """A result with every part. `text` goes wherever a user's own words can."""
    rng = np.random.default_rng(0)
    line = Layer("line", "formula", text, x=[0.0, 1.0], y=[0.0, float("nan")])
    fields = {
        "verdict": "fail",
        "summary": f"{text} is wrong.",
        "facts": {"input": text},
        "equations": [Equation("cov", "the covariance", r"S^{-1} = \alpha I + \beta G", "3.54")],
        "values": {text: [[1.0, float("inf")], [0.5, 2.0]], "log_evidence": -1.5},
        "checks": [
            Check(text, "data", "exact", "fail", 0.25, 1e-8, "sd"),
            Check(text, "data", "sampled", "pass", 0.2, 0.3, "sd", z=-1.25),
        ],
        "rows": [Row(text, f"mean of {text}", -1.0, 1.125, 0.1, -21.25, 0.5)],
        "gaps": [Row("mode", "mean of w", 1.0, 1.25, 0.01, -25.0, None)],
        "findings": [Finding(text, "wrong", "It is off.", "f.py:3", "β is left out.", "", text)],
        "notes": [f"Took {text}."],
        "source": "proof.md",
        "steps": [
            Step(3, 5, None, "holds", r"\frac{a}{b} = \sum_{n=1}^N x_n", text),
            Step(9, 2, None, "wrong", rf"= \text{{{text}}}", "a (M,)", f"{text} differs."),
        ],
        "sampling": Sampling(
            "NUTS", 2, 40, 1, 1, 1.002, 70.0, "", 3.0, 0.9,
            [VariableSummary(text, 0.0, 1.0, 0.1, 0.1, 70.0, 75.0, 1.002)],
        ),
        "calibration": Calibration(8, 3, 1e-4, {text: [0, 1, 2, 3] * 2}, {text: 0.9}, [text]),
        "predictions": {text: [0.1, -0.2], "predictive_mean": [1 / 3, 2.0]},
        "charts": [Chart("curve", f"A curve of {text}.", [Panel(text, text, [line], text)])],
        "draws": Draws(
            {text: rng.normal(size=(2, 40))},
            {"t_new": rng.normal(size=(2, 40, 1))},
            {"energy": rng.normal(size=(2, 40)), "diverging": np.eye(2, 40, 39, dtype=bool)},
            {"t": np.array([1.0, 2.0, 3.0])},
        ),
    }  # fmt: skip
    return bare_result(**fields | changes)


@pytest.fixture(scope="session")
def bare():
    return bare_result


@pytest.fixture(scope="session")
def full():
    return full_result
