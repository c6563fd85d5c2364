"""The named distributions of PRML's appendix B. Each takes its variable, then its parameters."""

from collections.abc import Callable

import numpy as np

from bayescheck.derivations.algebra import Identity, Shapes, Value, array, inverse, number
from bayescheck.derivations.functions import log_determinant, log_gamma
from bayescheck.problems.arrays import Array


def normal(variable: Value, mean: Value, covariance: Value) -> Array:
    """N(x|μ, Σ), (B.37)."""
    gap = _gap(variable, mean)
    size = gap.shape[-2]
    if isinstance(covariance, Identity):
        distance, volume = gap.mT @ gap / covariance.scale, size * np.log(covariance.scale)
    else:
        spread = _square_beside(gap, covariance, "covariance")
        distance, volume = gap.mT @ inverse(spread) @ gap, log_determinant(spread)
    return np.asarray(np.exp(-(distance + volume + size * np.log(2 * np.pi)) / 2))


def student(variable: Value, mean: Value, precision: Value, freedom: Value) -> Array:
    """St(x|μ, Λ, ν), (B.68). Λ is a precision."""
    gap = _gap(variable, mean)
    size, dof = gap.shape[-2], number(freedom, "ν")
    spread = _square_beside(gap, precision, "precision")
    height = log_gamma((dof + size) / 2) - log_gamma(dof / 2) - size * np.log(np.pi * dof) / 2
    tail = (dof + size) / 2 * np.log1p(gap.mT @ spread @ gap / dof)
    return np.asarray(np.exp(height + log_determinant(spread) / 2 - tail))


def gamma(variable: Value, shape: Value, rate: Value) -> Array:
    """Gam(τ|a, b), (B.26)."""
    x, a, b = _numbers("Gam", variable, shape, rate)
    return np.asarray(np.exp(a * np.log(b) + (a - 1) * np.log(x) - b * x - log_gamma(a)))


def beta(variable: Value, first: Value, second: Value) -> Array:
    """Beta(μ|a, b), (B.6)."""
    x, a, b = _numbers("Beta", variable, first, second)
    height = np.exp(log_gamma(a + b) - log_gamma(a) - log_gamma(b))
    return np.asarray(height * x ** (a - 1) * (1 - x) ** (b - 1))


def bernoulli(variable: Value, chance: Value) -> Array:
    """Bern(x|μ), (B.1)."""
    x, mu = _numbers("Bern", variable, chance)
    return np.asarray(mu**x * (1 - mu) ** (1 - x))


def binomial(variable: Value, trials: Value, chance: Value) -> Array:
    """Bin(m|N, μ), (B.10)."""
    m, n, mu = _numbers("Bin", variable, trials, chance)
    orders = np.exp(log_gamma(n + 1) - log_gamma(m + 1) - log_gamma(n - m + 1))
    return np.asarray(orders * mu**m * (1 - mu) ** (n - m))


def dirichlet(variable: Value, parameters: Value) -> Array:
    """Dir(μ|α), (B.16)."""
    _gap(variable, parameters)
    mu, alpha = array(variable), array(parameters)
    kernel = _total((alpha - 1) * np.log(mu) - log_gamma(alpha))
    return np.asarray(np.exp(log_gamma(_total(alpha)) + kernel))


def multinomial(variable: Value, chances: Value, trials: Value) -> Array:
    """Mult(m|μ, N), (B.59)."""
    _gap(variable, chances)
    m, mu = array(variable), array(chances)
    kernel = _total(m * np.log(mu) - log_gamma(m + 1))
    return np.asarray(np.exp(log_gamma(number(trials, "N") + 1) + kernel))


def _total(column: Array) -> Array:
    return np.asarray(column.sum(axis=-2, keepdims=True))


def _numbers(name: str, *values: Value) -> list[Array]:
    return [number(value, f"an argument of {name}") for value in values]


def _gap(variable: Value, mean: Value) -> Array:
    x = array(variable)
    centre = array(mean, x)
    if x.shape[-2:] != centre.shape[-2:] or x.shape[-1] != 1:
        raise Shapes("a distribution over {} has {} as its first parameter", x, centre)
    return x - centre


def _square_beside(gap: Array, value: Value, name: str) -> Array:
    size = gap.shape[-2]
    spread = array(value, np.eye(size))
    if spread.shape[-2:] != (size, size):
        raise Shapes(f"a distribution over {{}} has {{}} as its {name}", gap, spread)
    return spread


# Each with its number of parameters.
DISTRIBUTIONS: dict[str, tuple[Callable[..., Array], int]] = {
    "𝓝": (normal, 2),
    "St": (student, 3),
    "Gam": (gamma, 2),
    "Beta": (beta, 2),
    "Bern": (bernoulli, 1),
    "Bin": (binomial, 2),
    "Dir": (dirichlet, 1),
    "Mult": (multinomial, 2),
}
