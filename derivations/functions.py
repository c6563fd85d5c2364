"""The functions that can be written by name or by brackets: ln, det, tr, diag, |·|, Γ."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bayescheck.derivations.algebra import (
    Identity,
    Shapes,
    Value,
    array,
    dot,
    is_number,
    number,
    square,
    transpose,
)
from bayescheck.derivations.faults import Misfit
from bayescheck.problems.arrays import Array


def determinant(value: Value) -> Array:
    return np.asarray(np.linalg.det(square(value, "the determinant")))[..., None, None]


def log_determinant(value: Array) -> Array:
    sign, logarithm = np.linalg.slogdet(value)
    return np.where(sign < 0, np.nan, logarithm)[..., None, None]


def norm(value: Value) -> Array:
    if min((values := array(value)).shape[-2:]) > 1:
        raise Shapes("it takes the length of {}, which is not a vector", values)
    return np.asarray(np.sqrt(np.sum(values**2, axis=(-2, -1), keepdims=True)))


def bars(value: Value) -> Array:
    """|·| is a determinant, a length or an absolute value."""
    return norm(value) if 1 in array(value).shape[-2:] else determinant(value)


def trace(value: Value) -> Array:
    return np.asarray(np.trace(square(value, "the trace"), axis1=-2, axis2=-1))[..., None, None]


def diag(value: Value) -> Value:
    values = array(value)
    if is_number(values):
        return Identity(values)
    if 1 in values.shape[-2:]:
        return np.asarray(values * np.eye(max(values.shape[-2:])))
    return np.diagonal(square(values, "the diagonal"), axis1=-2, axis2=-1)[..., None]


def beside(*values: Value) -> Array:
    """Return blocks side by side."""
    blocks = [array(value) for value in values]
    for block in blocks:
        if block.shape[-2] != blocks[0].shape[-2]:
            raise Shapes("it sets {} beside {}", blocks[0], block)
    batch = np.broadcast_shapes(*(block.shape[:-2] for block in blocks))
    return np.concatenate([np.broadcast_to(b, batch + b.shape[-2:]) for b in blocks], axis=-1)


def _by_entry(name: str, function: Callable[[Array], Any]) -> Callable[[Value], Array]:
    def applied(value: Value) -> Array:
        if isinstance(value, Identity):
            raise Misfit(f"it takes {name} of a multiple of I")
        if min((values := array(value)).shape[-2:]) > 1:
            raise Shapes(f"it takes {name} of {{}}", values)
        return np.asarray(function(values))

    return applied


def log_gamma(values: Array) -> Array:
    from scipy.special import gammaln  # a twentieth of a second, which few derivations need

    return np.asarray(gammaln(np.where(values > 0, values, np.nan)))


def sigmoid(values: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -values)))


def _binomial(total: Value, chosen: Value) -> Array:
    n, k = number(total, "the top of a binomial"), number(chosen, "the bottom of a binomial")
    return np.asarray(np.exp(log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1)))


def _beta_function(*values: Value) -> Array:
    parameters = beside(*(transpose(value) for value in values))
    total = parameters.sum(axis=-1, keepdims=True)
    return np.asarray(np.exp(log_gamma(parameters).sum(axis=-1, keepdims=True) - log_gamma(total)))


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "transpose": transpose,
    "dot": dot,
    "bars": bars,
    "norm": norm,
    "det": determinant,
    "tr": trace,
    "diag": diag,
    "beside": beside,
    "binom": _binomial,
    "B": _beta_function,
    **{
        name: _by_entry(name, function)
        for name, function in dict[str, Callable[[Array], Any]](
            ln=np.log,
            exp=np.exp,
            sin=np.sin,
            cos=np.cos,
            tanh=np.tanh,
            sigmoid=sigmoid,
            Γ=lambda values: np.exp(log_gamma(values)),
            lnΓ=log_gamma,
        ).items()
    },
}
