"""Basis functions φ(x), PRML 3.1. Each maps inputs (N, D) to a design matrix (N, M)."""

import itertools
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayescheck.problems import arrays, limits
from bayescheck.problems.arrays import Array
from bayescheck.problems.errors import InputError, unknown
from bayescheck.problems.kernels import Kernel
from bayescheck.problems.scaling import UNSCALED, Scaling, scaling_for_powers

BASES = ("columns", "constant", "polynomial", "gaussian", "sigmoid", "fourier")
DEFAULT_DEGREE = 3
DEFAULT_SIZE = 9


class Basis(ABC):
    @abstractmethod
    def __call__(self, x: Array) -> Array: ...

    def inputs(self, x: Array, x_new: Array) -> dict[str, Any]:
        """Return what this basis adds to, or changes in, a formula's inputs."""
        return {}


@dataclass(frozen=True)
class Columns(Basis):
    """φ(x) = x."""

    def __call__(self, x: Array) -> Array:
        return x

    def __str__(self) -> str:
        return "the columns as they are"


@dataclass(frozen=True, eq=False)
class Polynomial(Basis):
    """Every product of powers up to a total `degree`, lowest first: 1, x, …, x^degree."""

    degree: int
    scaling: Scaling = UNSCALED

    def __call__(self, x: Array) -> Array:
        scaled = self.scaling(x)
        inputs = x.shape[1]
        with np.errstate(over="ignore", invalid="ignore"):
            if inputs == 1:
                return scaled ** np.arange(self.degree + 1)
            products = [
                scaled[:, factors].prod(axis=1)
                for order in range(self.degree + 1)
                for factors in itertools.combinations_with_replacement(range(inputs), order)
            ]
        return np.column_stack(products)

    def inputs(self, x: Array, x_new: Array) -> dict[str, Any]:
        return {"degree": self.degree, "x": self.scaling(x), "x_new": self.scaling(x_new)}

    def __str__(self) -> str:
        return f"polynomial of degree {self.degree}" if self.degree else "a constant"


@dataclass(frozen=True, eq=False)
class Gaussians(Basis):
    """A constant, then exp(-‖x - μⱼ‖²/2s²), PRML (3.4). `width` is s, one for each input."""

    centres: Array
    width: Array

    def __call__(self, x: Array) -> Array:
        return _with_constant(Kernel("rbf", self.width * math.sqrt(2))(x, self.centres))

    def __str__(self) -> str:
        return f"a constant and {len(self.centres)} Gaussians of width {_listed(self.width)}"


@dataclass(frozen=True, eq=False)
class Sigmoids(Basis):
    """A constant, then σ((x - μⱼ)/s) in each input, PRML (3.5)."""

    centres: Array
    width: Array

    def __call__(self, x: Array) -> Array:
        distances = (x[:, None, :] - self.centres) / self.width
        return _with_constant((1 + np.tanh(distances / 2)).reshape(len(x), self.centres.size) / 2)

    def __str__(self) -> str:
        return f"a constant and {self.centres.size} sigmoids of width {_listed(self.width)}"


@dataclass(frozen=True, eq=False)
class Fourier(Basis):
    """A constant, then sin and cos of 2πkx/period for k = 1, …, `harmonics`, in each input."""

    harmonics: int
    period: Array

    def __call__(self, x: Array) -> Array:
        angles = 2 * np.pi * (x / self.period)[:, :, None] * np.arange(1, self.harmonics + 1)
        waves = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
        return _with_constant(waves.reshape(len(x), 2 * self.harmonics * x.shape[1]))

    def __str__(self) -> str:
        return f"a constant and {self.harmonics} harmonics of period {_listed(self.period)}"


@dataclass(frozen=True, eq=False)
class KernelColumns(Basis):
    """The RVM's basis after pruning, PRML (7.78): a constant if kept, then k(x, xₙ)."""

    kernel: Kernel
    centres: Array
    constant: bool

    def __call__(self, x: Array) -> Array:
        columns = self.kernel(x, self.centres)
        return _with_constant(columns) if self.constant else columns

    def __str__(self) -> str:
        constant = "a constant and " if self.constant else ""
        return f"{constant}{len(self.centres)} relevance vectors, {self.kernel}"


def choose_basis(
    x: Array,
    name: str | None,
    degree: int | None,
    size: int | None,
    width: float | None,
    rescale: bool,
) -> tuple[Basis, tuple[str, ...]]:
    """Return the named basis laid over `x`, and the choices that were made for the user."""
    name = name.lower() if name else ("columns" if degree is None else "polynomial")
    if name not in BASES:
        raise unknown("basis", name, BASES)
    takes = {"columns": (), "constant": (), "polynomial": ("degree",)}.get(name, ("size", "width"))
    for option, value in (("degree", degree), ("size", size), ("width", width)):
        if value is not None and option not in takes:
            raise InputError(f'The basis "{name}" has no {option}. Leave it out, or change basis.')
    rows, inputs = x.shape
    if name == "columns":
        limits.design(rows, inputs)
        return Columns(), ()
    if name == "constant":
        return Polynomial(0), ()
    if name == "polynomial":
        return _polynomial(x, degree, rescale)
    count = DEFAULT_SIZE if size is None else arrays.whole("size", size, 1)
    per_function = {"gaussian": 1, "sigmoid": inputs, "fourier": 2 * inputs}[name]
    limits.design(rows, 1 + count * per_function)
    basis = _laid_over(x, name, count, None if width is None else arrays.positive("width", width))
    return basis, () if width else (f"The basis was fitted to the range of x: {basis}.",)


def design_matrix(basis: Basis, x: Array, x_new: Array) -> Array:
    """Return Φ, having checked that it and the design at the query points can be worked with."""
    if isinstance(basis, Columns):
        return x
    design = basis(x)
    limits.design(len(x_new), design.shape[1])
    for values in (design, basis(x_new)):
        if not np.all(np.abs(values) <= arrays.LARGEST):
            raise InputError(f"The basis ({basis}) overflows. Rescale x, or lower the degree.")
    design.flags.writeable = False
    return design


def _polynomial(x: Array, degree: int | None, rescale: bool) -> tuple[Basis, tuple[str, ...]]:
    order = DEFAULT_DEGREE if degree is None else arrays.whole("degree", degree)
    limits.design(len(x), order + 1)
    limits.design(len(x), math.comb(order + x.shape[1], order))
    scaling = scaling_for_powers(x, order) if rescale else UNSCALED
    chosen = (f"No degree was given, so it is {order}.",) if degree is None else ()
    return Polynomial(order, scaling), chosen + scaling.notes()


def _laid_over(x: Array, name: str, count: int, width: float | None) -> Basis:
    inputs = x.shape[1]
    low, high = (x.min(axis=0), x.max(axis=0)) if len(x) else (np.zeros(inputs), np.ones(inputs))
    span = np.where(high > low, high - low, 1.0)
    if name == "fourier":
        # Twice the range, so that the two ends of the data are not tied together.
        return Fourier(count, np.full(inputs, width) if width else 2 * span)
    if name == "gaussian" and inputs > 1 and len(x):
        centres, step = _far_apart(x, span, count), span / count ** (1 / inputs)
    else:
        centres = np.linspace(low, high, count) if count > 1 else (low + high)[None] / 2
        step = span / max(count - 1, 1)
    kind = Gaussians if name == "gaussian" else Sigmoids
    return kind(centres, np.full(inputs, width) if width else step)


def _far_apart(x: Array, span: Array, count: int) -> Array:
    """Pick rows one by one, each the furthest from those before. Row order does not matter."""
    rows = np.unique(x, axis=0)
    distance = np.sum(((rows - rows.mean(axis=0)) / span) ** 2, axis=1)
    chosen = [int(distance.argmin())]
    distance[:] = np.inf
    while len(chosen) < min(count, len(rows)):
        distance = np.minimum(distance, np.sum(((rows - rows[chosen[-1]]) / span) ** 2, axis=1))
        chosen.append(int(distance.argmax()))
    return rows[chosen]


def _with_constant(columns: Array) -> Array:
    return np.column_stack([np.ones(len(columns)), columns])


def _listed(values: Array) -> str:
    return ", ".join(dict.fromkeys(f"{value:.4g}" for value in values))
