"""Counts of outcomes, PRML 2.1 and 2.2: `beta-binomial` and `dirichlet`."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bayescheck.problems.arrays import Array
from bayescheck.problems.probes import Numbers, Probes
from bayescheck.problems.problem import Nodes, Problem, describe


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class BetaBinomial(Problem):
    """μ ~ Beta(a, b), and m ones and l zeros in N = m + l trials."""

    m: int
    l: int
    a: float
    b: float

    def inputs(self) -> dict[str, Any]:
        t = np.repeat([1.0, 0.0], [self.m, self.l])
        return {"a": self.a, "b": self.b, "m": self.m, "l": self.l, "N": len(t), "t": t}

    def sizes(self) -> dict[str, int]:
        return {"N": self.m + self.l}

    def facts(self) -> dict[str, str]:
        prior = f"Beta({self.a:.4g}, {self.b:.4g})"
        return {"ones, m": f"{self.m:,}", "zeros, l": f"{self.l:,}", "prior": prior}

    def simulate(self, rng: np.random.Generator) -> tuple[Nodes, Self]:
        mu = rng.beta(self.a, self.b)
        ones = int(rng.binomial(self.m + self.l, mu))
        return {"mu": np.asarray(mu)}, replace(self, m=ones, l=self.m + self.l - ones)

    def log_likelihood(self, nodes: Nodes) -> Array:
        return _weighted_logs([self.m, self.l], np.stack([nodes["mu"], 1 - nodes["mu"]], axis=-1))


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class DirichletMultinomial(Problem):
    """μ ~ Dir(alpha), and counts m (C,) of the classes in N trials."""

    m: Array
    alpha: Array
    classes: tuple[str, ...] = ()

    def inputs(self) -> dict[str, Any]:
        return {"alpha": self.alpha, "m": self.m.astype(int), "N": int(self.m.sum())}

    def sizes(self) -> dict[str, int]:
        return {"N": int(self.m.sum()), "C": len(self.m)}

    def facts(self) -> dict[str, str]:
        return {
            "trials": f"{self.m.sum():,.0f}",
            "classes": str(len(self.m)),
            "α": describe(self.alpha),
        }

    def simulate(self, rng: np.random.Generator) -> tuple[Nodes, Self]:
        mu = draw_dirichlet(self.alpha, rng, 1)[0]
        return {"mu": mu}, replace(self, m=rng.multinomial(int(self.m.sum()), mu).astype(float))

    def log_likelihood(self, nodes: Nodes) -> Array:
        return _weighted_logs(self.m, nodes["mu"])


def draw_dirichlet(alpha: Array, rng: np.random.Generator, size: int) -> Array:
    """Return draws (size, C), through logs: NumPy's own rounds small entries to 0 for a small α."""
    shape = (size, len(alpha))
    logs = np.log(rng.gamma(alpha + 1, size=shape)) - rng.exponential(size=shape) / alpha
    gammas = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray(gammas / gammas.sum(axis=1, keepdims=True))


def _weighted_logs(counts: Any, probabilities: Array) -> Array:
    return np.asarray(np.log(np.maximum(probabilities, np.finfo(float).tiny)) @ counts)


def _coin(
    numbers: Numbers,
    asked: frozenset[str],
    m: int | None = None,
    l: int | None = None,
    a: float | None = None,
    b: float | None = None,
) -> BetaBinomial:
    return BetaBinomial(
        model="beta-binomial",
        m=int(numbers.rng.integers(7, 12)) if m is None else m,
        l=int(numbers.rng.integers(2, 6)) if l is None else l,
        a=a or numbers.precision(1.3, 2.4),
        b=b or numbers.precision(2.8, 4.5),
    )


def _die(
    numbers: Numbers,
    asked: frozenset[str],
    classes: int = 4,
    most: int = 9,
    alpha: float | None = None,
    empty: bool = False,
) -> DirichletMultinomial:
    counts = numbers.rng.integers(1, most + 1, classes).astype(float)
    counts[-1] *= not empty
    prior = np.full(classes, alpha) if alpha else numbers.precisions(classes, 1.3, 4.5)
    return DirichletMultinomial(model="dirichlet", m=counts, alpha=prior)


COIN_PROBES = Probes(
    make=_coin,
    sampled={"mixed probe": {}, "lopsided probe": {"m": 0, "l": 6}},
    sweep=({}, {"m": 40, "l": 55}, {"m": 3, "l": 0}, {"a": 0.4, "b": 0.7}, {"a": 25.0}, {"m": 1}),
    special={
        "when a = b": {"a": 2.5, "b": 2.5},
        "when a = b = 1": {"a": 1.0, "b": 1.0},
        "when m = l": {"m": 4, "l": 4},
        "with one trial": {"m": 1, "l": 0},
    },
    ladder=({"m": 1, "l": 0}, {"m": 1, "l": 1}, {"m": 2, "l": 1}),
)
DIE_PROBES = Probes(
    make=_die,
    sampled={"mixed probe": {}, "empty-class probe": {"classes": 3, "empty": True}},
    sweep=({}, {"classes": 2}, {"classes": 7, "empty": True}, {"most": 25}, {"alpha": 0.4}),
    special={
        "with two classes": {"classes": 2},
        "when all αₖ are equal": {"alpha": 2.5},
        "when all αₖ = 1": {"alpha": 1.0},
    },
    ladder=({"classes": 2, "most": 1}, {"classes": 2, "most": 2}, {"classes": 3, "most": 2}),
)
