"""One problem with its right answers, each worked out at most once."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bayescheck.comparisons.model import Model
from bayescheck.problems.arrays import Array
from bayescheck.problems.errors import InputError, unknown
from bayescheck.problems.problem import Problem


class Case(Mapping[str, Array]):
    """The closed forms of a problem, by quantity."""

    def __init__(self, model: Model, problem: Problem) -> None:
        self.model, self.problem = model, problem
        self._right: dict[str, Array] = {}
        self._units: dict[str, Array] = {}

    @functools.cached_property
    def inputs(self) -> dict[str, Any]:
        return self.problem.inputs()

    @functools.cached_property
    def solution(self) -> Any:
        return self.model.solve(self.problem)

    @functools.cached_property
    def condition(self) -> float:
        with np.errstate(over="ignore"):
            return min(float(self.model.condition(self.problem, self.solution)), 1e100)

    def __getitem__(self, name: str) -> Array:
        if name not in self._right:
            quantity = self.model.quantities[name]
            if not self._has(name):
                raise InputError(
                    f"{name} is defined for a zero-mean prior with precision α, which this "
                    "problem does not have. Leave out m0 and S0."
                )
            with np.errstate(divide="ignore", invalid="ignore"):
                value = np.array(quantity.formula(self.problem, self.solution), dtype=float)
            value.flags.writeable = False
            self._right[name] = value
        return self._right[name]

    def __iter__(self) -> Iterator[str]:
        return filter(self._has, self.model.quantities)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def given(self, name: str) -> Any:
        """Return an input, or a quantity's right value."""
        if name == "problem":
            return self.problem
        if name in self.model.quantities:
            return self[name][()]
        if name in self.model.givens:
            return self.model.givens[name](self.problem)
        if name not in self.inputs:
            raise unknown("input", name, self.inputs, where="For this problem's prior or basis")
        return self.inputs[name]

    def unit(self, name: str) -> Array:
        """Return the size, for each entry of a quantity, of an error of 1."""
        if name not in self._units:
            unit = np.broadcast_to(self._unit(name), self[name].shape)
            self._units[name] = np.where(unit > 0, unit, 1.0)
        return self._units[name]

    def _unit(self, name: str) -> Array | float:
        quantity, right = self.model.quantities[name], self[name]
        if quantity.may_be_infinite:
            right = 1 / right
        if quantity.spread:
            return np.sqrt(quantity.spread(self.problem, self.solution))
        if quantity.kind in ("covariance", "precision"):
            scale = np.sqrt(np.diag(right))
            return np.outer(scale, scale)
        if quantity.kind == "plain":
            return float(np.abs(right).max(initial=0.0))
        return 1.0 if quantity.kind == "log" else np.abs(right)

    def _has(self, name: str) -> bool:
        if not self.model.quantities[name].needs_centred_prior:
            return True
        return "alpha" in self.inputs and not np.any(self.inputs["m0"])


@functools.cache
def named_probes(model: Model, asked: frozenset[str]) -> dict[str, Case]:
    """Return the probes that NUTS samples. `asked` names the optional inputs in use."""
    prior = " and ".join(sorted(asked))
    suffix = f" with {prior}" if prior else ""
    return {name + suffix: Case(model, p) for name, p in model.probes.named(asked).items()}


@functools.cache
def varied_probes(model: Model, asked: frozenset[str]) -> list[Case]:
    return [Case(model, problem) for problem in model.probes.varied(asked)]
