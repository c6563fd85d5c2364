"""The notations of PRML 2.1.1 (`beta-binomial`) and 2.2.1 (`dirichlet`)."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bayescheck.analytic import counts
from bayescheck.derivations import distributions
from bayescheck.derivations.algebra import make_room, matrix
from bayescheck.derivations.meanings import (
    DATA,
    Meaning,
    Notation,
    Variable,
    free,
    given,
    result,
)
from bayescheck.problems.arrays import Array
from bayescheck.problems.probes import Numbers

density = partial(Meaning, kind="density", needs=("μ",))


@dataclass(frozen=True, eq=False)
class Counted:
    """The beta's two classes are held as a Dirichlet's, ones first."""

    problem: Any
    prior: Array
    counts: Array

    @property
    def posterior(self) -> Array:
        return counts.posterior(self.prior, self.counts)

    @property
    def mean(self) -> Array:
        return counts.mean(self.posterior)

    def chances(self, mu: Array) -> Array:
        return mu if mu.shape[-2] > 1 else np.concatenate([mu, 1 - mu], axis=-2)

    def belief(self, parameters: Array, mu: Array) -> Array:
        return distributions.dirichlet(self.chances(mu), matrix(parameters))

    def of_sequence(self, mu: Array) -> Array:
        return np.asarray(np.prod(self.chances(mu) ** matrix(self.counts), axis=-2, keepdims=True))

    def of_counts(self, mu: Array) -> Array:
        return distributions.multinomial(
            matrix(self.counts), self.chances(mu), matrix(self.counts.sum())
        )


def _densities(*parameters: Meaning) -> dict[str, list[Meaning]]:
    """The data may be the outcomes in order or only their counts, and the step tells which."""
    return {
        "μ|": [density("p(μ)", "the prior", lambda s, mu: s.belief(s.prior, mu))],
        "μ|data": [
            density(
                "p(μ|𝓓)", "the posterior", lambda s, mu: s.belief(s.posterior, mu), parts=parameters
            )
        ],
        "data|μ": [
            density("p(𝓓|μ)", "the likelihood of the outcomes in order", Counted.of_sequence),
            density("p(m|μ)", "the likelihood of the counts", Counted.of_counts),
        ],
        "data|": [
            result(
                "p(m)",
                "the evidence of the counts",
                lambda s: np.exp(counts.log_evidence(s.prior, s.counts)),
                quantity="log_evidence",
            ),
            result(
                "p(𝓓)",
                "the evidence of the outcomes in order",
                lambda s: np.exp(counts.log_sequence_evidence(s.prior, s.counts)),
                quantity="log_sequence_evidence",
            ),
        ],
    }


def _given_data(name: str) -> str:
    return " ".join(f"{name}(μ|{data})" for data in ("𝓓", "D", "m", "m,l", "m,l,a,b", "m,α"))


def _draw_chance(state: Counted, numbers: Numbers, count: int) -> Array:
    return np.resize([0.25, 0.5, 0.75] if numbers.by_hand else [0.31, 0.58, 0.83], (count, 1, 1))


def _draw_chances(state: Counted, numbers: Numbers, count: int) -> Array:
    weights = numbers.precisions(count * len(state.prior), 1, 5).reshape(count, -1, 1)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _over_chance(state: Counted) -> tuple[Array, Array]:
    """The trapezoid rule in the log odds, which copes with the powers at both ends."""
    step = 0.125
    nodes = 1 / (1 + np.exp(np.arange(-30, 30, step)))
    return nodes, step * nodes * (1 - nodes)


def _outcomes(state: Counted) -> Array:
    make_room(int(state.counts.sum()))
    return np.repeat([1.0, 0.0], state.counts.astype(int))


TRIALS = given("N n", "the number of trials", lambda s: s.counts.sum())
CHANCE = free("μ θ", "the chance of a one, a free variable", "μ")
COIN = [
    given("a α", "the prior's parameter for ones", lambda s: s.prior[0], field="a"),
    given("b β", "the prior's parameter for zeros", lambda s: s.prior[1], field="b"),
    Meaning("m", "the number of ones", lambda s: s.counts[0], role=DATA),
    Meaning("l", "the number of zeros", lambda s: s.counts[1], role=DATA),
]
ONES = result(
    "a_N a_n a_' α_N α_'",
    "the posterior's parameter for ones",
    lambda s: s.posterior[0],
    quantity="posterior_a",
)
ZEROS = result(
    "b_N b_n b_' β_N β_'",
    "the posterior's parameter for zeros",
    lambda s: s.posterior[1],
    quantity="posterior_b",
)

BETA_BINOMIAL = Notation(
    solve=lambda p: Counted(p, np.array([p.a, p.b]), np.array([p.m, p.l], dtype=float)),
    meanings=[
        CHANCE,
        *COIN,
        TRIALS,
        free("x", "the next outcome, a free variable", "t*"),
        Meaning("x *x", "the outcomes, ones first", _outcomes, role=DATA),
        ONES,
        ZEROS,
        result(
            "μ_ml μ_mle",
            "the chance of greatest likelihood (2.8)",
            lambda s: s.counts[0] / s.counts.sum(),
            role="μ",
        ),
        result(
            "μ_map",
            "the posterior's mode",
            lambda s: (s.posterior[0] - 1) / (s.posterior.sum() - 2),
            role="μ",
        ),
        result(
            f"{_given_data('𝔼')} {_given_data('E')}",
            "the posterior mean",
            lambda s: s.mean[0],
            quantity="posterior_mean",
        ),
        result(
            _given_data("var"),
            "the posterior variance",
            lambda s: counts.covariance(s.posterior)[0, 0],
            quantity="posterior_var",
        ),
    ],
    variables=(
        Variable("μ", _draw_chance, _over_chance),
        Variable("t*", lambda s, _, count: np.resize([1.0, 0.0], (count, 1, 1))),
    ),
    shown=[*COIN, CHANCE],
    axes=lambda problem: {"N": problem.m + problem.l},
    densities=_densities(ONES, ZEROS)
    | {
        "t*|μ": [
            density(
                "p(x|μ)",
                "the chance of an outcome",
                lambda s, x, mu: np.abs(1 - x - mu),
                needs=("t*", "μ"),
            )
        ],
        "t*=1|μ": [density("p(x=1|μ)", "the chance of a one", lambda s, mu: mu)],
        "t*=0|μ": [density("p(x=0|μ)", "the chance of a zero", lambda s, mu: 1 - mu)],
        "t*=1|data": [
            result(
                "p(x=1|𝓓)",
                "the chance that the next outcome is a one (2.19)",
                lambda s: s.mean[0],
                quantity="predictive_prob",
            )
        ],
        "t*=0|data": [result("p(x=0|𝓓)", "the chance that it is a zero", lambda s: s.mean[1])],
    },
    functions={"B": "B"},
)

CHANCES = free("μ θ", "the chance of each class, a free variable", "μ")
DIE = [
    given("α", "the prior's parameters", lambda s: s.prior),
    Meaning("m", "the count of each class", lambda s: s.counts, role=DATA),
]
PARAMETERS = result(
    "α_N α_'", "the posterior's parameters", lambda s: s.posterior, quantity="posterior_alpha"
)
_MEANS = f"{_given_data('𝔼')} {_given_data('E')}"

DIRICHLET = Notation(
    solve=lambda p: Counted(p, p.alpha, p.m),
    meanings=[
        CHANCES,
        *DIE,
        TRIALS,
        given("K C", "the number of classes", lambda s: len(s.prior)),
        given("α_0", "the sum of the prior's parameters (2.39)", lambda s: s.prior.sum()),
        free("x", "the next outcome, a free variable", "t*"),
        PARAMETERS,
        given("𝔼(μ) E(μ)", "the prior mean", lambda s: counts.mean(s.prior)),
        given("cov(μ)", "the prior covariance", lambda s: counts.covariance(s.prior)),
        result(
            "μ_ml μ_mle",
            "the chances of greatest likelihood (2.33)",
            lambda s: s.counts / s.counts.sum(),
            role="μ",
        ),
        result(
            f"{_MEANS} 𝔼(μ) E(μ)", "the posterior mean", lambda s: s.mean, quantity="posterior_mean"
        ),
        result(
            f"{_given_data('cov')} cov(μ)",
            "the posterior covariance",
            lambda s: counts.covariance(s.posterior),
            quantity="posterior_cov",
        ),
    ],
    variables=(
        Variable("μ", _draw_chances),
        Variable(
            "t*", lambda s, _, count: np.resize(np.eye(len(s.prior)), (count, len(s.prior), 1))
        ),
    ),
    shown=[*DIE, CHANCES],
    axes=lambda problem: {"N": int(problem.m.sum()), "K": len(problem.m)},
    densities=_densities(PARAMETERS)
    | {
        "t*|μ": [
            density(
                "p(x|μ)", "the chance of an outcome", lambda s, x, mu: x.mT @ mu, needs=("t*", "μ")
            )
        ],
        "t*=#|data": [
            result(
                "p(x=k|𝓓)",
                "the chance of each class on the next trial",
                lambda s: s.mean,
                quantity="predictive_prob",
            )
        ],
    },
    functions={"B": "B"},
)
