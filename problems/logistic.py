"""Two-class logistic regression, PRML 4.5 and 7.2.3: `logistic` and `rvm-classifier`."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from bayescheck.problems.arrays import Array
from bayescheck.problems.designs import LADDER, SHAPES, SPECIAL_SHAPES, plain_kind, probe_design
from bayescheck.problems.probes import Numbers, Probes
from bayescheck.problems.problem import Nodes, Weighted, describe


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Logistic(Weighted):
    """w ~ N(0, A⁻¹) with A = diag(α), and each t is 1 with probability σ(wᵀφ), else 0."""

    alpha: float | Array
    classes: tuple[str, str] = ("0", "1")

    @property
    def A(self) -> Array:
        """The prior precision, (M, M)."""
        return np.diag(np.broadcast_to(self.alpha, self.Phi.shape[1]))

    def inputs(self) -> dict[str, Any]:
        A = self.A
        prior = {"alpha": self.alpha, "A": A, "m0": np.zeros(len(A)), "S0": np.diag(1 / np.diag(A))}
        return super().inputs() | prior | {"M": len(A)}

    def facts(self) -> dict[str, str]:
        return super().facts() | {"α": describe(self.alpha), "t = 1 for": self.classes[1]}

    def simulate(self, rng: np.random.Generator) -> tuple[Nodes, Self]:
        w = rng.normal(0, np.diag(self.A) ** -0.5)
        t = rng.logistic(size=len(self.t)) < self.Phi @ w
        return {"w": w}, replace(self, t=t.astype(float))

    def log_likelihood(self, nodes: Nodes) -> Array:
        return np.asarray(-np.logaddexp(0, (1 - 2 * self.t) * (nodes["w"] @ self.Phi.T)).sum(-1))


def _probe(
    model: str,
    numbers: Numbers,
    asked: frozenset[str],
    rows: int = 8,
    weights: int = 3,
    queries: int = 4,
    alpha: float | None = None,
) -> Logistic:
    sparse = model == "rvm-classifier"
    design = probe_design(
        numbers, "kernel" if sparse else plain_kind(asked), rows, weights, queries
    )
    level = alpha or numbers.precision(0.3, 0.7)
    unequal = np.ones(weights) if alpha else numbers.precisions(weights, 0.5, 4)
    # Two ones to each zero: with even classes the mode sits near 0, where many slips vanish.
    t = numbers.rng.permutation(np.arange(rows) % 3 != 1).astype(float)
    return Logistic(model=model, t=t, alpha=level * unequal if sparse else level, **design)


PROBES = {
    model: Probes(
        make=partial(_probe, model),
        sampled={
            "tall probe": {"rows": 14, "weights": 4, "queries": 5},
            "wide probe": {"rows": 3, "weights": 5, "queries": 4},
        },
        sweep=(*SHAPES, {"alpha": 6.0}),
        special={**SPECIAL_SHAPES, "when α = 1": {"alpha": 1.0}},
        ladder=LADDER,
        optional=frozenset({"degree"} if model == "logistic" else ()),
    )
    for model in ("logistic", "rvm-classifier")
}
