"""Every model through every door

Seconds, one run each, on each model's built-in data, with its compiled code warm. The command and
pytest are whole processes; Python is one call in a process that has already loaded the model.
Formulas are the model's textbook ones, for all its quantities. There is no peer and no goal here.
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from figure import Figure, process_seconds, seconds, table

import bayescheck as bc
from bayescheck.models import MODELS
from bayescheck.verification import example

TEST = """
import bayescheck as bc
from bayescheck.models import MODELS

def test_formulas():
    model = MODELS[{name!r}]
    rules = model.part("slips").rules
    bc.assert_correct(model.name, **{{n: rules[n] for n in model.quantities if n in rules}})
"""


def one_model(name: str, folder: Path) -> Figure:
    model, run = MODELS[name], partial(process_seconds, repeats=1, cwd=folder)
    problem, rules = example(model), model.part("slips").rules
    formulas = {n: rules[n] for n in model.quantities if n in rules}
    result = bc.verify(problem, **formulas)
    bc.verify(problem)
    (folder / "test_it.py").write_text(TEST.format(name=name))
    verify = [sys.executable, "-m", "bayescheck", "verify", name, "--no-report"]
    times = {
        "command, new": run([*verify, "--no-cache"]),
        "cached": run(verify),
        "pytest, cached": run([sys.executable, "-m", "pytest", "test_it.py"]),
        "Python, new": seconds(lambda: bc.verify(problem, cache=False), 1),
        "formulas, cached": seconds(lambda: bc.verify(problem, **formulas), 1),
        "report with PDF": seconds(lambda: result.save(folder / name, pdf=True), 1),
        "100 simulations": seconds(lambda: bc.calibrate(problem, simulations=100), 1),
    }
    return Figure(f"`{name}`", "", "; ".join(f"{door} {time:.2f}" for door, time in times.items()))


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as name:
        os.environ["BAYESCHECK_CACHE"] = str(Path(name) / "cache")
        return [one_model(model, Path(name)) for model in MODELS]


if __name__ == "__main__":
    print(table(measure()))
