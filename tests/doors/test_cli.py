import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from bayescheck.cli import main
from bayescheck.models import MODELS

PRML = ["--degree", "9", "--alpha", "5e-3", "--beta", "11.1"]
RIGHT = """\
import numpy as np
from helpers import gram

print("noise on import")

def posterior_cov(Phi, alpha, beta):
    print("noise when called")
    return np.linalg.inv(alpha * np.eye(Phi.shape[1]) + beta * gram(Phi))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.linspace(0, 1, 12)
    np.savetxt(
        "data.csv", np.column_stack([x, np.sin(6 * x)]), delimiter=",", header="x,t", comments=""
    )
    (tmp_path / "helpers.py").write_text("def gram(Phi):\n    return Phi.T @ Phi\n")
    (tmp_path / "right.py").write_text(RIGHT)
    return tmp_path


def test_the_demo_passes_and_writes_both_reports(folder, capsys):
    assert main(["demo"]) == 0
    assert max(map(len, capsys.readouterr().out.splitlines())) <= 80
    for name in ("curve-fit", "rvm"):
        assert {"report.html", "result.json", "draws.nc", "figures"} <= {
            path.name for path in (folder / "bayescheck-out" / name).iterdir()
        }
    assert main(["report", "bayescheck-out/rvm", "--pdf"]) == 0
    assert (folder / "bayescheck-out/rvm/report.pdf").read_bytes().startswith(b"%PDF")


def test_json_is_all_that_is_printed(capsys):
    assert (
        main(
            [
                "verify",
                "curve-fit",
                "data.csv",
                *PRML,
                "--formulas",
                "right.py",
                "--json",
                "--no-report",
            ]
        )
        == 0
    )
    printed = json.loads(capsys.readouterr().out)
    assert (printed["verdict"], printed["steps"]) == ("pass", [])
    assert np.shape(printed["values"]["posterior_cov"]) == (10, 10)
    assert {check["witness"] for check in printed["checks"] if check["problem"] == "data"} == {
        "exact",
        "sampled",
    }
    assert printed["run"]["command"].endswith("--seed 0")


def test_each_verdict_has_its_status(folder, capsys):
    (folder / "wrong.py").write_text(
        "def posterior_cov(A):\n    square = A @ A\n    return square[99]\n"
    )
    assert main(["verify", "linear", "--formulas", "wrong.py", "--no-report"]) == 1
    assert "wrong.py:3:" in capsys.readouterr().out
    assert main(["verify", "curve-fit", "--draws", "10", "--no-report"]) == 3


def test_a_fault_of_ours_does_not_blame_the_formula(monkeypatch):
    monkeypatch.setattr("bayescheck.verification.judge", None)
    assert main(["verify", "curve-fit", "--no-report"]) == 4


def test_query_points_are_predicted_and_written(folder):
    assert (
        main(["verify", "curve-fit", "data.csv", *PRML, "--at", "-0.5", "0.25", "--out", "run"])
        == 0
    )
    table = np.genfromtxt(
        folder / "run" / "predictions.csv", delimiter=",", names=True, encoding="utf-8-sig"
    )
    values = json.loads((folder / "run" / "result.json").read_text())["values"]
    np.testing.assert_array_equal(table["x"], [-0.5, 0.25])
    np.testing.assert_allclose(
        table["predictive_mean"], np.vander(table["x"], 10, True) @ values["posterior_mean"]
    )


def test_the_reference_data(shared):
    assert (
        main(["verify", "curve-fit", str(shared / "data/curvefitting.txt"), *PRML, "--no-report"])
        == 0
    )
    assert main(["verify", "rvm", str(shared / "data/mcycle.csv"), "--no-report"]) == 0
    assert main(["verify", "rvm-classifier", str(shared / "data/synth.tr.csv"), "--no-report"]) == 0


@pytest.mark.parametrize(
    ("words", "file", "cause"),
    [
        ("verify curvefit", "", 'Did you mean "curve-fit"'),
        ("verify linear absent.csv", "", "absent.csv"),
        ("verify linear file", "", "empty"),
        ("verify linear file", "x,t\n1,2\n2,nan\n3,4\n", "row 3"),
        ("verify linear data.csv --t height", "", "height"),
        ("verify linear data.csv --alpha 0", "", "positive"),
        ("verify linear data.csv --beta -1", "", "positive"),
        ("verify linear data.csv --alpha nan", "", "positive"),
        ("verify linear data.csv --kernel rbf", "", "does not apply"),
        ("verify linear data.csv --degree two", "", "--degree"),
        ("verify curve-fit --degree 100000", "", "past the limit"),
        ("verify curve-fit --draws 1000000000", "", "past the limit"),
        ("verify linear --formulas file.py", "x = 1\n", "no formula"),
        ("verify linear --formulas file.py", "def posterior_covv(A): return A\n", "Did you mean"),
        ("verify linear --formulas file.py", "def posterior_cov(A:\n", "file.py:1"),
        ("verify linear --formulas file.py", "\nimport no_such_module\n", "file.py:2"),
        ("verify linear --formulas file.py", "raise SystemExit(0)\n", "file.py:1"),
        ("verify linear --formulas data.csv", "", "not a .py"),
        ("verify linear --symbol H", "", "YOURS=OURS"),
        (
            "calibrate logistic --formulas file.py",
            "def posterior_cov(A): return A\n",
            "approximations",
        ),
        ("report .", "", "result.json"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(words, file, cause, folder, capsys):
    for name in ("file", "file.py"):
        (folder / name).write_text(file)
    before = set(folder.iterdir())
    assert main(words.split()) == 2
    out, err = capsys.readouterr()
    assert not out
    assert cause in err.splitlines()[-1]
    assert "Traceback" not in err
    assert set(folder.iterdir()) == before


def test_models_lists_every_quantity_with_its_equation(capsys):
    assert main(["models"]) == 0
    out = capsys.readouterr().out
    assert max(map(len, out.splitlines())) <= 80
    assert all(
        name in out
        for model in MODELS.values()
        for name in [model.name, *model.quantities, *model.inputs]
    )
    assert "(7.82)" in out


@pytest.mark.parametrize("words", [["--help"], ["models"], ["verify", "rvm", "--no-report"]])
def test_nothing_heavy_is_imported_without_need(words):
    main(["verify", "rvm", "--no-report"])  # fills the cache
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "bayescheck", *words],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "bayescheck.problems.errors" in imported
    assert not imported & {"pymc", "arviz", "matplotlib", "pandas", "scipy.stats"}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_stopped_while_it_samples_leaves_nothing(stop, folder):
    command = [sys.executable, "-m", "bayescheck", "verify", "curve-fit", "--draws", "100000"]
    environment = os.environ | {"BAYESCHECK_CACHE": str(folder / "cache")}
    before = set(folder.iterdir())
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        env=environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        assert any("Sampling" in line for line in run.stderr)
        time.sleep(0.1)
        run.send_signal(stop)
        assert "Traceback" not in run.stderr.read()
    assert run.returncode == {signal.SIGINT: 130, signal.SIGKILL: -9}[stop]
    assert set(folder.iterdir()) == before
