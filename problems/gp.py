"""Gaussian process regression, PRML 6.4.2."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bayescheck.problems.arrays import Array
from bayescheck.problems.kernels import Kernel
from bayescheck.problems.probes import Numbers, Probes
from bayescheck.problems.problem import Nodes, Supervised, as_columns, as_given, describe


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class GaussianProcess(Supervised):
    """y ~ GP(0, k) with k = kernel/α, PRML (6.54), and t ~ N(y, I/β)."""

    kernel: Kernel
    alpha: float
    beta: float

    def covariance(self, left: Array, right: Array) -> Array:
        """Return the prior covariance k between the function's values at two sets of inputs."""
        return self.kernel(as_columns(left), as_columns(right)) / self.alpha

    @property
    def K(self) -> Array:
        """The Gram matrix, without noise, (N, N)."""
        return self.covariance(self.x, self.x)

    @property
    def K_new(self) -> Array:
        """k(x_new, xₙ), (K, N): each row is the book's vector k."""
        return self.covariance(self.x_new, self.x)

    @property
    def k_new(self) -> Array:
        """k(x_new, x_new), without noise, (K,)."""
        return self.kernel.diagonal(as_columns(self.x_new)) / self.alpha

    def inputs(self) -> dict[str, Any]:
        grams = {"K": self.K, "K_new": self.K_new, "k_new": self.k_new}
        return super().inputs() | grams | {"alpha": self.alpha, "beta": self.beta}

    def facts(self) -> dict[str, str]:
        return {
            "rows": f"{len(self.t):,}",
            "covariance": f"{self.kernel}, over α",
            "α": describe(self.alpha),
            "β": describe(self.beta),
        }

    def simulate(self, rng: np.random.Generator) -> tuple[Nodes, Self]:
        inputs = np.concatenate([self.x, self.x_new])
        gram = self.covariance(inputs, inputs)
        y = rng.multivariate_normal(np.zeros(len(gram)), gram, method="eigh", check_valid="ignore")
        t, t_new = np.split(rng.normal(y, self.beta**-0.5), [len(self.t)])
        return {"y": y[: len(t)], "t_new": t_new}, replace(self, t=t)

    def log_likelihood(self, nodes: Nodes) -> Array:
        return np.asarray(-self.beta / 2 * np.sum((self.t - nodes["y"]) ** 2, axis=-1))


def _probe(
    numbers: Numbers,
    asked: frozenset[str],
    rows: int = 6,
    queries: int = 4,
    inputs: int = 1,
    kernel: str = "rbf",
    repeat: bool = False,
    alpha: float | None = None,
    beta: float | None = None,
) -> GaussianProcess:
    x = numbers.values(rows, inputs)
    if repeat:
        x[-1] = x[0]
    return GaussianProcess(
        model="gp",
        x=as_given(x),
        t=numbers.values(rows) * (1 if numbers.by_hand else 2),
        x_new=as_given(numbers.values(queries, inputs)),
        kernel=Kernel("linear") if numbers.by_hand else Kernel(kernel, 0.9, 2),
        alpha=1.0 if numbers.by_hand else alpha or numbers.precision(0.3, 0.7),
        beta=beta or numbers.precision(2.2, 6),
    )


PROBES = Probes(
    make=_probe,
    sampled={
        "rbf probe": {"rows": 7, "queries": 4, "repeat": True},
        "polynomial probe": {"rows": 4, "queries": 5, "inputs": 2, "kernel": "polynomial"},
    },
    sweep=(
        {"rows": 2, "queries": 2},
        {"rows": 5, "queries": 5, "kernel": "linear", "inputs": 3},
        {"rows": 30, "queries": 3, "inputs": 2},
        {"rows": 9, "kernel": "polynomial", "beta": 0.3},
        {"alpha": 20.0, "beta": 50.0},
    ),
    special={
        "with one row": {"rows": 1},
        "with one query point": {"queries": 1},
        "when β = 1": {"beta": 1.0},
        "when α = 1": {"alpha": 1.0},
    },
    ladder=tuple({"rows": n, "queries": k} for n, k in [(1, 1), (2, 1), (2, 2), (3, 2)]),
)
