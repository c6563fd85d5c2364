"""The `exact` witness on claims about a user's own PyMC model, where it applies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayescheck.comparisons.own_claims import DENSITIES, EVIDENCE, Claim, moments_of
from bayescheck.comparisons.own_distributions import quantile_function
from bayescheck.comparisons.record import DATA, Check, Verdict
from bayescheck.mcmc.own_model import OwnModel
from bayescheck.mcmc.reference import Reference

TOLERANCE = 1e-8
EXACT_LIMIT = 1e-6  # Unknown models get less trust: their noise may be more than round-off.


@dataclass(frozen=True, eq=False)
class Exactly:
    checks: dict[str, Check]  # by the claim's name
    evidences: dict[str, float]  # the log evidence that a claim states, or its constant implies
    evidence_known: bool  # whether those were set against an exact value


def check_exactly(
    model: OwnModel, claims: Sequence[Claim], reference: Reference, rtol: float
) -> Exactly:
    checks = {}
    for claim in claims:
        if claim.kind in DENSITIES:
            check = _density(model, claim, reference)
        else:
            check = _moment(claim, reference, rtol) if claim.variables else None
        if check:
            checks[claim.name] = check
    evidences = {c.name: float(c.numbers(())[0][0]) for c in claims if c.kind == EVIDENCE}
    known = _known_evidence(reference)

    # Right densities for all the variables differ from ln p(θ, data) by the log evidence.
    passed = {name for name, check in checks.items() if check.verdict == "pass"}
    normalised = [c for c in claims if c.kind in ("distribution", "logpdf") and c.name in passed]
    if whole := _covering(model, normalised):
        implied = _implied_evidence(model, whole)
        # SciPy's are normalised; a user's function has yet to be shown to be.
        functions = [claim for claim in whole if claim.kind == "logpdf"]
        if known is not None and not _near(model, implied, known, 0.0):
            checks |= {
                c.name: _evidence_check(model, c.name, implied, known, 0.0)
                for c in functions or whole
            }
        evidences |= {claim.name: implied for claim in functions}
        if known is None and EVIDENCE in evidences:
            checks[EVIDENCE] = _evidence_check(model, EVIDENCE, evidences[EVIDENCE], implied, rtol)
            if functions and checks[EVIDENCE].verdict == "fail":
                detail = f"It and the claimed density disagree: that implies {implied:.10g}."
                checks[EVIDENCE] = replace(checks[EVIDENCE], detail=detail)
        if known is None and not functions:
            return Exactly(checks, evidences, evidence_known=True)
    if known is not None and EVIDENCE in evidences:
        checks[EVIDENCE] = _evidence_check(model, EVIDENCE, evidences[EVIDENCE], known, rtol)
    return Exactly(checks, evidences, known is not None)


def _density(model: OwnModel, claim: Claim, reference: Reference) -> Check | None:
    """For a right q, ln p - ln q is the same at every point."""
    shape = reference.draws[claim.variables[0]].shape[2:]
    marginals = bool(quantile_function(claim.content))
    if not model.stands_apart(claim.variables, entry_by_entry=marginals):
        implied = moments_of(claim, shape) if claim.kind == "distribution" else ()
        checks = [check for one in implied if (check := _moment(one, reference, 0.0))]
        wrong = [
            replace(c, quantity=claim.name, detail=f"Its {c.quantity.rpartition('.')[2]} is wrong.")
            for c in checks
            if c.verdict == "fail"
        ]
        return wrong[0] if wrong else None
    variables, heights = model.log_joint(claim.variables)
    try:
        claimed = claim.log_density(variables)
    except Exception as raised:
        return Check(claim.name, DATA, "exact", "fail", detail=f"It raises {raised!r}.")
    if not np.isfinite(claimed).all():
        return Check(
            claim.name, DATA, "exact", "fail", detail="It is 0 or NaN where the posterior is not."
        )
    gaps = heights - claimed
    error = float(np.abs(gaps - np.median(gaps)).max())
    tolerance = TOLERANCE + 1e-12 * np.abs(heights).max() + 30 * model.noise
    if error <= tolerance:
        return Check(claim.name, DATA, "exact", "pass", error, tolerance, "nats")
    detail = "Its ratio to the model's own density is not constant."
    return Check(claim.name, DATA, "exact", "fail", error, tolerance, "nats", detail=detail)


def _covering(model: OwnModel, claims: Sequence[Claim]) -> list[Claim]:
    """Return claims that between them have each free variable once, or none."""
    chosen, left = [], set(model.free)
    for claim in sorted(claims, key=lambda claim: -len(claim.variables)):
        if set(claim.variables) <= left:
            chosen.append(claim)
            left -= set(claim.variables)
    return [] if left else chosen


def _implied_evidence(model: OwnModel, claims: Sequence[Claim]) -> float:
    variables, heights = model.log_joint(model.free)
    return float(np.median(heights - sum(claim.log_density(variables) for claim in claims)))


def _known_evidence(reference: Reference) -> float | None:
    exact = reference.exact
    if (
        EVIDENCE in exact.values
        and max(float(exact.noise[EVIDENCE]), exact.residual) < TOLERANCE / 10
    ):
        return float(exact.values[EVIDENCE])
    return None


def evidence_tolerance(model: OwnModel, truth: float, rtol: float) -> float:
    return TOLERANCE + (1e-12 + rtol) * max(abs(truth), 1.0) + 100 * model.noise


def _near(model: OwnModel, value: float, truth: float, rtol: float) -> bool:
    return abs(value - truth) <= evidence_tolerance(model, truth, rtol)


def _evidence_check(model: OwnModel, name: str, value: float, truth: float, rtol: float) -> Check:
    error = float(np.nan_to_num(abs(value - truth), nan=1e300))
    check = Check(
        name, DATA, "exact", "pass", error, evidence_tolerance(model, truth, rtol), "nats"
    )
    if _near(model, value, truth, rtol):
        return check
    detail = f"It should be {truth:.10g}."
    if name != EVIDENCE:
        detail = (
            f"Its shape is right, but its log is off by the constant {truth - value:.6g}. "
            "If that is meant, claim a log_kernel."
        )
    return replace(check, verdict="fail", detail=detail)


def _moment(claim: Claim, reference: Reference, rtol: float) -> Check | None:
    (name,) = claim.variables
    value, epsilon = claim.numbers(reference.draws[name].shape[2:])
    exact = reference.exact
    if not np.isfinite(value).all():
        return (
            Check(claim.name, DATA, "exact", "fail", detail="It is not finite.")
            if np.isnan(value).any()
            else None
        )
    if claim.kind == "cov" and not np.allclose(
        value, value.T, rtol=1e-6 + rtol, atol=1e-6 * np.abs(value).max()
    ):
        return Check(claim.name, DATA, "exact", "fail", detail="It is not symmetric.")
    if f"{name}.cov" not in exact.values:
        return None
    mean, cov = (exact.values[f"{name}.{part}"] for part in ("mean", "cov"))
    sd = np.sqrt(np.diag(cov))
    scale = np.where(sd > 0, sd, 1.0)
    noise = max(
        np.max(exact.noise[f"{name}.mean"] / scale),
        np.max(exact.noise[f"{name}.cov"] / np.outer(scale, scale)),
        exact.residual,
    )
    if not noise <= EXACT_LIMIT:
        return None
    truth, unit = {
        "mean": (mean, scale),
        "sd": (sd, scale),
        "var": (sd**2, scale**2),
        "cov": (cov, np.outer(scale, scale)),
    }[claim.kind]
    size = np.maximum(np.abs(truth) / unit, 1)
    # The user's own arithmetic may lose as many digits as the correlations cost.
    lost = (
        min(np.linalg.cond(cov / np.outer(scale, scale)), 1e10)
        if np.linalg.matrix_rank(cov) == len(cov)
        else 1.0
    )
    allowed = max(TOLERANCE, 10 * noise) + (rtol + min(100 * epsilon * lost, 1e-4)) * size
    errors = np.abs(value - truth) / unit
    verdict: Verdict = "pass" if np.all(errors <= allowed) else "fail"
    shown = np.array2string(truth.squeeze(), precision=6, threshold=12, separator=", ").replace(
        "\n", ""
    )
    detail = f"It should be {shown}." * (verdict == "fail")
    return Check(
        claim.name,
        DATA,
        "exact",
        verdict,
        float(errors.max()),
        float(allowed.max()),
        claim.unit,
        detail=detail,
    )
