"""The `calibration` witness: from each simulation's ranks to checks and a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass

from bayescheck.comparisons import ranks
from bayescheck.comparisons.record import DATA, Calibration, Check, Finding, Verdict

LEAST_SIMULATIONS = 100  # With fewer, a posterior half a standard deviation off would pass.
LEAST_TO_FAIL = 20  # With fewer, the tests' normal approximations do not hold.
TOLERATED_FAILURES = 0.01  # More failed fits than this could skew the ranks by themselves.
MOST_FINDINGS = 5


@dataclass(frozen=True)
class Failure:
    message: str
    blames_formula: bool  # A formula that gives no distribution is wrong; a bad fit says nothing.


# The ranks of one simulation, or why it has none.
type Outcome = dict[str, int] | Failure


@dataclass(frozen=True)
class Calibrated:
    summary: str
    checks: list[Check]
    findings: list[Finding]
    calibration: Calibration


def hear_ranks(outcomes: Sequence[Outcome]) -> Calibrated:
    failures = [one for one in outcomes if isinstance(one, Failure)]
    failures.sort(key=lambda failure: not failure.blames_formula)
    fits = [one for one in outcomes if not isinstance(one, Failure)]
    by_name = {name: [fit[name] for fit in fits] for name in (fits[0] if fits else ())}
    tests = {name: ranks.uniformity(values) for name, values in by_name.items()}
    rejected = {
        name: f"Its draws are {sign} (p = {p:.1e})."
        for name, (p, sign) in sorted(tests.items(), key=lambda test: test[1][0])
        if p * len(tests) <= ranks.FALSE_FAILURE_RATE
    }
    trusted = len(failures) <= TOLERATED_FAILURES * len(outcomes) and len(fits) >= LEAST_TO_FAIL
    if_rejected: Verdict = "fail" if trusted else "inconclusive"
    checks = [
        Check(
            name,
            DATA,
            "calibration",
            if_rejected if name in rejected else "pass",
            detectable=ranks.smallest_shift(len(by_name), len(fits)),
            unit="sd",
            detail=rejected.get(name, ""),
        )
        for name in rejected | tests
    ]
    findings = [Finding(n, "wrong" if trusted else "unsettled", why) for n, why in rejected.items()]
    how = f"not uniform for {len(rejected)} of" if rejected else "uniform for all"
    summary = f"The truth's ranks are {how} {len(tests)} quantities, in {len(fits):,} simulations."
    if shortfall := _shortfall(failures, len(outcomes)):
        checks.append(shortfall)
        summary = f"{summary} {shortfall.detail}" if rejected else shortfall.detail
    p_values = {name: p for name, (p, _) in tests.items()}
    messages = [failure.message for failure in failures]
    record = Calibration(
        len(outcomes), ranks.DRAWS, ranks.FALSE_FAILURE_RATE, by_name, p_values, messages
    )
    return Calibrated(summary, checks, findings[:MOST_FINDINGS], record)


def _shortfall(failures: Sequence[Failure], simulations: int) -> Check | None:
    """Return the check that rules out a pass, if fits failed or were too few."""
    verdict: Verdict = "fail" if failures and failures[0].blames_formula else "inconclusive"
    if failures:
        detail = f"{len(failures):,} of {simulations:,} fits failed, as in {failures[0].message}."
    elif simulations < LEAST_SIMULATIONS:
        detail = f"{simulations} simulations are too few to pass. Run at least {LEAST_SIMULATIONS}."
    else:
        return None
    return Check("fits", DATA, "calibration", verdict, detail=detail)
