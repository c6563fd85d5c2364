"""A set of formulas on the probes and the data, through to a verdict."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bayescheck.comparisons import distance as measure
from bayescheck.comparisons.case import Case, named_probes, varied_probes
from bayescheck.comparisons.claims import Answers, Formulas, options_asked, rests_on
from bayescheck.comparisons.diagnosis import diagnose
from bayescheck.comparisons.model import Model
from bayescheck.comparisons.record import DATA, Check, Finding, Verdict
from bayescheck.comparisons.witnesses import Hearing, hear
from bayescheck.mcmc.reference import Settings
from bayescheck.problems.errors import InputError

SWEEP = "varied probes"


@dataclass(frozen=True, eq=False)
class Judgement:
    checks: list[Check]
    findings: list[Finding]
    shown: str  # the name of the problem that the report shows
    answers: Answers  # on it
    hearing: Hearing  # on it
    names: list[str]


def judge(
    model: Model, data: Case | None, formulas: Formulas | None, settings: Settings
) -> Judgement:
    """Judge the formulas, or our own if they are None."""
    if formulas is None:
        formulas = {}
        names = [n for n, quantity in model.quantities.items() if quantity.core or data is None]
        on_probes = names if data is None else []
    else:
        names = [name for name in model.quantities if name in formulas]
        on_probes = [name for name in names if not formulas[name].fixed]
        if data is None and on_probes != names:
            raise InputError(
                "Plain numbers can only be checked on the problem that they were worked out for. "
                "Pass that problem in place of the model's name, or pass functions."
            )
    functions = {name: formula for name, formula in formulas.items() if not formula.fixed}
    groups: dict[frozenset[str], list[str]] = defaultdict(list)
    for name in on_probes:
        groups[options_asked(model, name, functions)].append(name)
    plan = [(DATA, Answers(data, formulas), names)] if data is not None else []
    if data is not None:
        for name in names:  # An input that this problem lacks is refused before any sampling.
            for needed in {name} | rests_on(name, formulas):
                data.given(needed)
    for asked, members in (groups or ({} if plan else {frozenset(): []})).items():
        probes = named_probes(model, asked)
        plan += [(label, Answers(case, functions), members) for label, case in probes.items()]

    family = sum(bool(model.quantities[n].node) for _, _, members in plan for n in members)
    hearings = [hear(answers, members, label, settings, family) for label, answers, members in plan]
    checks = [check for hearing in hearings for check in hearing.checks]
    for asked, members in groups.items():
        sweep = [Answers(case, functions) for case in varied_probes(model, asked)]
        checks += [_swept(sweep, name) for name in members if name in functions]
    checks.sort(key=lambda check: names.index(check.quantity))
    shown, answers, _ = plan[0]
    findings = diagnose(model, formulas, checks, answers if shown == DATA else None)
    return Judgement(checks, findings, shown, answers, hearings[0], names)


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    """Return `pass` only if something was checked and all of it passed."""
    seen = set(verdicts)
    return "fail" if "fail" in seen else "pass" if seen == {"pass"} else "inconclusive"


def _swept(sweep: Sequence[Answers], name: str) -> Check:
    """Set a formula against the closed form on many more shapes and scales than NUTS is run on."""
    distances = []
    for answers in sweep:
        case, answer = answers.case, answers[name]
        if answer.fault:
            return Check(name, SWEEP, "analytic", "fail", detail=answer.fault)
        tolerance = measure.probe_tolerance(case, name, answer)
        distances.append(measure.distance(case, name, answer, case[name], tolerance))
    return Check(
        name,
        SWEEP,
        "analytic",
        "pass" if all(one.agrees for one in distances) else "fail",
        max(one.error for one in distances),
        min(one.tolerance for one in distances),
        measure.unit_name(sweep[0].case, name),
    )
