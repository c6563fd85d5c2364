"""Linear regression with known noise, PRML 3.3: `curve-fit`, `linear` and `rvm`."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from bayescheck.problems import arrays
from bayescheck.problems.arrays import Array
from bayescheck.problems.designs import LADDER, SHAPES, SPECIAL_SHAPES, plain_kind, probe_design
from bayescheck.problems.errors import InputError
from bayescheck.problems.probes import Numbers, Probes, Settings
from bayescheck.problems.problem import Nodes, Weighted, describe


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class LinearGaussian(Weighted):
    """w ~ N(m0, A⁻¹) and t ~ N(Φw, I/β).

    The prior precision A is αI for one `alpha`, diag(α) for an array, and S0⁻¹ if `alpha` is None.
    """

    alpha: float | Array | None
    beta: float
    m0: Array
    prior_cov: Array | None = None

    @property
    def A(self) -> Array:
        """The prior precision, (M, M)."""
        if self.alpha is None:
            return np.linalg.inv(self.S0)
        return np.diag(np.broadcast_to(self.alpha, self.m0.shape))

    @property
    def S0(self) -> Array:
        """The prior covariance, (M, M)."""
        return np.diag(1 / np.diag(self.A)) if self.prior_cov is None else self.prior_cov

    def inputs(self) -> dict[str, Any]:
        given = super().inputs() | {"beta": self.beta, "A": self.A, "m0": self.m0, "S0": self.S0}
        if self.alpha is not None:
            given["alpha"] = self.alpha
        if self.model != "curve-fit":  # In chapter 1, M is the degree.
            given["M"] = len(self.m0)
        return given

    def facts(self) -> dict[str, str]:
        prior = {"prior": "N(m0, S0)"} if self.alpha is None else {"α": describe(self.alpha)}
        return super().facts() | prior | {"β": describe(self.beta)}

    def simulate(self, rng: np.random.Generator) -> tuple[Nodes, Self]:
        w = (
            rng.multivariate_normal(self.m0, self.S0, method="cholesky")
            if self.m0.size
            else self.m0
        )
        noise = self.beta**-0.5
        t, t_new = rng.normal(self.Phi @ w, noise), rng.normal(self.Phi_new @ w, noise)
        return {"w": w, "t_new": t_new}, replace(self, t=t)

    def log_likelihood(self, nodes: Nodes) -> Array:
        return np.asarray(-self.beta / 2 * np.sum((self.t - nodes["w"] @ self.Phi.T) ** 2, axis=-1))


def prior_mean(m0: Any, weights: int) -> Array:
    """Return the user's prior mean with shape (M,); None is zero."""
    if m0 is None:
        return np.zeros(weights)
    mean = arrays.vector("m0", m0)
    if len(mean) != weights and np.ndim(m0):
        raise InputError(f"m0 has {len(mean)} entries. Give one for each of {weights} weights.")
    return np.broadcast_to(mean, weights)


def prior_covariance(S0: Any, weights: int) -> Array:
    """Return the user's prior covariance, checked to be (M, M), symmetric and positive definite."""
    cov = arrays.numbers("S0", S0)
    if cov.shape != (weights, weights):
        raise InputError(f"S0 has shape {cov.shape}. Give a {weights}×{weights} covariance matrix.")
    scale = np.sqrt(np.abs(np.diag(cov)))
    if np.any(np.abs(cov - cov.T) > 1e-8 * np.outer(scale, scale)):
        raise InputError("S0 is not symmetric. Give the prior's covariance matrix.")
    try:
        np.linalg.cholesky(cov)
    except np.linalg.LinAlgError:
        raise InputError("S0 is not positive definite. Give a covariance of full rank.") from None
    return (cov + cov.T) / 2


def prior_precisions(alpha: Any, weights: int, *, infinite: bool = False) -> float | Array:
    """Return the user's α: one positive number, or one for each weight."""
    if np.ndim(alpha) == 0:
        return arrays.positive("alpha", alpha)
    values = arrays.numbers("alpha", alpha, infinite=infinite).ravel()
    if len(values) != weights:
        raise InputError(f"alpha has {len(values)} entries. Give one number, or {weights}.")
    arrays.positive("The smallest alpha", min(values.min(), 1.0))
    return values


def _probe(
    model: str,
    numbers: Numbers,
    asked: frozenset[str],
    rows: int = 6,
    weights: int = 3,
    queries: int = 4,
    alpha: float | None = None,
    beta: float | None = None,
    scale: float = 1.0,
) -> LinearGaussian:
    """`scale` is the unit of t; α and β follow it, so the conditioning stays the same."""
    kind = {"curve-fit": "polynomial", "rvm": "kernel"}.get(model, plain_kind(asked))
    design = probe_design(numbers, kind, rows, weights, queries)
    level = (alpha or numbers.precision(0.3, 0.7)) / scale**2
    prior: dict[str, Any] = {"alpha": level}
    if model == "rvm":
        unequal = 1 if alpha else numbers.precisions(weights, 0.5, 5)
        prior["alpha"] = np.full(weights, 1.0 if numbers.by_hand else level) * unequal
    if "S0" in asked and "alpha" not in asked and not alpha:
        prior = {"alpha": None, "prior_cov": numbers.covariance(weights) * scale**2}
    return LinearGaussian(
        model=model,
        t=scale * numbers.values(rows) * (1 if numbers.by_hand else 2),
        beta=(beta or numbers.precision(2.2, 6)) / scale**2,
        m0=scale * numbers.values(weights) if "m0" in asked else np.zeros(weights),
        **design,
        **prior,
    )


def _probes(model: str) -> Probes:
    special: dict[str, Settings] = {
        **SPECIAL_SHAPES,
        "when β = 1": {"beta": 1.0},
        "when α = 1": {"alpha": 1.0},
        "when α = β": {"alpha": 2.5, "beta": 2.5},
        "when α = β = 1": {"alpha": 1.0, "beta": 1.0},
    }
    if model == "curve-fit":
        special = {"at degree 0, with one weight": special.pop("with one weight"), **special}
    if model == "rvm":
        special["when all αᵢ are equal"] = {"alpha": 0.6}
    return Probes(
        make=partial(_probe, model),
        sampled={
            "tall probe": {"rows": 9, "weights": 4, "queries": 5},
            "wide probe": {"rows": 3, "weights": 5, "queries": 4},
        },
        sweep=(
            *SHAPES,
            {"alpha": 30.0, "beta": 0.2},
            {"alpha": 0.05, "beta": 20.0, "rows": 8},
            {"scale": 12.0},
            {"scale": 0.1},
        ),
        special=special,
        ladder=LADDER,
        optional=frozenset({"m0", "S0", "alpha", "A", "degree"} if model == "linear" else ()),
    )


PROBES = {model: _probes(model) for model in ("curve-fit", "linear", "rvm")}
