"""From failed checks to findings: what is wrong first, why, and what only follows from it."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayescheck.analytic.slips.textbook import Textbook
from bayescheck.comparisons import fits, round_off, slips
from bayescheck.comparisons.case import Case, named_probes, varied_probes
from bayescheck.comparisons.claims import (
    Answers,
    Formula,
    Formulas,
    options_asked,
    rests_on,
)
from bayescheck.comparisons.counterexample import counterexample, where_it_holds
from bayescheck.comparisons.distance import distance, right_on_probe, shape_fault
from bayescheck.comparisons.model import Model
from bayescheck.comparisons.observations import Observations, as_formulas
from bayescheck.comparisons.record import DATA, Check, Finding
from bayescheck.problems.arrays import Array

UNKNOWN_CAUSE = "The cause is unknown: no slip that we know of gives these numbers."
NEAR_MISS = 0.5  # times the root of the tolerance: right in about half the digits that are asked
ALMOST = (
    "It is very nearly right: look for jitter, a step in single precision, "
    "or an optimiser that needs a tighter tolerance."
)
ORDER = ("wrong", "invalid", "inherited", "unsettled", "round-off")


def diagnose(
    model: Model,
    formulas: Formulas,
    checks: Sequence[Check],
    data: Answers | None,
) -> list[Finding]:
    """Return a finding for each quantity that did not simply pass, the first to be wrong first."""
    failed = {check.quantity for check in checks if check.verdict == "fail"}
    findings = []
    for name in dict.fromkeys(check.quantity for check in checks):
        own = [check for check in checks if check.quantity == name]
        formula = formulas.get(name)
        location = formula.location if formula else ""
        if name in failed and formula:
            with warnings.catch_warnings(action="ignore"):
                findings.append(_Inquiry(model, formulas, name, data, own).finding(failed))
        elif name in failed:
            message = f"The built-in formula and the PyMC model disagree{_by(own)}."
            findings.append(Finding(name, "wrong", message))
        elif doubts := [check for check in own if check.verdict == "inconclusive"]:
            findings.append(_unsettled(doubts[0], location, bool(formula and not formula.fixed)))
        elif data and formula and (lost := round_off.digits_lost(data, name)):
            message = f"It is right, but loses {lost} digits of 16 on this data."
            findings.append(Finding(name, "round-off", message, location))
    chain = as_formulas(model.part("slips").rules) if len(failed) > 1 else {}
    return sorted(
        findings,
        key=lambda f: (max(ORDER.index(f.kind), 1), len(rests_on(f.quantity, chain) & failed)),
    )


def _unsettled(check: Check, location: str, probed: bool) -> Finding:
    if check.witness == "sampled" or not probed or check.problem != DATA:
        return Finding(check.quantity, "unsettled", check.detail, location)
    off = f", but off{_by([check])} on this data" if check.error else ", but not on this data"
    return Finding(
        check.quantity, "round-off", f"It is right on the probes{off}. {check.detail}", location
    )


def _by(checks: Sequence[Check]) -> str:
    sized = [c for c in checks if c.verdict != "pass" and c.error]
    precise = [c for c in sized if c.witness != "sampled"] or sized
    if not precise:
        return ""
    worst = max(precise, key=lambda check: check.error or 0.0)
    assert worst.error
    if worst.unit == "relative":
        return (
            f" by up to {100 * worst.error:.3g}%" if worst.error < 10 else " by a factor of over 10"
        )
    return f" by up to {worst.error:.3g} {worst.unit}"


class _Inquiry:
    """The search for the cause of one formula's failure."""

    def __init__(
        self,
        model: Model,
        formulas: Formulas,
        name: str,
        data: Answers | None,
        checks: Sequence[Check],
    ) -> None:
        self.model, self.name, self.checks = model, name, checks
        self.formula = formulas[name]
        self.textbook: Textbook = model.part("slips")
        self.on_probes = any(c.verdict == "fail" and c.problem != DATA for c in checks)
        if self.on_probes:
            self.formulas = {n: formula for n, formula in formulas.items() if not formula.fixed}
            self.asked = options_asked(model, name, self.formulas)
            named = named_probes(model, self.asked).values()
            self.cases = [*named, *varied_probes(model, self.asked)]
        else:
            assert data
            self.formulas, self.asked, self.cases = dict(formulas), frozenset(), [data.case]

    def finding(self, failed: set[str]) -> Finding:
        name, formula = self.name, self.formula
        if sources := self._inherited_from(failed):
            message = f"It is right in itself, but inherits the error in {' and '.join(sources)}."
            return Finding(name, "inherited", message, formula.location)
        # From here on the formula stands alone, with right values for all that it asks for.
        alone = [Answers(case, {name: formula})[name] for case in self.cases]
        pairs = list(zip(self.cases, alone, strict=True))
        faults = [
            (a.fault or shape_fault(c, name, a), a)
            for c, a in pairs
            if not right_on_probe(c, name, a)
        ]
        fault, answer = next(((f, a) for f, a in faults if f), ("", alone[0]))
        message = f"It is wrong{_by(self.checks)}."
        if fault:
            message = f"It {fault}{'?' if fault.endswith('missing') else '.'}"
        elif not self.on_probes and not formula.fixed:
            message = f"It is right on the probes, but wrong{_by(self.checks)} on this data."
        elif formula.fixed:
            message = f"These numbers are wrong{_by(self.checks)}.{self._rounding_hint()}"
        finding = Finding(name, "invalid" if fault else "wrong", message, answer.location)
        if any(one.raw is not None for one in alone):
            finding = replace(finding, mistake=self._mistake(self._observe({name: formula})))
        if not self.on_probes:
            return finding
        holds = where_it_holds(self.model, formula, self.asked)
        return replace(
            finding, holds=holds, counterexample=counterexample(self.model, formula, self.asked)
        )

    def _rounding_hint(self) -> str:
        (case,) = self.cases
        answer = Answers(case, self.formulas)[self.name]
        rounded = replace(answer, rtol=0.05)
        if not answer.rtol and distance(case, self.name, rounded, case[self.name], 0.0).agrees:
            return " If they were rounded by hand, say how far with rtol=."
        return f" {round_off.described(case)}".replace(
            "explains", "may explain"
        ) * round_off.is_hard(case)

    def _inherited_from(self, failed: set[str]) -> list[str]:
        """Return the wrong quantities whose errors account for all of this one's."""
        name = self.name
        asked_for = [one for one in self.formula.parameters if one in failed]
        if asked_for:
            return asked_for if all(map(self._right_alone, self.cases)) else []
        # It may call the other function, or repeat its algebra, without asking for it by name.
        chain = as_formulas(self.textbook.rules)
        earlier = rests_on(name, chain) & failed & self.formulas.keys()
        earlier = {one for one in earlier if name not in rests_on(one, self.formulas)}
        if not earlier:
            return []

        def carried_on(case: Case) -> object:
            theirs = Answers(case, self.formulas)
            fixed = {n: Formula(n, lambda n=n: theirs[n].raw, ()) for n in earlier}
            return Answers(case, chain | fixed)[name].raw

        if not self._observe(self.formulas).reproduced_by(carried_on):
            return []
        return [one for one in chain if one in earlier and not rests_on(one, chain) & earlier]

    def _right_alone(self, case: Case) -> bool:
        return right_on_probe(case, self.name, Answers(case, {self.name: self.formula})[self.name])

    def _observe(self, formulas: Formulas) -> Observations:
        answers = [(case, Answers(case, formulas)[self.name]) for case in self.cases]
        # A slip that leaves a matrix singular gives noise, or raises, wherever it does so.
        usable = [
            (c, a) for c, a in answers if a.raw is not None and not _is_noise(c, self.name, a.raw)
        ]
        roundings = [max(1e3 * a.epsilon, 2 * a.rtol, a.tolerance) for _, a in usable]
        tolerance = max(roundings, default=0.0)
        return Observations(
            self.name, [c for c, _ in usable], [a.value for _, a in usable], tolerance
        )

    def _mistake(self, seen: Observations) -> str:
        found = seen.cases and (
            slips.known_slip(seen, self.textbook)
            or _here(seen, fits.simple_fit(seen))
            or slips.misread_precision(seen, self.textbook)
            or _here(seen, fits.term_fit(seen, self.textbook.terms.get(self.name)))
            or self._in_the_precision(seen)
        )
        number = self.model.quantities[self.name].number
        if not found and replace(seen, tolerance=NEAR_MISS * seen.tolerance**0.5).reproduced_by(
            lambda case: case[self.name]
        ):
            return f"{UNKNOWN_CAUSE} {ALMOST}"
        if not found:
            return f"{UNKNOWN_CAUSE} Compare it with PRML {number}."
        where, words = found
        source = self.model.quantities[where]
        place = "" if where == self.name else f"in {source.meaning}, "
        return f"Likely mistake: {place}{words}. See PRML {source.number}."

    def _in_the_precision(self, seen: Observations) -> tuple[str, str] | None:
        name = "posterior_precision"
        if self.name != "posterior_cov" or name not in self.textbook.terms:
            return None
        precision = fits.inverted(seen, name)
        if precision is None:
            return None
        return _here(precision, fits.term_fit(precision, self.textbook.terms[name]))


def _here(seen: Observations, words: str | None) -> tuple[str, str] | None:
    return (seen.name, words) if words else None


def _is_noise(case: Case, name: str, raw: Array) -> bool:
    finite = np.abs(case[name][np.isfinite(case[name])])
    return bool(
        np.isnan(raw).any()
        or np.abs(raw[np.isfinite(raw)]).max(initial=0) > 1e6 * finite.max(initial=1)
    )
