"""`verify` for a user's own PyMC model."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from bayescheck import outcome
from bayescheck.comparisons.draws import Draws
from bayescheck.comparisons.own_claims import DENSITIES, Claim, read_claims
from bayescheck.comparisons.own_distributions import quantile_function
from bayescheck.comparisons.own_model import hear_claims
from bayescheck.comparisons.record import DATA, Chart, Check, Finding
from bayescheck.mcmc.own_model import OwnModel
from bayescheck.mcmc.reference import Reference, Settings
from bayescheck.problems.arrays import Array
from bayescheck.problems.errors import InputError
from bayescheck.result import Result


def verify_model(model: Any, claims: Mapping[Any, Any], rtol: float, settings: Settings) -> Result:
    claimed = read_claims(claims, [rv.name for rv in (*model.free_RVs, *model.deterministics)])
    live = OwnModel(model, settings, [name for claim in claimed for name in claim.variables])
    shapes = {name: value.shape for name, value in live.density.variables(live.start).items()}
    values = {}
    for claim in claimed:  # Claims of the wrong shape are refused before any sampling.
        shape = shapes[claim.variables[0]] if claim.variables else ()
        if claim.kind not in DENSITIES:
            numbers = claim.numbers(shape)[0]
            values[claim.name] = (
                numbers if claim.kind == "cov" else numbers.reshape(shape)
            ).tolist()
        elif quantile_function(claim.content):
            _check_shape(claim, shape)
    hearing = hear_claims(live, claimed, rtol)
    findings = _findings(hearing.checks)
    verdict, summary = outcome.in_a_sentence(hearing.checks, findings, "with your PyMC model")
    draws = outcome.draws_of(hearing.reference)
    return Result(
        verdict=verdict,
        summary=summary,
        **about(model),
        shown=DATA,
        values=values,
        checks=hearing.checks,
        run=outcome.python_call("verify", model, settings, {"claims": claims}),
        rows=hearing.rows,
        findings=findings,
        sampling=outcome.sampling_of(hearing.reference, outcome.NUTS),
        draws=draws,
        make_charts=partial(_charts, claimed, hearing.reference, draws),
    )


def about(model: Any) -> dict[str, Any]:
    """Return the fields of a `Result` that describe the model."""
    groups = {"free variables": model.free_RVs, "observed": model.observed_RVs}
    facts = {name: ", ".join(rv.name for rv in rvs) or "none" for name, rvs in groups.items()}
    return {
        "model": model.name or "pymc",
        "title": "Your PyMC model",
        "facts": facts,
        "equations": [],
    }


def _check_shape(claim: Claim, shape: tuple[int, ...]) -> None:
    try:
        np.broadcast_to(quantile_function(claim.content)(0.5), shape)
    except (TypeError, ValueError):
        raise InputError(
            f"The claim {claim.name} must be frozen, with parameters that fit the shape {shape}."
        ) from None


def _findings(checks: Sequence[Check]) -> list[Finding]:
    findings = {}
    for check in sorted(checks, key=lambda check: check.verdict != "fail"):
        if check.verdict != "pass" and check.quantity not in findings:
            message = (
                check.detail
                or f"The draws disagree with it, by {abs(check.z or 0):.1f} standard errors."
            )
            findings[check.quantity] = Finding(
                check.quantity, "wrong" if check.verdict == "fail" else "unsettled", message
            )
    return list(findings.values())


def _charts(claims: Sequence[Claim], reference: Reference, draws: Draws) -> list[Chart]:
    from bayescheck.charts.marginals import marginal_chart

    densities: dict[str, Callable[[Array], Array]] = {}
    for claim in claims:
        if quantile_function(claim.content):
            (name,) = claim.variables
            shape = reference.draws[name].shape[2:]
            for i, label in enumerate(reference.nodes[name].labels):
                densities[label] = partial(_entry_density, claim.content, shape, i)
    return [marginal_chart(draws, densities)] if densities else []


def _entry_density(distribution: Any, shape: tuple[int, ...], entry: int, x: Array) -> Array:
    grid = np.broadcast_to(x.reshape(-1, *[1] * len(shape)), (len(x), *shape))
    return np.asarray(distribution.pdf(grid).reshape(len(x), -1)[:, entry])
