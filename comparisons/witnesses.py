"""Both witnesses on one problem."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bayescheck.comparisons import distance as measure
from bayescheck.comparisons import round_off, sampled, sequential
from bayescheck.comparisons.case import Case
from bayescheck.comparisons.claims import Answer, Answers
from bayescheck.comparisons.record import DATA, Check, Row, Verdict, Witness
from bayescheck.mcmc import references
from bayescheck.mcmc.reference import STAGE_SIZES, Reference, Settings
from bayescheck.problems.arrays import Array
from bayescheck.problems.problem import spread

MOST_SAMPLED_QUERIES = 50
EXACT_LIMIT = 1e-3  # A witness whose own error is above this, in sd, has nothing exact to say.


@dataclass(frozen=True, eq=False)
class Hearing:
    checks: list[Check]
    reference: Reference
    rows: list[Row]
    gaps: list[Row]


def hear(
    answers: Answers, names: Sequence[str], problem: str, settings: Settings, family: int
) -> Hearing:
    """Judge the answers for `names`. `family` counts the sampled tests of the whole run."""
    whole, model = answers.case, answers.case.model
    queries = whole.problem.sizes().get("K", 0)
    index = spread(queries, MOST_SAMPLED_QUERIES)
    case = whole if len(index) == queries else Case(model, whole.problem.at_queries(index))
    identities = problem != DATA or any(model.quantities[n].route == "derivative" for n in names)
    draw = partial(
        references.reference, model.generative, case.problem, settings, identities=identities
    )
    first = draw(0)

    checks: list[Check] = []
    exact: dict[str, Verdict] = {}
    tests: dict[str, sequential.Test] = {}
    for name in names:
        quantity, answer = model.quantities[name], answers[name]
        if answer.fault:
            checks.append(round_off.faulty(answers, name, problem))
            continue
        if quantity.per_query:
            answer = replace(answer, raw=answer.value[index])
        check = _exact_check(answers, case, name, answer, problem, first)
        if check:
            checks.append(check)
            exact[name] = check.verdict
        # Our own formulas are not set against themselves, unless nothing else can be.
        unseen = not check or (quantity.per_query and case is not whole)
        if (unseen and name in answers.formulas) or quantity.route == "analytic":
            checks.append(_against(answers, whole, name, answers[name], problem, "analytic"))
            if not check and checks[-1].verdict != "pass":
                exact[name] = checks[-1].verdict
        if quantity.node in first.nodes:
            tests[name] = partial(scores_of, case, name, answer, exact.get(name) == "pass")

    rows: list[Row] = []
    gaps: list[Row] = []
    if model.approximate:
        reference, gaps = _gaps(tests, first, draw if problem == DATA else None)
    else:
        settled = [name for name, verdict in exact.items() if verdict != "pass"]
        results, reference = sequential.run(tests, draw, first, family, settled)
        checks += [_sampled_check(whole, n, problem, r, exact.get(n)) for n, r in results.items()]
        rows = [row for name, result in results.items() for row in result.rows(name)]
    heard = {check.quantity for check in checks}
    checks += [
        Check(name, problem, "exact", "inconclusive", detail=round_off.BEYOND_PRECISION)
        for name in names
        if name not in heard
    ]
    return Hearing(checks, reference, _once(rows), _once(gaps))


def _sampled_check(
    case: Case, name: str, problem: str, result: sequential.Tested, exact: Verdict | None
) -> Check:
    unit = "sd" if case.model.quantities[name].marginal else measure.unit_name(case, name)
    check = result.check(name, problem, unit, exact)
    if check.verdict == "fail" and exact is None and round_off.is_hard(case):
        return replace(check, verdict="inconclusive", detail=round_off.BEYOND_PRECISION)
    return check


def _gaps(
    tests: Mapping[str, sequential.Test],
    reference: Reference,
    draw: Callable[[int], Reference] | None,
) -> tuple[Reference, list[Row]]:
    """Measure an approximation against NUTS, drawing again if allowed and the chains need it."""
    for stage in range(1, len(STAGE_SIZES)):
        if draw and sampled.trouble(reference.nodes, reference.sample_stats):
            reference = draw(stage)
    shown = {name: scores[0] for name, test in tests.items() if (scores := test(reference))}
    return reference, [row for name, one in shown.items() for row in sampled.rows(name, one, None)]


def _exact_check(
    answers: Answers, case: Case, name: str, answer: Answer, problem: str, reference: Reference
) -> Check | None:
    quantity, exact = case.model.quantities[name], reference.exact
    key = quantity.same_as or name
    if key not in exact.values or exact.residual > EXACT_LIMIT:
        return None
    truth, noise = exact.values[key], exact.noise[key]
    with np.errstate(all="ignore"):
        if quantity.may_be_infinite:
            noise = np.where(noise > 0, noise / truth**2, 0.0)
        own_error = float(np.max(noise / case.unit(name), initial=0.0))
    if not own_error <= EXACT_LIMIT:
        return None
    node = reference.nodes.get(quantity.node)
    has_axes = node and node.axes and quantity.kind in ("mean", "covariance", "precision")
    whitening = node.axes.directions[: len(truth)] if node and node.axes and has_axes else None
    witness = Witnessed(truth, max(own_error, exact.residual), whitening)
    return _against(answers, case, name, answer, problem, "exact", witness)


@dataclass(frozen=True, eq=False)
class Witnessed:
    truth: Array
    noise: float = 0.0
    whitening: Array | None = None


def _against(
    answers: Answers,
    case: Case,
    name: str,
    answer: Answer,
    problem: str,
    witness: Witness,
    seen: Witnessed | None = None,
) -> Check:
    seen = seen or Witnessed(case[name])
    formula = answers.formulas.get(name)
    if problem != DATA:
        tolerance = measure.probe_tolerance(case, name, answer)
    elif formula and not formula.fixed:
        tolerance = measure.ON_DATA  # The probes judge its maths; here it need only be usable.
    else:
        tolerance = answer.tolerance
    found = measure.distance(case, name, answer, seen.truth, tolerance, seen.noise, seen.whitening)
    unit = measure.unit_name(case, name)
    check = Check(name, problem, witness, "pass", found.error, found.tolerance, unit)
    if found.agrees:
        return check
    if problem == DATA and round_off.explains(answers, name, found.error):
        return replace(check, verdict="inconclusive", detail=round_off.described(answers.case))
    return replace(check, verdict="fail", detail=measure.shape_fault(case, name, answer))


def scores_of(
    case: Case, name: str, answer: Answer, vouched: bool, reference: Reference
) -> list[sampled.Scores]:
    """`vouched` says that `exact` agrees, so what still differs from it is only rounding."""
    quantity = case.model.quantities[name]
    node, value = reference.nodes[quantity.node], answer.value
    slack = 8 * answer.epsilon * np.abs(value) + answer.rtol * np.maximum(
        np.abs(value), case.unit(name)
    )
    key = quantity.same_as or name
    truth = reference.exact.values.get(key) if vouched else None
    if truth is not None:
        slack = np.abs(value - truth) + 8 * np.finfo(float).eps * np.abs(value)
        slack = slack + 10 * reference.exact.noise[key]
    if quantity.marginal:
        used = value if truth is None or not answer.rtol else truth
        marginal = quantity.marginal(lambda other: used if other == name else case[other])
        return sampled.of_quantiles(node, marginal)
    if quantity.kind == "mean":
        return sampled.of_mean(node, value, slack)
    if quantity.kind == "variance":
        return sampled.of_variance(node, value, slack)
    if quantity.kind == "precision":
        scale = case.unit(name)
        if not np.linalg.cond(value / scale) < 1e12:
            return []  # Its inverse, which is what draws can speak of, would be round-off.
        value = np.linalg.inv(value / scale) / scale
        slack = np.abs(value) @ slack @ np.abs(value)
    return sampled.of_covariance(node, value, slack)


def _once(rows: Sequence[Row]) -> list[Row]:
    """Quantities that agree, as a precision and a covariance may, share the last one's rows."""
    kept = {(row.label, f"{row.claimed:.6g}"): row for row in rows}
    return [row for row in rows if kept[row.label, f"{row.claimed:.6g}"] is row]
