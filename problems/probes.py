"""Small, well-conditioned problems on which a formula can be judged to 1e-8."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayescheck.problems.arrays import Array
from bayescheck.problems.problem import Problem

type Settings = Mapping[str, Any]


class Numbers:
    """A seeded source of the numbers in a probe: awkward ones, or round ones to work by hand."""

    def __init__(self, seed: int, by_hand: bool = False) -> None:
        self.rng = np.random.default_rng(seed)
        self.by_hand = by_hand

    def values(self, *shape: int, centre: float = 0.4) -> Array:
        """Return numbers of either sign, off centre so that no sum vanishes by symmetry."""
        if self.by_hand:
            return self.rng.choice(np.array([1, 2, 1, 2, 3, 0, -1], np.float64), shape)
        return centre + self.rng.uniform(-1, 1, shape)

    def precision(self, low: float, high: float) -> float:
        return float(self.precisions(1, low, high)[0])

    def precisions(self, count: int, low: float, high: float) -> Array:
        if self.by_hand:
            return self.rng.integers(1, 5, count).astype(float)
        return np.exp(self.rng.uniform(np.log(low), np.log(high), count))

    def covariance(self, size: int) -> Array:
        """Return a positive definite matrix with unequal variances and correlations."""
        factor = np.tril(self.values(size, size), -1) / (1 if self.by_hand else size**0.5)
        factor += np.diag(self.precisions(size, 0.6, 1.6))
        return factor @ factor.T


@dataclass(frozen=True)
class Probes:
    """A family of problems. `make(numbers, asked, **settings)` builds one.

    `asked` holds those of `optional` that a formula takes: a formula that never asks for a
    prior mean is not expected to allow for one.
    """

    make: Callable[..., Problem]
    sampled: Mapping[str, Settings]  # by name; NUTS runs on each
    sweep: Sequence[Settings]  # many more shapes and scales, set against the closed forms
    special: Mapping[str, Settings]  # by a phrase that ends "It is right …"
    ladder: Sequence[Settings]  # for counterexamples, smallest first; degenerate shapes too
    optional: frozenset[str] = frozenset()

    def named(self, asked: frozenset[str]) -> dict[str, Problem]:
        return {
            name: self.make(Numbers(seed), asked, **settings)
            for seed, (name, settings) in enumerate(self.sampled.items())
        }

    def varied(self, asked: frozenset[str]) -> list[Problem]:
        return [
            self.make(Numbers(100 + seed), asked, **settings)
            for seed, settings in enumerate([*self.sweep, *self.sweep])
        ]

    def where(self, phrase: str, asked: frozenset[str]) -> list[Problem]:
        """Return problems that meet one special condition and are otherwise unalike."""
        return [
            self.make(Numbers(200 + seed), asked, **{**usual, **self.special[phrase]})
            for seed, usual in enumerate([*self.sampled.values()] * 2)
        ]

    def by_hand(self, asked: frozenset[str], tries: int = 12) -> Iterator[Problem]:
        for settings in self.ladder:
            for seed in range(tries):
                yield self.make(Numbers(seed, by_hand=True), asked, **settings)
