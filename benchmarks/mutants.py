"""Mutants of the closed forms

mutmut changes the closed-form modules of `analytic/` one token at a time, in a temporary copy of
the tree, and runs `tests/analytic` on each. Every survivor then computes every quantity on problems
that the tests do not use: small, large and badly conditioned ones, for each model. It changes a
result if it raises an error there, or if any quantity moves by more than 1e-7 of its largest entry.
The other survivors change only speed, round-off or the wording of an error.
"""

import ast
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from figure import SHARED, Figure, table

from bayescheck.analytic import counts, gp, linear, logistic, unknown_noise, updates
from bayescheck.builders import classes, kernel, regression

ROOT = Path(__file__).resolve().parents[1]
MODULES = [
    "counts",
    "gaussian",
    "gp",
    "linear",
    "logistic",
    "reduction",
    "unknown_noise",
    "updates",
]
TOLERANCE = 1e-7
SETTINGS = f"""
[tool.pytest.ini_options]
addopts = "--import-mode=importlib -p no:bayescheck"

[tool.mutmut]
source_paths = ["bayescheck"]
only_mutate = {json.dumps([f"bayescheck/analytic/{module}.py" for module in MODULES])}
also_copy = ["benchmarks"]
pytest_add_cli_args_test_selection = ["tests/analytic"]
"""


def linear_quantities(p):
    posterior, new = linear.solve(p), p.Phi_new
    yield from (posterior.mean, posterior.cov, posterior.precision)
    yield linear.predictive_mean(posterior, new)
    yield linear.predictive_variance(posterior, new, p.beta)
    yield linear.equivalent_kernel(posterior, new, p.Phi, p.beta)
    yield linear.log_evidence(linear.weight_prior(p), posterior, p.Phi, p.t, p.beta)
    if p.alpha is None:
        return
    for update in (updates.gamma, updates.alpha_update, updates.em_alpha_update):
        yield update(posterior, p.alpha)
    yield updates.beta_update(posterior, p.Phi, p.t, p.alpha)
    yield updates.em_beta_update(posterior, p.Phi, p.t, p.alpha, p.beta)
    pair = updates.sparsity_and_quality(posterior, p.Phi, p.t, p.alpha, p.beta)
    yield from (*pair, 1 / updates.best_alpha(*pair))


def noise_quantities(p):
    after = unknown_noise.solve(p)
    yield from (after.weights.mean, after.shape, after.rate, unknown_noise.predictive_dof(after))
    yield unknown_noise.predictive_precision(after, p.Phi_new)
    yield 1 / unknown_noise.predictive_variance(after, p.Phi_new)
    yield unknown_noise.log_evidence(unknown_noise.prior(p), after, len(p.t))


def process_quantities(p):
    process = gp.solve(p)
    yield from (gp.predictive_mean(process, p.K_new), gp.log_evidence(process))
    yield gp.predictive_variance(process, p.K_new, p.k_new, p.beta)


def class_quantities(p):
    posterior = logistic.solve(p)
    yield from (posterior.mean, posterior.cov)
    yield logistic.predictive_probability(posterior, p.Phi_new)
    yield logistic.log_evidence(logistic.weight_prior(p), posterior, p.Phi, p.t)


def count_quantities(prior, seen):
    after = counts.posterior(prior, seen)
    yield from (counts.mean(after), counts.covariance(after))
    yield from (counts.log_evidence(prior, seen), counts.log_sequence_evidence(prior, seen))


def every_quantity():
    rng = np.random.default_rng(77)
    for rows, weights in [(1, 1), (1, 4), (3, 7), (12, 3), (60, 20), (900, 70), (30_000, 4)]:
        x = rng.normal(0.3, 1, (rows, weights))
        t = x @ rng.normal(size=weights) + rng.normal(size=rows)
        each, m0 = np.exp(rng.normal(0, 2, weights)), rng.normal(size=weights)
        S0 = np.cov(rng.normal(size=(weights, 3 * weights + 2))).reshape(weights, weights)
        for prior in ({"alpha": 0.37}, {"alpha": each}, {"m0": m0, "S0": S0}):
            yield from linear_quantities(regression.linear(x, t, beta=2.7, **prior))
        yield from linear_quantities(regression.linear(x + 300, t, alpha=1e-3, beta=0.4, m0=m0))
        yield from noise_quantities(regression.unknown_noise(x, t, m0=m0, S0=S0, a0=0.4, b0=1.7))
        yield from process_quantities(kernel.gp(x[:50], t[:50], alpha=0.7, beta=5))
        for alpha in (each, 1e-9):
            yield from class_quantities(classes.logistic(x[:999], t[:999] > 0, alpha=alpha))
        yield from count_quantities(np.append(each, 0.6), rng.poisson(rows, weights + 1) * 1.0)
    years = regression.curve_fit(
        np.arange(1950, 2020), rng.normal(size=70), degree=4, alpha=1, beta=9
    )
    yield from linear_quantities(years)
    yield from linear_quantities(replace(years, m0=np.array([5.0, 1, 0, 0, 0])))


def changes_a_result(mutant, original):
    from mutmut.mutation.trampoline import set_mutant_under_test

    set_mutant_under_test(mutant)
    try:
        return not all(
            np.shape(new) == np.shape(old)
            and np.max(np.abs(new - old)) <= TOLERANCE * np.max(np.abs(old))
            for new, old in zip(every_quantity(), original, strict=True)
        )
    except Exception:
        return True


def undecorate(path):
    """Write `@property` as an assignment, since mutmut passes over decorated functions."""
    tree = ast.parse(path.read_text())
    for owner in (node for node in tree.body if isinstance(node, ast.ClassDef)):
        for method in (node for node in owner.body if isinstance(node, ast.FunctionDef)):
            names = [ast.unparse(decorator) for decorator in method.decorator_list]
            if names in (["property"], ["cached_property"]):
                method.decorator_list = []
                owner.body += ast.parse(f"{method.name} = {names[0]}({method.name})").body
    path.write_text(ast.unparse(tree))


def copy_tree(folder):
    for name in ("bayescheck", "benchmarks", "tests/analytic"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "tests/conftest.py", folder / "tests")
    (folder / "pyproject.toml").write_text(SETTINGS)
    (folder / "shared").symlink_to(SHARED)  # beside mutants/, where the tests will run
    for module in MODULES:
        undecorate(folder / f"bayescheck/analytic/{module}.py")


def run_mutants(folder):
    """Return each mutant's fate, and the survivors that change a result."""

    def python(*words, where=folder, **variables):
        one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        options = {"cwd": where, "env": os.environ | one_thread | variables, "text": True}
        return subprocess.check_output([sys.executable, *words], **options)

    copy_tree(folder)
    python("-m", "mutmut", "run")
    listed = python("-m", "mutmut", "results", "--all", "true")
    fates = dict(line.strip().split(": ") for line in listed.splitlines() if "__mutmut_" in line)
    survivors = [name for name, fate in fates.items() if fate in ("survived", "no tests")]
    if "not checked" in fates.values():
        raise RuntimeError("mutmut left some mutants unchecked.")
    mutated = folder / "mutants"
    harmful = python("benchmarks/mutants.py", "--judge", *survivors, where=mutated, PYTHONPATH=".")
    return fates, survivors, [word for word in harmful.split() if word in survivors]


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        fates, survivors, harmful = run_mutants(Path(folder))
    killed = f"{len(fates) - len(survivors)} of {len(fates)}"
    return [
        Figure("Mutants killed by the tests", "", killed),
        Figure("Survivors that change a result", "none", ", ".join(harmful) or "none", not harmful),
    ]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--judge"]:
        assert Path(linear.__file__).resolve().is_relative_to(Path.cwd()), "not the mutated copy"
        unchanged = list(every_quantity())
        print(*(name for name in sys.argv[2:] if changes_a_result(name, unchanged)))
    else:
        print(table(measure()))
