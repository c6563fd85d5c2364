"""Where an expression is evaluated: one problem, and values for what is free."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayescheck.derivations import faults
from bayescheck.derivations.algebra import Value
from bayescheck.derivations.faults import PastLimit
from bayescheck.derivations.meanings import Meaning, Notation
from bayescheck.derivations.tree import Definition

ENTRIES_PER_OPERATION = 2_000
PROBE_MATRIX = 25  # entries, to allow for before any array of them is made


@dataclass(eq=False)
class World:
    """One problem, solved. While a hyperparameter moves, `held` keep the values of `origin`."""

    notation: Notation
    problem: Any
    values: dict[Meaning, Value] = field(default_factory=dict)
    held: frozenset[Meaning] = frozenset()
    origin: "World | None" = None
    nearby: dict[Any, "World"] = field(default_factory=dict)

    @cached_property
    def state(self) -> Any:
        return self.notation.solve(self.problem)

    @cached_property
    def axes(self) -> dict[str, int]:
        return self.notation.axes(self.problem)


@dataclass
class Budget:
    """Bounds the work on one step, so that no text can hang the run."""

    operations: int = faults.OPERATIONS
    entries: int = faults.PROBE_ENTRIES
    on_probe: bool = True
    spent: int = 0

    def spend(self, entries: int) -> None:
        self.spent += 1 + entries // ENTRIES_PER_OPERATION
        if self.spent > self.operations or entries > self.entries:
            raise PastLimit(f"it is past the limit of {self.operations:,} operations")


@dataclass(frozen=True)
class Index:
    """The values of an index, along one batch axis, out of all those from `low` to `high`."""

    numbers: NDArray[np.intp]
    low: int
    high: int
    is_whole: bool = False  # it runs over the whole of whatever it indexes
    seeking: str = ""  # its name, while its range is being found


@dataclass(eq=False, slots=True)
class Scope:
    world: World
    budget: Budget
    variables: Mapping[str, Value]
    stated: Mapping[Meaning, Definition] = field(default_factory=dict)  # the text's own results
    depth: int = 1  # batch axes
    batch: int = 1  # their combined length
    locals: Mapping[str, Value | Index] = field(default_factory=dict)
    cache: dict[Definition | Meaning, Value] = field(default_factory=dict)
    moved: frozenset[str] = frozenset()  # the variables that differ from those of `root`
    root: "Scope | None" = None
    by_entry: bool = False  # within diag, where α⁻¹ is taken entry by entry

    def deeper(self, length: int) -> "Scope":
        """Return the scope with one more batch axis, which comes first."""
        self.budget.spend(self.batch * length * (PROBE_MATRIX if self.budget.on_probe else 1))
        return replace(self, depth=self.depth + 1, batch=self.batch * length)

    def along(self, values: NDArray[Any]) -> NDArray[Any]:
        """Lay values along the axis that `deeper` adds."""
        return values.reshape(values.shape[:1] + (1,) * self.depth + values.shape[1:])

    def with_locals(self, values: Mapping[str, Value | Index]) -> "Scope":
        return replace(self, locals={**self.locals, **values})

    def with_variables(self, values: Mapping[str, Value]) -> "Scope":
        changed = {k: v for k, v in values.items() if v is not self.variables.get(k)}
        if not changed:
            return self
        return replace(
            self,
            variables={**self.variables, **changed},
            cache={},
            moved=self.moved.union(changed),
            root=self.root or self,
        )

    def in_world(self, world: World) -> "Scope":
        return replace(self, world=world, cache={}, moved=frozenset(), root=None)
