"""Gandy and Scott's sequential test: a doubtful p-value draws a fresh, larger sample."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bayescheck.comparisons import sampled
from bayescheck.comparisons.record import Check, Row, Verdict
from bayescheck.comparisons.sampled import Scores
from bayescheck.mcmc.reference import STAGE_SIZES, Reference
from bayescheck.problems.arrays import Array

FALSE_FAILURE_RATE = 1e-5
# With these levels each stage fails a right claim with probability at most the rate over the
# number of stages: it is reached with probability DOUBT^stage, and then rejects at REJECT[stage].
DOUBT = (FALSE_FAILURE_RATE / len(STAGE_SIZES)) ** (1 / len(STAGE_SIZES))
REJECT = [FALSE_FAILURE_RATE / len(STAGE_SIZES) / DOUBT**stage for stage in range(len(STAGE_SIZES))]

type Outcome = Literal["agrees", "disagrees", "doubtful", "unhealthy"]
type Test = Callable[[Reference], list[Scores]]


@dataclass(frozen=True, eq=False)
class Tested:
    outcome: Outcome
    scores: list[Scores]
    detectable: Array
    trouble: str = ""

    def rows(self, quantity: str) -> list[Row]:
        return sampled.rows(quantity, self.scores[0], self.detectable)

    def check(self, quantity: str, problem: str, unit: str, exact: Verdict | None) -> Check:
        """Return the `sampled` witness's verdict, given the `exact` one's if it applies."""
        verdict: Verdict = "inconclusive"
        detail = ""
        if self.outcome == "agrees":
            verdict = "pass"
        elif self.outcome == "unhealthy":
            detail = f"The chains cannot be trusted: {self.trouble}."
        elif self.outcome == "doubtful":
            detail = "The draws are doubtful, and too few to settle it."
        elif exact == "pass":
            detail = "The density agrees and the draws do not, so the sampler is at fault."
        elif exact != "inconclusive":
            verdict = "fail"
        shown = self.scores[0]
        error = sampled.in_units(shown, np.abs(shown.claimed - shown.sampled))
        smallest = sampled.in_units(shown, self.detectable)
        z = sampled.worst_z(self.scores)
        return Check(quantity, problem, "sampled", verdict, error, smallest, unit, z, detail)


def run(
    tests: Mapping[str, Test],
    draw: Callable[[int], Reference],
    first: Reference,
    family: int,
    settled: Sequence[str] = (),
) -> tuple[dict[str, Tested], Reference]:
    """Return each test's outcome, and the last reference that was drawn.

    `family` is how many such tests share the false-failure rate. No more is drawn for the sake
    of those in `settled`, which another witness has already decided.
    """
    results: dict[str, Tested] = {}
    reference, waiting, tested_on = first, list(tests), 0
    for stage, level in enumerate(REJECT):
        reference = draw(stage) if stage else first
        trouble = sampled.trouble(reference.nodes, reference.sample_stats)
        # An error must raise doubt on the first healthy sample, so that one sets what is caught.
        size = reference.sample_stats["energy"].size
        tested_on = tested_on or (0 if trouble else size)
        for name, test in tests.items():
            scores = test(reference)
            if not scores:
                results.pop(name, None)
                continue
            p = sampled.p_value(scores) * family
            outcome: Outcome = "unhealthy" if trouble else _outcome(p, stage)
            if name in results and name not in waiting:
                outcome = results[name].outcome  # Only its figures follow the new draws.
            inflation = (size / (tested_on or size)) ** 0.5
            smallest = sampled.detectable(scores, max(DOUBT, level) / family, inflation)
            results[name] = Tested(outcome, scores, smallest, trouble)
        waiting = [n for n, one in results.items() if one.outcome in ("doubtful", "unhealthy")]
        if set(waiting) <= set(settled):
            break
    return results, reference


def _outcome(p: float, stage: int) -> Outcome:
    if p <= REJECT[stage]:
        return "disagrees"
    return "agrees" if p > DOUBT + REJECT[stage] or stage == len(REJECT) - 1 else "doubtful"
