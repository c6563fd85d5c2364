"""The notations of PRML 1.2.6 (`curve-fit`), 3.3 to 3.5 (`linear`) and 7.2 (`rvm`)."""

from dataclasses import replace
from typing import Any

import numpy as np

from bayescheck.derivations.meanings import FIXED, Meaning, Notation, Variable, result
from bayescheck.derivations.notations import regression as shared
from bayescheck.derivations.notations.linear_symbols import (
    ALPHA,
    ALPHAS,
    BETA,
    COMMON,
    DENSITIES,
    PRECISION,
    PRIOR_COV,
    PRIOR_MEAN,
    likely,
    update,
)
from bayescheck.derivations.notations.linear_values import OPTIMA, Linear
from bayescheck.problems.arrays import Array

CHAPTER_3 = [
    PRECISION,
    update("γ", "the effective number of parameters (3.91)", lambda s: s.gamma, quantity="gamma"),
    Meaning(
        "λ_#", "an eigenvalue of βΦᵀΦ (3.87)", lambda s: s.spectrum[0][:, None, None], role=FIXED
    ),
    Meaning(
        "u_#", "an eigenvector of βΦᵀΦ (3.87)", lambda s: s.spectrum[1].T[..., None], definable=True
    ),
    result(
        "k()",
        "the equivalent kernel (3.62)",
        Linear.kernel,
        needs=("x", "x'"),
        quantity="equivalent_kernel",
    ),
]
ONE_ALPHA = [
    ALPHA,
    likely(
        "σ_w σ_0 σ_p",
        "the prior's standard deviation, 1/√α",
        lambda s: s.alpha**-0.5,
        role=FIXED,
        asks="alpha",
    ),
    likely(
        "λ",
        "the ridge coefficient α/β",
        lambda s: s.alpha / s.problem.beta,
        role=FIXED,
        asks="alpha",
    ),
    likely("C", "the covariance of the targets, I/β + ΦS₀Φᵀ", lambda s: s.marginal_cov),
]


def _best_alpha(s: Linear) -> Array:
    sparsity, quality = s.sparsity_and_quality
    return sparsity**2 / (quality**2 - sparsity)


CHAPTER_7 = [
    ALPHAS,
    Meaning("A", "diag(αᵢ)", lambda s: s.problem.A, role=FIXED, field="alpha"),
    result("C", "the covariance of the targets (7.86)", lambda s: s.marginal_cov),
    result("C_-#", "C without one basis function (7.93)", lambda s: s.marginal_cov_without),
    update(
        "γ", "how well the data determine each weight (7.89)", lambda s: s.gamma, quantity="gamma"
    ),
    update(
        "s_#",
        "the sparsity (7.98)",
        lambda s: s.sparsity_and_quality[0][:, None, None],
        quantity="sparsity",
    ),
    update(
        "q_#",
        "the quality (7.99)",
        lambda s: s.sparsity_and_quality[1][:, None, None],
        quantity="quality",
    ),
    update(
        "S_#",
        "φᵢᵀC⁻¹φᵢ (7.103)",
        lambda s: s.with_own_column(s.sparsity_and_quality[0])[:, None, None],
    ),
    update(
        "Q_#",
        "φᵢᵀC⁻¹t (7.102)",
        lambda s: s.with_own_column(s.sparsity_and_quality[1])[:, None, None],
    ),
    update(
        "α_new",
        "the best αᵢ with the others held (7.101)",
        _best_alpha,
        quantity="best_alpha",
        sent=lambda value: np.where(value > 0, value, np.inf),
    ),
    update("γ", "the sum of the γᵢ", lambda s: s.gamma.sum(), whole=True),
    Meaning(
        "k() K()",
        "the kernel, with no weight pruned (7.78)",
        Linear.basis_kernel,
        needs=("x", "x'"),
        asks="unpruned",
        chosen=True,
    ),
    likely("b", "the bias w₀", lambda s, w: w[..., :1, :], needs=("w",)),
    likely("B", "βI", lambda s: s.problem.beta * np.eye(s.rows)),
    likely("L() 𝓛() L 𝓛", "the log evidence", lambda s: np.log(s.evidence)),
]


class _Features(Linear):
    """Where the basis is not named, people write x for φ(x)."""

    @property
    def inputs(self) -> Array:
        return self.features


def _notation(meanings: list[Meaning], shown: list[Meaning], **options: Any) -> Notation:
    usual: dict[str, Any] = {"solve": Linear, "axes": shared.axes}
    return Notation(
        **(usual | options),
        meanings=[*COMMON, *meanings],
        variables=(
            Variable("w", shared.near(lambda s: s.mean)),
            shared.TARGET,
            *shared.INPUT_VARIABLES,
        ),
        shown=[shared.DESIGN, shared.TARGETS, *shown, BETA, shared.W, shared.X, shared.T],
        densities=DENSITIES,
        other_data=shared.other_targets,
        optima=OPTIMA,
    )


def _on_loan(meanings: list[Meaning]) -> list[Meaning]:
    """Another chapter's symbols, which a text in this one is free to use for something else."""
    return [replace(m, definable=True, guess=True, kind="given", quantity="") for m in meanings]


CURVE_FIT = _notation(
    [
        Meaning(
            "M",
            "the degree, so there are M + 1 weights",
            lambda s: len(s.problem.m0) - 1,
            role=FIXED,
            chosen=True,
        ),
        shared.RAW_INPUTS,
        replace(shared.RAW_INPUTS, spellings="x", whole=True),
        shared.DESIGN_AS_X,
        *ONE_ALPHA,
        *_on_loan(CHAPTER_3),
    ],
    [ALPHA],
    axes=lambda problem: {"N": len(problem.t), "(M+1)": len(problem.m0)},
    weights_from_zero=True,
)
LINEAR = _notation(
    [shared.WEIGHTS, shared.DESIGN_AS_X, PRIOR_MEAN, PRIOR_COV, *ONE_ALPHA, *CHAPTER_3],
    [ALPHA, PRIOR_MEAN, PRIOR_COV],
    solve=_Features,
)
RVM = _notation(
    [shared.WEIGHTS, shared.RAW_INPUTS, shared.DESIGN_AS_X, PRIOR_MEAN, PRIOR_COV, *CHAPTER_7],
    [ALPHAS],
    weight_for_each_row=True,
    special={"unpruned": {"rows": 4, "weights": 5}},
)
