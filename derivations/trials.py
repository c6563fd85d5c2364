"""The problems that steps are tried on, each made once."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from bayescheck.derivations.comparing import Trial
from bayescheck.derivations.faults import Fault
from bayescheck.derivations.meanings import Notation, Optimum
from bayescheck.problems.probes import Numbers, Probes

SMALL_TRIES = 3  # at each size


class Trials:
    """`asked` names the optional inputs, such as a prior mean, that the problems must have."""

    def __init__(self, notation: Notation, probes: Probes) -> None:
        self.notation, self.probes = notation, probes
        self.optional = probes.optional.union(notation.special)
        self.usual = cache(self._usual)
        self.small = cache(self._small)
        self.at = cache(self._at)

    def _usual(self, asked: frozenset[str]) -> list[Trial]:
        problems = list(self.probes.named(asked).values())
        for name in asked & self.notation.special.keys():
            problems = [
                self.probes.make(Numbers(seed), asked, **self.notation.special[name])
                for seed in (0, 1)
            ]
        return [Trial(self.notation, problem, asked) for problem in problems]

    def _small(self, asked: frozenset[str]) -> list[Trial]:
        problems = self.probes.by_hand(asked, SMALL_TRIES)
        trials = [Trial(self.notation, problem, asked, by_hand=True) for problem in problems]
        # With a design of zeros, an example shows little of what went wrong.
        first = self.notation.shown[0]
        return [trial for trial in trials if np.any(first.value(trial.world.state))]

    def _at(self, optimum: Optimum, asked: frozenset[str]) -> list[Trial]:
        return list(self._optimal(optimum, asked))

    def _optimal(self, optimum: Optimum, asked: frozenset[str]) -> Iterator[Trial]:
        # Many rows, as with few the likelihood has no single maximum, nor has the evidence.
        settings = next(iter(self.probes.sampled.values()))
        settings = {**settings, "rows": 23} if "rows" in settings else settings
        for seed in range(2):
            try:
                found = optimum.find(
                    self.notation.solve(self.probes.make(Numbers(seed), asked, **settings))
                )
            except Fault:
                continue
            if found:
                yield Trial(self.notation, found[0], asked, fixed=found[1])
