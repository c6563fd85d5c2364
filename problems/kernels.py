"""Kernels k(x, x'), for the RVM and the Gaussian process."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bayescheck.problems import arrays
from bayescheck.problems.arrays import Array
from bayescheck.problems.errors import InputError, unknown
from bayescheck.problems.scaling import UNSCALED, Scaling, scaling_for_powers

KERNELS = ("rbf", "linear", "polynomial", "linear-spline")
DEFAULT_DEGREE = 3


@dataclass(frozen=True, eq=False)
class Kernel:
    """One of KERNELS. `width` is R, a number or one for each input.

    rbf            exp(-‖x - x'‖²/R²)
    linear         xᵀx'/R²
    polynomial     (1 + xᵀx'/R²)^degree
    linear-spline  Π (1 + uv + uv·m - (u + v)m²/2 + m³/3), with m = min(u, v), u = x/R, v = x'/R

    The spline is a covariance only where m ≥ 0. `definite` holds m there, which leaves the
    functions straight to the left of zero.
    """

    name: str
    width: Array | float = 1.0
    degree: int = DEFAULT_DEGREE
    scaling: Scaling = UNSCALED
    definite: bool = False

    def __call__(self, left: Array, right: Array) -> Array:
        """Return k between every two rows: (N, D), (K, D) -> (N, K)."""
        u, v = self.scaling(left), self.scaling(right)
        if self.name == "rbf":
            # Differences first: expanding the square would lose digits on inputs such as years.
            exponent = np.zeros((len(u), len(v)))
            gaps = np.empty_like(exponent)
            for a, b, scale in zip(u.T, v.T, np.ones(u.shape[1]) / self.width, strict=True):
                np.subtract(a[:, None], b, out=gaps)
                gaps *= scale
                exponent -= np.square(gaps, out=gaps)
            return np.exp(exponent, out=exponent)
        u, v = u / self.width, v / self.width
        if self.name == "linear":
            return u @ v.T
        if self.name == "polynomial":
            return (1 + u @ v.T) ** self.degree
        product = np.ones((len(u), len(v)))
        for a, b in zip(u.T, v.T, strict=True):
            product *= _spline(a[:, None], b, self.definite)
        return product

    def diagonal(self, x: Array) -> Array:
        """Return k(x, x) for each row: (N, D) -> (N,)."""
        if self.name == "rbf":
            return np.ones(len(x))
        u = self.scaling(x) / self.width
        if self.name == "linear-spline":
            return np.asarray(_spline(u, u, self.definite).prod(axis=1))
        squares: Array = np.sum(u**2, axis=1)
        return squares if self.name == "linear" else (1 + squares) ** self.degree

    def __str__(self) -> str:
        degree = f" of degree {self.degree}" if self.name == "polynomial" else ""
        widths = ", ".join(f"{width:.4g}" for width in np.ravel(self.width))
        shown = self.name == "rbf" or widths != "1"
        return f"{self.name} kernel{degree}" + (f" with width {widths}" if shown else "")


def choose_kernel(
    x: Array, name: str | None, width: float | None, degree: int | None, rescale: bool
) -> tuple[Kernel, tuple[str, ...]]:
    """Return the named kernel suited to `x`, and the choices that were made for the user."""
    name = name.lower().replace("_", "-") if name else "rbf"
    if name not in KERNELS:
        raise unknown("kernel", name, KERNELS)
    if degree is not None and name != "polynomial":
        raise InputError(f'The kernel "{name}" has no degree. Leave it out, or change kernel.')
    order = DEFAULT_DEGREE if degree is None else arrays.whole("degree", degree, 1)
    if width is not None:
        kernel = Kernel(name, arrays.positive("width", width), order)
    elif name == "rbf":
        kernel = Kernel(name, _width_from_spread(x))
        return kernel, (f"No width was given, so it follows the spread of x: {kernel}.",)
    else:
        power = {"linear": 1, "polynomial": order, "linear-spline": 1}[name]
        scaling = scaling_for_powers(x, power) if rescale else UNSCALED
        kernel = Kernel(name, 1.0, order, scaling)
    refuse_overflow(kernel, x)
    return kernel, kernel.scaling.notes("the kernel")


def refuse_overflow(kernel: Kernel, x: Array) -> None:
    """Refuse inputs at which the kernel is too large to work with."""
    if kernel.name == "rbf":
        return
    with np.errstate(over="ignore", invalid="ignore"):
        if not np.all(np.abs(kernel.diagonal(x)) <= arrays.LARGEST):
            raise InputError(f"The {kernel} overflows. Rescale x, or lower the degree.")


def as_covariance(kernel: Kernel, x: Array) -> tuple[Kernel, tuple[str, ...]]:
    """Return the kernel in a form that is positive semidefinite everywhere, and what changed."""
    if kernel.name != "linear-spline":
        return kernel, ()
    low = x.min(axis=0)
    if np.all(low >= kernel.scaling.shift):
        return replace(kernel, definite=True), ()
    scaling = Scaling(np.minimum(low, kernel.scaling.shift), kernel.scaling.scale)
    note = "The linear spline is no covariance below zero, so negative inputs were shifted to 0."
    return replace(kernel, scaling=scaling, definite=True), (note,)


def rounded(widths: Array) -> Array:
    """Return three figures of each, so that the width in the report is the width that was used."""
    return np.array([float(f"{width:.3g}") for width in widths])


def _width_from_spread(x: Array) -> Array:
    """Half a standard deviation for one input, and wider with more, as points grow apart."""
    inputs = x.shape[1]
    varies = np.ptp(x, axis=0) > 0 if len(x) else np.zeros(inputs, bool)
    deviations = np.where(varies, x.std(axis=0) if len(x) else 1.0, 1.0)
    return rounded(deviations * min(inputs / 2, 2 * math.sqrt(inputs)))


def _spline(u: Array, v: Array, definite: bool) -> Array:
    least = np.maximum(np.minimum(u, v), 0 if definite else -np.inf)
    return np.asarray(1 + u * v * (1 + least) - (u + v) * least**2 / 2 + least**3 / 3)
