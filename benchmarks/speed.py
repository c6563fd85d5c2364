"""Speed of a verdict

Whole processes, the median of three. The baseline is `benchmarks/by_hand.py`, the same check
written with `pm.sample` and ArviZ, run once beforehand so that its compiled code is warm too.
The problem is a degree-9 polynomial with α = 5e-3 and β = 11.1 on freshly simulated data.
A first run has empty folders for PyTensor, Numba and the draws.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from figure import Figure, process_seconds, table

HERE = Path(__file__).resolve().parent
BAYESCHECK = [sys.executable, "-m", "bayescheck"]
PRML = ["--degree", 9, "--alpha", 5e-3, "--beta", 11.1]
TWENTY_TESTS = """
import pytest
import bayescheck as bc
from formulas import FORMS, family

CASES = [(m, q, f) for m in ("curve-fit", "linear", "rvm") for q, f in family(FORMS[0]).items()]
CASES += [("linear", "posterior_cov", form) for form in FORMS[1:3]]

@pytest.mark.parametrize(("model", "quantity", "formula"), CASES)
def test_formula(model, quantity, formula):
    bc.assert_correct(model, **{quantity: formula})
"""


def sine_table(folder: Path, rows: int) -> Path:
    x = np.linspace(0, 1, rows)
    t = np.sin(2 * np.pi * x) + np.random.default_rng().normal(0, 0.3, rows)
    path = folder / f"{rows}.csv"
    np.savetxt(path, np.column_stack([x, t]), delimiter=",", header="x,t", comments="")
    return path


def ratio(what: str, goal: float, theirs: float, ours: float) -> Figure:
    measured = f"{theirs / ours:.1f}x ({ours:.2f} s against {theirs:.2f} s)"
    return Figure(what, f"{goal:g}x", measured, theirs / ours >= goal)


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = {
            "BAYESCHECK_CACHE": str(folder / "cache"),
            "PYTHONPATH": str(HERE.parent / "tests"),
        }

        def warm(*command: object) -> float:
            process_seconds(command, 1, cwd=folder, env=os.environ | paths)
            return process_seconds(command, cwd=folder, env=os.environ | paths)

        def by_hand(data: Path, adaptation: str) -> float:
            return warm(sys.executable, HERE / "by_hand.py", data, *PRML[1::2], adaptation)

        small, large = sine_table(folder, 10), sine_table(folder, 10_000)
        verify = [*BAYESCHECK, "verify", "curve-fit", *PRML, "--no-report"]
        verify_small = [*verify[:5], small, *verify[5:]]
        verify_large = [*verify[:5], large, *verify[5:]]
        baseline = by_hand(small, "diag")
        (folder / "test_twenty.py").write_text(TWENTY_TESTS)
        verdict = warm(*BAYESCHECK, "demo", "--no-cache", "--no-report")
        report = warm(*BAYESCHECK, "demo", "--no-cache") - verdict
        empty = {
            "PYTENSOR_FLAGS": f"base_compiledir={folder / 'compiled'}",
            "NUMBA_CACHE_DIR": str(folder / "numba"),
        }
        first = process_seconds(
            [*BAYESCHECK, "demo", "--no-cache"], 1, cwd=folder, env=os.environ | empty
        )
        return [
            ratio(
                "A new problem, 10 rows, against the default",
                2,
                baseline,
                warm(*verify_small, "--no-cache"),
            ),
            ratio(
                "A new problem, 10,000 rows, against `low_rank`",
                2,
                by_hand(large, "low_rank"),
                warm(*verify_large, "--no-cache"),
            ),
            ratio("A verdict from the cache", 10, baseline, warm(*verify_small)),
            ratio(
                "20 `assert_correct` tests, warm cache",
                3,
                baseline,
                warm(sys.executable, "-m", "pytest", "test_twenty.py"),
            ),
            Figure(
                "The demo's reports, on top of its verdicts",
                "no longer than them",
                f"{report:.2f} s against {verdict:.2f} s",
                report <= verdict,
            ),
            Figure("The very first demo on a machine, with reports", "", f"{first:.1f} s"),
        ]


if __name__ == "__main__":
    print(table(measure()))
