"""Both witnesses on claims about a user's own PyMC model, each where it applies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bayescheck.comparisons import sampled, sequential
from bayescheck.comparisons.own_claims import EVIDENCE, Claim
from bayescheck.comparisons.own_distributions import distribution_scores
from bayescheck.comparisons.own_exact import check_exactly, evidence_tolerance
from bayescheck.comparisons.record import DATA, Check, Row, Verdict
from bayescheck.mcmc.own_model import OwnModel
from bayescheck.mcmc.reference import Reference

NO_CONSTANT = (
    "Its shape is right, but its constant needs the other variables' densities too. "
    "Claim those as well, or claim this one as a log_kernel."
)
NO_WITNESS = (
    "Neither witness reaches it. A density must cover every variable that these depend on, "
    "and a sampled moment needs tails light enough for a standard error."
)


@dataclass(frozen=True, eq=False)
class OwnHearing:
    checks: list[Check]
    rows: list[Row]
    reference: Reference


def hear_claims(model: OwnModel, claims: Sequence[Claim], rtol: float) -> OwnHearing:
    first = model.reference(0)
    exactly = check_exactly(model, claims, first, rtol)
    tests: dict[str, sequential.Test] = {}
    for claim in claims:
        if claim.name in exactly.evidences:
            value = exactly.evidences[claim.name]
            tests[claim.name] = partial(_evidence_scores, model, claim.name, value, rtol)
        elif claim.kind not in ("logpdf", "log_kernel"):
            tests[claim.name] = partial(_scores, claim, rtol)
    settled = [name for name, check in exactly.checks.items() if check.verdict == "fail"]
    results, reference = sequential.run(tests, model.reference, first, len(tests), settled)

    checks, rows = [], []
    for claim in claims:
        name, exact = claim.name, exactly.checks.get(claim.name)
        vouched = exact.verdict if exact else None
        own = [exact] if exact else []
        if name in results:
            if vouched == "pass" and name in exactly.evidences and not exactly.evidence_known:
                vouched = None  # The density's shape is certified, and its constant is not.
            check = results[name].check(name, DATA, claim.unit, vouched)
            own.append(_allowing_for(model, check, claim.kind == "logpdf", vouched))
            rows += results[name].rows(name)
        elif claim.kind == "logpdf" and vouched == "pass":
            own.append(Check(name, DATA, "sampled", "inconclusive", detail=NO_CONSTANT))
        checks += own or [Check(name, DATA, "sampled", "inconclusive", detail=NO_WITNESS)]
    return OwnHearing(checks, rows, reference)


def _allowing_for(model: OwnModel, check: Check, constant: bool, exact: Verdict | None) -> Check:
    """Draws that may have missed a region fail nothing. With several modes they pass nothing."""
    unsure = check.verdict == "fail" or (len(model.modes) > 1 and exact != "pass")
    if model.blind_spot and (unsure or check.verdict == "inconclusive") and exact != "fail":
        return replace(
            check, verdict="inconclusive", detail=f"{model.blind_spot} {check.detail}".strip()
        )
    if constant and check.verdict == "fail":
        return replace(
            check,
            detail=(
                "Its shape is right, but it does not integrate to 1. "
                "If that is meant, claim a log_kernel."
            ),
        )
    return check


def _scores(claim: Claim, rtol: float, reference: Reference) -> list[sampled.Scores]:
    (name,) = claim.variables
    node, shape = reference.nodes[name], reference.draws[name].shape[2:]
    assert node.shape
    if claim.kind == "distribution":
        return distribution_scores(claim.content, node, reference.draws[name])
    # A mean's standard error needs a variance, and a variance's needs a fourth moment.
    value, epsilon = claim.numbers(shape)
    if (
        node.shape.tail_index.max() > (0.5 if claim.kind == "mean" else 0.3)
        or not np.isfinite(value).all()
    ):
        return []
    value = value * np.abs(value) if claim.kind == "sd" else value
    slack = (2 * rtol + 8 * epsilon) * np.abs(value)
    test = {"mean": sampled.of_mean, "cov": sampled.of_covariance}.get(
        claim.kind, sampled.of_variance
    )
    return test(node, value, slack)


def _evidence_scores(
    model: OwnModel, name: str, value: float, rtol: float, reference: Reference
) -> list[sampled.Scores]:
    label = "log evidence" if name == EVIDENCE else f"log evidence implied by {name}"
    slack = np.array([evidence_tolerance(model, value, rtol if name == EVIDENCE else 0.0)])
    scores = sampled.mean_scores([label], model.evidence(reference.stage), np.array([value]), slack)
    return [replace(scores, unit=np.ones(1))]
