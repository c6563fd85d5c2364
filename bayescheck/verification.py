"""`verify` and `assert_correct`: from what the user gave to a `Result`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from bayescheck import models, outcome
from bayescheck.comparisons import loading
from bayescheck.comparisons.case import Case
from bayescheck.comparisons.claims import Formulas
from bayescheck.comparisons.judgement import judge
from bayescheck.comparisons.model import Model
from bayescheck.mcmc.reference import Settings
from bayescheck.problems.errors import InputError
from bayescheck.problems.problem import Problem
from bayescheck.result import Result

SEED_VARIABLE = "BAYESCHECK_SEED"
DERIVATION_SUFFIXES = (".md", ".markdown", ".tex", ".ipynb", ".txt", ".qmd", ".rmd")

type File = str | os.PathLike[str]


class NotVerified(AssertionError):
    """A check failed or was inconclusive. `result` holds everything that it found."""

    def __init__(self, message: str, result: Result | None = None) -> None:
        super().__init__(message)
        self.result = result


def verify(
    subject: Any,
    /,
    *,
    formulas: File | None = None,
    derivation: File | None = None,
    latex: str | None = None,
    symbols: Mapping[str, str] | None = None,
    from_draws: Any = None,
    claims: Mapping[Any, Any] | None = None,
    rtol: float = 0.0,
    draws: int = 1000,
    chains: int = 4,
    seed: int | None = None,
    cache: bool = True,
    **quantities: Any,
) -> Result:
    """Check formulas against NUTS, and return the verdict with its evidence.

    subject      a problem such as `curve_fit(x, t)`, a model's name, or a PyMC model
    quantities   your formulas, such as `posterior_cov=f`: functions, or numbers for a problem
    formulas     a Python file of such functions, or a derivation
    derivation   a Markdown, LaTeX or notebook file; `latex` is the same as text
    symbols      other notation in a derivation, such as {"H": "Phi"}
    from_draws   another sampler's draws: a netCDF file, a DataTree, or (chain, draw, weight)
    claims       about a PyMC model's variables, such as {"rate": scipy.stats.gamma(11)}
    rtol         the relative rounding of plain numbers, such as 1e-3 for four figures
    draws        in each of the chains

    With no formulas, the built-in ones are checked.
    """
    settings = Settings(draws, chains, default_seed(seed), cache)
    if not isinstance(rtol, int | float) or not 0 <= rtol < 1:
        raise InputError(f"rtol is {rtol!r}. Give a number from 0 up to, but not including, 1.")
    given = {
        "formulas": formulas,
        "derivation": derivation,
        "latex": latex,
        "from_draws": from_draws,
    }
    sources = [name for name, value in given.items() if value is not None] + list(quantities)[:1]
    if is_pymc_model(subject):
        if sources:
            raise InputError(f"A PyMC model is checked by claims={{...}}, not by {sources[0]}=.")
        from bayescheck.own_model import verify_model

        return verify_model(subject, claims or {}, rtol, settings)
    if claims is not None:
        raise InputError("claims= is for a PyMC model. Pass formulas by name, as posterior_cov=f.")
    if len(sources) > 1:
        raise InputError(f"Both {' and '.join(sources[:2])} were given. Check one at a time.")
    model, data = resolve(subject)
    if formulas is not None and Path(formulas).suffix.lower() in DERIVATION_SUFFIXES:
        derivation = formulas
    if symbols and derivation is None and latex is None:
        raise InputError("Symbols apply to a derivation, and none was given. Leave them out.")
    call = outcome.python_call("verify", subject, settings, given | quantities)
    if from_draws is not None:
        from bayescheck.other_draws import verify_draws

        return verify_draws(model, data, from_draws, call)
    if derivation is not None or latex is not None:
        from bayescheck.derivation import read_derivation

        path = None if derivation is None else Path(derivation)
        marked = read_derivation(model, path=path, latex=latex, symbols=symbols or {})
        found = {formula.quantity: formula for formula in marked.formulas}
        judgement = judge(model, data, found, settings)
        return outcome.of_formulas(judgement, call, marked.notes, str(path or ""), marked.steps)
    own, notes = own_formulas(model, formulas, quantities, rtol)
    if rtol and not (own and any(formula.fixed for formula in own.values())):
        raise InputError("rtol= is for plain numbers, and none were given. Leave it out.")
    return outcome.of_formulas(judge(model, data, own, settings), call, notes, str(formulas or ""))


def assert_correct(subject: Any, /, **options: Any) -> Result:
    """Like `verify`, but raise AssertionError with the diagnosis unless the verdict is a pass."""
    __tracebackhide__ = True
    result = verify(subject, **options)
    if result.verdict != "pass":
        raise NotVerified(f"{result.summary}\n\n{result}", result)
    return result


def closed_forms(problem: Problem) -> Case:
    """Return a problem's right answers: a mapping from each quantity's name to its value."""
    return Case(models.find(problem.model), problem)


def example(model: Model, options: Mapping[str, Any] | None = None, **queries: Any) -> Problem:
    """Return the model on its built-in data, with its usual options unless any is given."""
    x, t, usual = model.example()
    problem = model.build(
        *((x, t) if model.needs_inputs else (t,)), **(options or usual), **queries
    )
    return replace(problem, notes=("The data are built in, and simulated.", *problem.notes))


def resolve(subject: Any) -> tuple[Model, Case | None]:
    if isinstance(subject, str):
        return models.find(subject), None
    if isinstance(subject, Problem):
        case = closed_forms(subject)
        return case.model, case
    raise InputError(
        f"A {type(subject).__name__} cannot be checked. Give a model's name, a PyMC model, or a "
        "problem such as bayescheck.curve_fit(x, t)."
    )


def own_formulas(
    model: Model, file: File | None, quantities: Mapping[str, Any], rtol: float = 0.0
) -> tuple[Formulas | None, list[str]]:
    """Return the user's Python formulas, or None if they gave none, and notes on their file."""
    notes: list[str] = []
    if file is not None:
        if Path(file).suffix.lower() != ".py":
            raise InputError(f"{file} is not a .py file, nor a derivation in .md, .tex or .ipynb.")
        quantities, notes = loading.from_file(model, Path(file))
    return loading.from_keywords(model, quantities, rtol) or None, notes


def default_seed(seed: int | None) -> int:
    text = os.environ.get(SEED_VARIABLE, "0")
    if seed is None and not text.isdecimal():
        raise InputError(f'{SEED_VARIABLE} is "{text}". Set it to a whole number, or unset it.')
    return int(text) if seed is None else seed


def is_pymc_model(subject: Any) -> bool:
    return hasattr(subject, "free_RVs")
