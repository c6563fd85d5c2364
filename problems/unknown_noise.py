"""Linear regression with unknown noise, PRML exercises 3.12 and 3.13."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bayescheck.problems.arrays import Array
from bayescheck.problems.designs import LADDER, SHAPES, SPECIAL_SHAPES, plain_kind, probe_design
from bayescheck.problems.probes import Numbers, Probes
from bayescheck.problems.problem import Nodes, Weighted, describe


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class UnknownNoise(Weighted):
    """β ~ Gam(a0, b0), w ~ N(m0, S0/β) and t ~ N(Φw, I/β), PRML (3.112)."""

    m0: Array
    S0: Array
    a0: float
    b0: float

    def inputs(self) -> dict[str, Any]:
        prior = {"m0": self.m0, "S0": self.S0, "a0": self.a0, "b0": self.b0}
        return super().inputs() | prior | {"M": len(self.m0)}

    def facts(self) -> dict[str, str]:
        prior = {"diagonal of S0": np.diag(self.S0), "a0": self.a0, "b0": self.b0}
        return super().facts() | {name: describe(np.asarray(v)) for name, v in prior.items()}

    def simulate(self, rng: np.random.Generator) -> tuple[Nodes, Self]:
        beta = rng.gamma(self.a0, 1 / self.b0)
        w = rng.multivariate_normal(self.m0, self.S0 / beta, method="cholesky")
        t, t_new = (rng.normal(design @ w, beta**-0.5) for design in (self.Phi, self.Phi_new))
        return {"w": w, "beta": np.asarray(beta), "t_new": t_new}, replace(self, t=t)

    def log_likelihood(self, nodes: Nodes) -> Array:
        squares = np.sum((self.t - nodes["w"] @ self.Phi.T) ** 2, axis=-1)
        return np.asarray(len(self.t) * np.log(nodes["beta"]) - nodes["beta"] * squares) / 2


def _probe(
    numbers: Numbers,
    asked: frozenset[str],
    rows: int = 6,
    weights: int = 3,
    queries: int = 4,
    centred: bool = False,
    unit_prior: bool = False,
) -> UnknownNoise:
    return UnknownNoise(
        model="unknown-noise",
        t=numbers.values(rows) * (1 if numbers.by_hand else 2),
        m0=np.zeros(weights) if centred else numbers.values(weights),
        S0=np.eye(weights) if unit_prior else numbers.covariance(weights),
        a0=numbers.precision(5, 8),
        b0=numbers.precision(1.5, 3),
        **probe_design(numbers, plain_kind(asked), rows, weights, queries),
    )


PROBES = Probes(
    make=_probe,
    sampled={
        "tall probe": {"rows": 11, "weights": 3, "queries": 2},
        "wide probe": {"rows": 3, "weights": 4, "queries": 2},
    },
    sweep=SHAPES,
    special={
        **SPECIAL_SHAPES,
        "when m0 = 0": {"centred": True},
        "when S0 = I": {"unit_prior": True},
    },
    ladder=LADDER,
    optional=frozenset({"degree"}),
)
