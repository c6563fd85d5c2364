"""Both witnesses on claims about a user's own PyMC model, each where it applies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bayescheck.comparisons import sampled, sequential
from bayescheck.comparisons.own_claims import DENSITIES, EVIDENCE, Claim, moments_of
from bayescheck.comparisons.record import DATA, Check, Row, Verdict
from bayescheck.mcmc.own_model import OwnModel
from bayescheck.mcmc.reference import Reference
from bayescheck.problems.arrays import Array

TOLERANCE = 1e-8
EXACT_LIMIT = 1e-6  # Unknown models get less trust: their noise may be more than round-off.
UNITS = {
    "mean": "sd",
    "distribution": "sd",
    EVIDENCE: "nats",
    "logpdf": "nats",
    "log_kernel": "nats",
}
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
    exact: dict[str, Check] = {}
    constants: dict[Claim, float] = {}
    for claim in claims:
        if claim.kind in DENSITIES:
            check, constant = _density(model, claim, first, rtol)
            if constant is not None:
                constants[claim] = constant
        else:
            check = _moment(claim, first, rtol) if claim.variables else None
        if check:
            exact[claim.name] = check

    # Right densities for all the variables differ from ln p(θ, data) by the log evidence.
    whole = _covering(model, [c for c in constants if c.kind != "log_kernel"])
    implied = _implied_evidence(model, whole) if whole else None
    known = _known_evidence(first)
    if known is None and whole and all(claim.kind == "distribution" for claim in whole):
        known = implied  # SciPy's are normalised. A user's function is yet to be shown to be.
    evidences = {
        claim.name: float(claim.numbers(())[0][0]) for claim in claims if not claim.variables
    }
    if implied is not None:
        evidences |= {
            c.name: implied for c in whole if c.kind == "logpdf" or _known_evidence(first)
        }
    for name, value in evidences.items():
        truth = implied if known is None and name == EVIDENCE else known
        if truth is not None and (name == EVIDENCE or not _near(value, truth, rtol)):
            exact[name] = _evidence_check(name, value, truth, rtol)

    tests: dict[str, sequential.Test] = {}
    for claim in claims:
        if claim.name in evidences and claim.kind != "distribution":
            tests[claim.name] = partial(
                _evidence_scores, model, claim.name, evidences[claim.name], rtol
            )
        elif claim.kind not in ("logpdf", "log_kernel"):
            tests[claim.name] = partial(_scores, claim, rtol)
    settled = [name for name, check in exact.items() if check.verdict == "fail"]
    results, reference = sequential.run(tests, model.reference, first, len(tests), settled)

    checks, rows = [], []
    for claim in claims:
        name, own = claim.name, []
        if name in exact:
            own.append(exact[name])
        if name in results:
            vouched: Verdict | None = own[0].verdict if own else None
            if name in evidences and known is None and vouched == "pass":
                vouched = None  # The density's shape is certified, and its constant is not.
            check = results[name].check(name, DATA, UNITS.get(claim.kind, "relative"), vouched)
            own.append(
                _allowing_for(model, check, name != EVIDENCE and claim.kind == "logpdf", vouched)
            )
            rows += results[name].rows(name)
        elif claim.kind == "logpdf" and own and own[0].verdict == "pass" and name not in evidences:
            detail = "Its shape is right. Its constant needs the other variables' densities too; or claim a log_kernel."
            own.append(Check(name, DATA, "exact", "inconclusive", detail=detail))
        checks += own or [Check(name, DATA, "sampled", "inconclusive", detail=NO_WITNESS)]
    return OwnHearing(checks, rows, reference)


def _allowing_for(model: OwnModel, check: Check, constant: bool, exact: Verdict | None) -> Check:
    """Draws that may have missed part of the posterior can fail nothing; across modes, nor pass it."""
    unsure = check.verdict == "fail" or (len(model.modes) > 1 and exact != "pass")
    if model.blind_spot and (unsure or check.verdict == "inconclusive") and exact != "fail":
        return replace(
            check, verdict="inconclusive", detail=f"{model.blind_spot} {check.detail}".strip()
        )
    if constant and check.verdict == "fail":
        return replace(
            check,
            detail="Its shape is right, but it does not integrate to 1. If that is meant, claim a log_kernel.",
        )
    return check


def _density(
    model: OwnModel, claim: Claim, reference: Reference, rtol: float
) -> tuple[Check | None, float | None]:
    """For a right q, ln p - ln q is the same at every point. Return the check, and that constant."""
    shape = reference.draws[claim.variables[0]].shape[2:]
    marginals = claim.kind == "distribution" and hasattr(claim.content, "ppf")
    if not model.stands_apart(claim.variables, entry_by_entry=marginals):
        implied = moments_of(claim, shape) if claim.kind == "distribution" else ()
        checks = [check for one in implied if (check := _moment(one, reference, 2 * rtol))]
        wrong = [
            replace(c, quantity=claim.name, detail=f"Its {c.quantity.rpartition('.')[2]} is wrong.")
            for c in checks
            if c.verdict == "fail"
        ]
        return (wrong[0] if wrong else None), None
    variables, heights = model.log_joint(claim.variables)
    try:
        claimed = claim.log_density(variables)
    except Exception as error:
        return Check(claim.name, DATA, "exact", "fail", detail=f"It raises {error!r}."), None
    if not np.isfinite(claimed).all():
        return Check(
            claim.name, DATA, "exact", "fail", detail="It is 0 or NaN where the posterior is not."
        ), None
    gaps = heights - claimed
    error = float(np.abs(gaps - np.median(gaps)).max())
    tolerance = (
        TOLERANCE + 1e-12 * np.abs(heights).max() + rtol * _sensitivity(variables, claim, claimed)
    )
    if error <= tolerance:
        return Check(claim.name, DATA, "exact", "pass", error, tolerance, "nats"), float(
            np.median(gaps)
        )
    detail = "Its ratio to the model's own density is not constant."
    return Check(claim.name, DATA, "exact", "fail", error, tolerance, "nats", detail=detail), None


def _sensitivity(variables: dict[str, Array], claim: Claim, claimed: Array) -> float:
    """Return roughly how far a log density moves for a relative change of 1 in its parameters."""
    flat = np.column_stack([variables[name].reshape(len(claimed), -1) for name in claim.variables])
    spread = flat.std(axis=0)
    reach = np.abs(flat - flat.mean(axis=0)).max(axis=0) * np.abs(flat.mean(axis=0))
    return float(2 * np.ptp(claimed) + 2 * np.sum(reach[spread > 0] / spread[spread > 0] ** 2))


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
    if EVIDENCE in exact.values and exact.noise[EVIDENCE] < TOLERANCE / 10:
        return float(exact.values[EVIDENCE])
    return None


def _evidence_tolerance(truth: float, rtol: float) -> float:
    return TOLERANCE + (1e-12 + rtol) * max(abs(truth), 1.0)


def _near(value: float, truth: float, rtol: float) -> bool:
    return abs(value - truth) <= _evidence_tolerance(truth, rtol)


def _evidence_check(name: str, value: float, truth: float, rtol: float) -> Check:
    error = float(np.nan_to_num(abs(value - truth), nan=1e300))
    check = Check(name, DATA, "exact", "pass", error, _evidence_tolerance(truth, rtol), "nats")
    if _near(value, truth, rtol):
        return check
    detail = f"It should be {truth:.10g}."
    if name != EVIDENCE:
        detail = f"Its shape is right, but its log is off by the constant {truth - value:.6g}. If that is meant, claim a log_kernel."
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
        UNITS.get(claim.kind, "relative"),
        detail=detail,
    )


def _scores(claim: Claim, rtol: float, reference: Reference) -> list[sampled.Scores]:
    (name,) = claim.variables
    node, shape = reference.nodes[name], reference.draws[name].shape[2:]
    assert node.shape
    if claim.kind == "distribution":
        if hasattr(claim.content, "ppf"):
            ratio = np.abs(node.series.mean) / np.sqrt(node.series.variance)
            return sampled.of_quantiles(node, _Flattened(claim, shape), rtol * (1 + ratio.max()))
        return [s for one in moments_of(claim, shape) for s in _scores(one, 2 * rtol, reference)]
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
    slack = np.array([_evidence_tolerance(value, rtol)])
    scores = sampled.mean_scores([label], model.evidence(reference.stage), np.array([value]), slack)
    return [replace(scores, unit=np.ones(1))]


@dataclass(frozen=True, eq=False)
class _Flattened:
    """A frozen distribution whose parameters have a variable's shape, for flattened entries."""

    claim: Claim
    shape: tuple[int, ...]

    def cdf(self, x: Array) -> Array:
        return np.reshape(self.claim.content.cdf(x.reshape(-1, *self.shape)), x.shape)

    def ppf(self, p: Array) -> Array:
        return np.reshape(self.claim.content.ppf(p.reshape(-1, *self.shape)), p.shape)
