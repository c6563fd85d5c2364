"""What a wrong formula gave on several problems, for explanations to be tried against."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayescheck.analytic.slips.textbook import Rule
from bayescheck.comparisons.case import Case
from bayescheck.comparisons.claims import Formula
from bayescheck.problems.arrays import Array


@dataclass(frozen=True, eq=False)
class Observations:
    name: str
    cases: Sequence[Case]
    values: Sequence[Array]
    tolerance: float  # relative to the largest entry

    def reproduced_by(self, explanation: Callable[[Case], Any]) -> bool:
        """Say whether an explanation gives the user's values on every problem."""
        try:
            with np.errstate(all="ignore"):
                pairs = zip(self.cases, self.values, strict=True)
                return bool(self.cases) and all(self.same(explanation(c), v) for c, v in pairs)
        except (ArithmeticError, ValueError, TypeError, IndexError):  # It does not even apply.
            return False

    def same(self, explained: Any, value: Array) -> bool:
        if explained is None or np.squeeze(explained).shape != value.squeeze().shape:
            return False
        largest = np.abs(value[np.isfinite(value)]).max(initial=0.0)
        margin = self.tolerance * largest
        return bool(np.allclose(np.squeeze(explained), value.squeeze(), rtol=0, atol=margin))


@functools.cache
def parameters_of(rule: Rule) -> tuple[str, ...]:
    return tuple(inspect.signature(rule).parameters)


def as_formulas(rules: Mapping[str, Rule]) -> dict[str, Formula]:
    return {name: Formula(name, rule, parameters_of(rule)) for name, rule in rules.items()}


def with_right_inputs(rule: Rule, case: Case) -> Any:
    return rule(**{name: case.given(name) for name in parameters_of(rule)})
