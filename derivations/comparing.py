"""Sets the two sides of a step against each other on one problem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bayescheck.derivations.algebra import (
    Identity,
    Point,
    Shapes,
    Value,
    Zero,
    array,
    matrix,
    size_of,
)
from bayescheck.derivations.evaluation import evaluate
from bayescheck.derivations.faults import Undefined, Unreadable
from bayescheck.derivations.indexing import with_free_indices
from bayescheck.derivations.meanings import Meaning, Notation
from bayescheck.derivations.scopes import Budget, Scope, World
from bayescheck.derivations.tree import Constant, Definition, Expr, Number, Uses
from bayescheck.problems.arrays import Array
from bayescheck.problems.probes import Numbers

TOLERANCE = 1e-8
CALCULUS_TOLERANCE = 1e-6  # differences and fitted quadratics keep about nine digits
NOTHING = 1e-7  # what counts as equal to a written 0
DRAWS = 3  # of each free variable

type UpTo = Literal["", "term", "factor"]
type Stated = Mapping[Meaning, Definition]


@dataclass(frozen=True)
class Link:
    """One reading of a step."""

    left: Expr
    right: Expr
    uses: Uses
    indices: tuple[str, ...] = ()  # those that nothing sums
    up_to: UpTo = ""
    also_in: tuple[str, ...] = ()  # more variables that the constant may not depend on
    states: bool = False  # the left is a result, so it has its right value whatever was said before
    is_density: bool = False  # then a constant factor is positive

    @property
    def has_zero_side(self) -> bool:
        return Number(0) in (self.left, self.right)


@dataclass(eq=False)
class Trial:
    """A problem, with points at which one free variable at a time differs from the first point."""

    notation: Notation
    problem: Any
    asked: frozenset[str] = frozenset()
    by_hand: bool = False
    fixed: Mapping[str, Array] = field(default_factory=dict)
    twin: "Trial | None" = None  # whose free variables it shares
    caches: dict[bool, dict[Any, Value]] = field(default_factory=dict)
    stated: Stated = field(default_factory=dict)  # what the cache under True was made with

    @cached_property
    def world(self) -> World:
        return World(self.notation, self.problem)

    @property
    def points(self) -> int:
        return 1 + (DRAWS - 1) * len(self.notation.variables)

    def moving(self, name: str) -> list[int]:
        """Return the points between which only this variable changes."""
        first = 1 + (DRAWS - 1) * [v.name for v in self.notation.variables].index(name)
        return [0, *range(first, first + DRAWS - 1)]

    @cached_property
    def variables(self) -> dict[str, Value]:
        if self.twin:
            return self.twin.variables
        numbers, found = Numbers(7, self.by_hand), dict[str, Value]()
        for variable in self.notation.variables:
            drawn = variable.draw(self.world.state, numbers, DRAWS)
            pattern = np.zeros(self.points, np.intp)
            pattern[self.moving(variable.name)] = np.arange(DRAWS)
            is_input = isinstance(drawn, Point)
            found[variable.name] = (
                Point(drawn.rows[pattern], drawn.table) if is_input else drawn[pattern]
            )
        return found | {name: matrix(value) for name, value in self.fixed.items()}

    @cached_property
    def with_other_data(self) -> "Trial | None":
        change = self.notation.other_data
        problem = change and change(self.problem, Numbers(11, self.by_hand))
        return (
            Trial(self.notation, problem, self.asked, self.by_hand, twin=self) if problem else None
        )

    def scope(self, stated: Stated) -> Scope:
        if stated and stated is not self.stated:
            self.stated, self.caches[True] = stated, {}
        cache = self.caches.setdefault(bool(stated), {})
        return Scope(self.world, Budget(), self.variables, stated, batch=self.points, cache=cache)

    def values(self, link: Link, stated: Stated) -> tuple[Array, Array]:
        """Return both sides, of one shape: (..., points, rows, columns)."""
        scopes = [self.scope({} if link.states else stated), self.scope(stated)]
        if link.indices:
            scopes = [
                with_free_indices(link.indices, (link.left, link.right), s, evaluate)
                for s in scopes
            ]
        first, second = evaluate(link.left, scopes[0]), evaluate(link.right, scopes[1])
        if isinstance(first, Identity | Zero) and isinstance(second, Identity | Zero):
            first, second = (array(value, np.eye(2)) for value in (first, second))
        left, right = array(first, second), array(second, first)
        if left.shape[-2:] != right.shape[-2:]:
            raise Shapes("the left side is {} and the right is {}", left, right)
        shape = np.broadcast_shapes(left.shape, right.shape, (self.points, 1, 1))
        return np.broadcast_to(left, shape), np.broadcast_to(right, shape)


@dataclass(frozen=True)
class Comparison:
    """`left` and `right` are (..., cases, rows, columns). A case is a point of a trial."""

    left: Array
    right: Array
    cases: Sequence[tuple[Trial, int]]
    differs: NDArray[np.bool_]  # (..., cases)
    constant_in: str = ""

    @property
    def holds(self) -> bool:
        return not self.differs.any()

    @property
    def is_affine(self) -> bool:
        """Is one side a positive multiple of the other, plus a constant?"""
        left, right = ((side - side[..., :1, :, :]).ravel() for side in (self.left, self.right))
        cosine = left @ right / np.sqrt((left @ left) * (right @ right))
        return len(self.cases) > 2 and bool(cosine > 1 - 1e-12)

    @property
    def vanishes(self) -> bool:
        return bool(max(np.abs(self.left).max(), np.abs(self.right).max()) < NOTHING)


def compare(link: Link, trial: Trial, stated: Stated) -> Comparison:
    left, right = trial.values(link, stated)
    cases = [(trial, point) for point in range(trial.points)]
    name = ""
    if link.up_to:
        name, left, right, cases = _varied(link, trial, stated, left, right)
    if np.isinf(left).any() or np.isinf(right).any():
        raise Undefined("a value is too large for double precision")
    usable = ~(np.isnan(left) | np.isnan(right)).any(axis=(-2, -1))
    if link.up_to:
        usable &= usable[..., :1]
    if not usable.any():
        if np.isnan(left).any() and np.isnan(right).any():
            raise Undefined("neither side has a real value")
        return Comparison(left, right, cases, ~usable, name)
    exact = not (link.uses.differentiates or link.uses.integrates)
    tolerance = TOLERANCE if exact else CALCULUS_TOLERANCE
    return Comparison(left, right, cases, _differs(link, left, right, tolerance) & usable, name)


def _differs(link: Link, left: Array, right: Array, tolerance: float) -> NDArray[np.bool_]:
    allowed = tolerance * np.maximum(size_of(left), size_of(right))
    gap = left - right
    if link.up_to == "term":
        gap, allowed = gap - gap[..., :1, :, :], allowed + allowed[..., :1, :, :]
    elif link.up_to == "factor":
        scales = [size_of(side[..., :1, :, :]) for side in (left, right)]
        left, right = (
            side / np.where(s > 0, s, 1) for side, s in zip((left, right), scales, strict=True)
        )
        sign = np.sign(np.sum((left * right)[..., :1, :, :], axis=(-2, -1), keepdims=True))
        gap = left - (1 if link.is_density else sign) * right
        allowed = tolerance * np.maximum(size_of(left), size_of(right))
    elif link.has_zero_side:
        allowed = allowed + NOTHING
    elif not left.any() and not right.any() and link.is_density:
        raise Undefined("a value is too small for double precision")
    return np.asarray((np.abs(gap) > allowed).any(axis=(-2, -1)))


def _varied(
    link: Link, trial: Trial, stated: Stated, left: Array, right: Array
) -> tuple[str, Array, Array, list[tuple[Trial, int]]]:
    """Keep the cases across which the constant must stay the same: those of w, or else of t."""
    names = [variable.name for variable in trial.notation.variables if not variable.every]
    is_bare = isinstance(link.left, Constant) or isinstance(link.right, Constant)
    for name in names:
        points = trial.moving(name)
        if is_bare or _changes(left[..., points, :, :]) or _changes(right[..., points, :, :]):
            together = [name, *(other for other in link.also_in if other != name)]
            points = sorted({point for other in together for point in trial.moving(other)})
            cases = [(trial, point) for point in points]
            return " and ".join(together), left[..., points, :, :], right[..., points, :, :], cases
    if other := trial.with_other_data:
        both = zip((left, right), other.values(link, stated), strict=True)
        left, right = (np.concatenate([a[..., :1, :, :], b[..., :1, :, :]], -3) for a, b in both)
        if _changes(left) or _changes(right):
            return "the data", left, right, [(trial, 0), (other, 0)]
    raise Unreadable(f"neither side depends on {names[0]} or the data, so any constant would do")


def _changes(values: Array) -> bool:
    return bool(
        np.any(np.abs(values - values[..., :1, :, :]) > CALCULUS_TOLERANCE * size_of(values))
    )
