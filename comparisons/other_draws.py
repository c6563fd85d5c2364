"""Judging another sampler's draws against the closed form, in one stage."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from bayescheck.comparisons import sampled
from bayescheck.comparisons.case import Case
from bayescheck.comparisons.claims import Answer
from bayescheck.comparisons.distance import unit_name
from bayescheck.comparisons.record import DATA, Check, Row
from bayescheck.comparisons.sampled import Scores
from bayescheck.comparisons.sequential import FALSE_FAILURE_RATE, Outcome, Tested
from bayescheck.comparisons.witnesses import scores_of
from bayescheck.mcmc import statistics
from bayescheck.mcmc.reference import Exact, Node, Reference
from bayescheck.problems.arrays import Array

DOUBT = 1e-3  # No more can be drawn, so between this and the failure rate nothing is settled.
JOINT, SHAPES = "joint_distribution", "marginal_shapes"
ROUNDING = 1e-6  # Stan's CSV files keep six figures, and JAX samples in single precision.


@dataclass(frozen=True, eq=False)
class DrawsHearing:
    checks: list[Check]
    rows: list[Row]
    reference: Reference


def hear_draws(case: Case, draws: dict[str, Array], sample_stats: dict[str, Any]) -> DrawsHearing:
    """`draws` are (chain, draw, …) arrays of the model's unknowns."""
    marginal, joint = case.model.part("draws").scores(case.problem, draws)
    size = joint.shape[-1]
    nodes = {name: statistics.describe(name, value, None, True) for name, value in draws.items()}
    # These axes are the closed form's, so nothing about them was learnt from the draws.
    nodes[JOINT] = statistics.describe("axis", joint, (np.zeros(size), np.eye(size)), True)
    scored = statistics.describe("normal score", marginal, None, True)
    reference = Reference(draws, [], {}, sample_stats, nodes, Exact({}, {}, np.inf), None, 0)

    tests: dict[str, tuple[list[Scores], str]] = {}
    for name, quantity in case.model.quantities.items():
        if quantity.core and quantity.node in draws and quantity.kind != "precision":
            answer = Answer(case[name], epsilon=ROUNDING / 8)
            unit = "sd" if quantity.marginal else unit_name(case, name)
            tests[name] = scores_of(case, name, answer, False, reference), unit
    own = set(tests)
    tests[JOINT] = (
        [
            *sampled.of_mean(nodes[JOINT], np.zeros(size), np.zeros(size))[:1],
            *sampled.of_covariance(nodes[JOINT], np.eye(size), np.zeros((size, size))),
        ],
        "sd",
    )
    tests[SHAPES] = [*_shapes(scored, marginal), *_shapes(nodes[JOINT], joint)], "sd"

    trouble = sampled.trouble(nodes, sample_stats) or _stuck(draws)
    checks, rows = [], []
    for name, (scores, unit) in tests.items():
        p = sampled.p_value(scores) * len(tests)
        outcome: Outcome = (
            "disagrees" if p < FALSE_FAILURE_RATE else "doubtful" if p < DOUBT else "agrees"
        )
        smallest = sampled.detectable(scores, FALSE_FAILURE_RATE / len(tests))
        tested = Tested("unhealthy" if trouble else outcome, scores, smallest, trouble)
        checks.append(tested.check(name, DATA, unit, None))
        rows += tested.rows(name) if name in own else []
    return DrawsHearing(checks, rows, reference)


def _shapes(node: Node, scores: Array) -> list[Scores]:
    """Test quantiles, and E[exp(2iz)] = exp(-2), which is bounded and sees skew and flatness."""
    chains = np.moveaxis(scores, -1, 0)
    waves = statistics.series(np.concatenate([np.cos(2 * chains), np.sin(2 * chains)]))
    expected = np.repeat([np.exp(-2), 0.0], len(chains))
    return [
        *sampled.of_quantiles(node, stats.norm()),
        sampled.mean_scores((), waves, expected, 0 * expected),
    ]


def _stuck(draws: Mapping[str, Array]) -> str:
    still = [name for name, value in draws.items() if np.any(np.ptp(value, axis=(0, 1)) == 0)]
    rounded = [name for name, value in draws.items() if np.mean((value == 0) | (value == 1)) > 1e-3]
    if still:
        return f"{still[0]} never moves"
    return f"{rounded[0]} is often exactly 0 or 1, as if rounded" if rounded else ""
