"""The harness itself

Every run has its own seed and so its own draws, with no cache. Runs take `curve-fit`, `linear`
and `rvm` in turn, on their built-in data. Right formulas are the built-in ones, except in the row
on other forms. "`sampled` alone" counts that witness's own outcome, whatever `exact` said. The
stated smallest error is taken from one run, planted in one entry, and tried on fresh draws.
Other samplers are AR(1) chains, 4 of 1,000 draws and 4 of 10,000 in turn.
"""

import functools
import itertools
import sys
from functools import partial
from pathlib import Path

import loky
import numpy as np
from figure import Figure, table

import bayescheck as bc
from bayescheck.comparisons import sequential
from bayescheck.comparisons.claims import Answer
from bayescheck.comparisons.witnesses import scores_of
from bayescheck.mcmc import references
from bayescheck.mcmc.reference import Settings
from bayescheck.models import MODELS
from bayescheck.verification import example

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import formulas
import samplers

NAMES = ("curve-fit", "linear", "rvm")
PROBLEMS = [example(MODELS[name]) for name in NAMES]
MOMENTS = ("posterior_mean", "posterior_cov", "predictive_mean", "predictive_var")


def right_formulas(seed: int) -> tuple[str, bool]:
    result = bc.verify(PROBLEMS[seed % 3], seed=seed, cache=False)
    return result.verdict, any("sampler is at fault" in check.detail for check in result.checks)


def sampled_alone_rejects(seed: int, claims: dict[str, np.ndarray]) -> dict[str, bool]:
    case = bc.closed_forms(PROBLEMS[seed % 3])
    settings = Settings(seed=seed, cache=False)
    draw = partial(
        references.reference, case.model.generative, case.problem, settings, identities=False
    )
    tests = {
        name: partial(scores_of, case, name, Answer(value), False) for name, value in claims.items()
    }
    results, _ = sequential.run(tests, draw, draw(0), family=5)  # as many as `verify` has
    return {name: result.outcome == "disagrees" for name, result in results.items()}


def too_wide(seed: int) -> bool:
    cov = bc.closed_forms(PROBLEMS[seed % 3])["posterior_cov"]
    return sampled_alone_rejects(seed, {"posterior_cov": 1.1 * cov})["posterior_cov"]


def stated_error(seed: int) -> list[bool]:
    problem, rng = PROBLEMS[seed % 3], np.random.default_rng(seed)
    rows = bc.verify(problem, seed=seed + 1, cache=False).rows
    claims = {}
    for name in MOMENTS:
        limits = [row.detectable for row in rows if row.quantity == name]
        entry = rng.integers(len(limits))
        claims[name] = value = bc.closed_forms(problem)[name].copy()
        value[(entry,) * value.ndim] += limits[entry]
    return list(sampled_alone_rejects(seed, claims).values())


def right_chain(seed: int) -> str:
    rng = np.random.default_rng(seed)
    draws = samplers.autocorrelated(rng, rng.uniform(0, 0.95), (1000, 10_000)[seed % 2])
    return bc.verify(samplers.PROBLEM, from_draws=draws).verdict


def smallest_error_caught() -> float:
    def caught(size: float) -> bool:
        return all(
            bc.verify(model, **{name: scaled(formula, 1 + size)}).verdict == "fail"
            for model in NAMES
            for name, formula in formulas.RIGHT.items()
        )

    sizes = [1e-5, 1e-6, 1e-7, 1e-8]
    return min(itertools.takewhile(caught, sizes), default=np.inf)


def scaled(formula, factor):
    return functools.wraps(formula)(lambda **given: formula(**given) * factor)


def measure(runs: int = 2000) -> list[Figure]:
    first = int(np.random.default_rng().integers(10**9))
    pool = loky.get_reusable_executor(env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"})

    def many(work, count):
        return list(pool.map(work, range(first, first + count), chunksize=10))

    verdicts, alone = zip(*many(right_formulas, runs), strict=True)
    wide, stated = np.mean(many(too_wide, runs // 10)), np.mean(many(stated_error, runs // 20))
    chains = many(right_chain, runs // 2)
    forms = [
        bc.verify(p, **formulas.family(form)).verdict for p in PROBLEMS for form in formulas.FORMS
    ]
    named = [
        (result := bc.verify("linear", **{name: formula})).verdict == "fail"
        and words in result.findings[0].mistake
        for name, formula, words in formulas.PUBLISHED_MISTAKES
    ]
    smallest = smallest_error_caught()
    return [
        Figure(
            f"False failures of right formulas, {runs:,} runs",
            "0",
            f"{verdicts.count('fail')}, and {verdicts.count('inconclusive')} inconclusive",
            "fail" not in verdicts,
        ),
        Figure("The same, `sampled` alone", "at most 1", str(sum(alone)), sum(alone) <= 1),
        Figure(
            "Right formulas by `inv`, Cholesky, Woodbury, eigenvalues, 1e-12 of jitter",
            "all pass",
            f"{forms.count('pass')} of {len(forms)}",
            set(forms) == {"pass"},
        ),
        Figure(
            "Published mistakes that fail and are named",
            "all",
            f"{sum(named)} of {len(named)}",
            all(named),
        ),
        Figure(
            "Smallest relative error caught in every quantity, by decades",
            "1e-6",
            f"{smallest:.0e}",
            smallest <= 1e-6,
        ),
        Figure(
            f"Covariance 10% too large, `sampled` alone, {runs // 10} runs",
            "95%",
            f"{wide:.1%}",
            wide >= 0.95,
        ),
        Figure(
            f"The stated smallest error is caught, {runs // 5} trials",
            "90%",
            f"{stated:.1%}",
            stated >= 0.9,
        ),
        Figure(
            f"False failures of right chains with autocorrelation 0 to 0.95, {len(chains):,} runs",
            "0",
            f"{chains.count('fail')}, and {chains.count('inconclusive')} inconclusive",
            "fail" not in chains,
        ),
    ]


if __name__ == "__main__":
    print(table(measure(*map(int, sys.argv[1:]))))
