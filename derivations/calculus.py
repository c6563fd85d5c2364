"""Derivatives by differences, and integrals and extrema of what is Gaussian or quadratic."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from bayescheck.derivations.algebra import Shapes, Value, array, is_number, number
from bayescheck.derivations.faults import Undefined, Unreadable
from bayescheck.derivations.scopes import Scope, World
from bayescheck.derivations.tree import Derivative, Expr, Extremum, Integral
from bayescheck.problems.arrays import Array

type Evaluate = Callable[[Expr, Scope], Value]

# Central differences of the sixth order. They are exact for a quadratic.
OFFSETS = np.array([1.0, 2, 3, -1, -2, -3])
WEIGHTS = np.array([45.0, -9, 1]) / 60
STEP = 3e-3
NOISE = 1e-10  # a slope that is this small beside the function is none
REACH = 0.25  # of the points that a quadratic is fitted through


def along_first_axis(values: Array, scope: Scope, count: int) -> Array:
    """Return values with every batch axis of the scope, the first at its full length."""
    shape = (1,) * (scope.depth + 2 - values.ndim) + values.shape
    return np.broadcast_to(values.reshape(shape), (count, *shape[1:]))


def derivative(node: Derivative, scope: Scope, evaluate: Evaluate) -> Value:
    """A gradient is a column, and a vector's derivative has one column for each variable."""
    moved = _moving_hyperparameter if node.target.field else _moving_variable
    slopes, rates = (_slopes(values) for values in moved(node, scope, evaluate))
    if is_number(rates):  # such as ln α, or the one of the αᵢ that an index picks
        is_moved = rates != 0
        if np.any(is_moved.sum(axis=0) != 1):
            raise Unreadable("it is not clear which variable the derivative is taken in")
        return np.asarray(np.sum(np.where(is_moved, slopes / rates, 0), axis=0))
    if min(slopes.shape[-2:]) > 1:
        raise Unreadable("the derivative of a matrix in a vector is not a matrix")
    if min(rates.shape[-2:]) > 1 or max(rates.shape[-2:]) != len(rates):
        raise Unreadable("derivatives are taken in a free variable or a hyperparameter only")
    slopes = slopes / rates.sum(axis=(-2, -1), keepdims=True)
    jacobian = np.moveaxis(slopes.reshape(*slopes.shape[:-2], -1), 0, -1)
    return jacobian.mT if is_number(slopes) and rates.shape[-1] == 1 else jacobian


def _slopes(values: Array) -> Array:
    """Differentiate values at OFFSETS, (components · 6, ...) -> (components, ...)."""
    by_offset = values.reshape(-1, len(OFFSETS), *values.shape[1:])
    slopes = np.tensordot(WEIGHTS, by_offset[:, :3] - by_offset[:, 3:], (0, 1)) / STEP
    return np.where(np.abs(slopes) < NOISE * np.abs(by_offset[:, 0]), 0, slopes)


def _moving_variable(node: Derivative, scope: Scope, evaluate: Evaluate) -> list[Array]:
    name = node.target.needs[0]
    here = _variable(name, scope)
    steps = np.kron(np.eye(here.shape[-2]), STEP * OFFSETS[:, None])[..., None]
    scale = np.abs(here) if is_number(here) and np.all(here) else 1
    points = here + scale * scope.along(steps)
    return [_at(part, name, points, scope, evaluate) for part in (node.body, node.by)]


def _moving_hyperparameter(node: Derivative, scope: Scope, evaluate: Evaluate) -> list[Array]:
    world, name = scope.world, node.target.field
    here = getattr(world.problem, name)
    if here is None:
        raise Undefined(f"this prior has no {name}")
    results = [meaning for meaning in world.notation.meanings if meaning.kind == "result"]
    held = {"none": [], "means": [m for m in results if m.role], "all": results}[node.held]
    values: tuple[list[Array], list[Array]] = ([], [])
    for component, offset in itertools.product(range(np.size(here)), OFFSETS):
        key = (name, component, offset, node.held)
        if key not in world.nearby:
            moved = here * (1 + STEP * offset * np.eye(np.size(here))[component])
            problem = replace(world.problem, **{name: moved if np.ndim(here) else moved.item()})
            world.nearby[key] = World(world.notation, problem, {}, frozenset(held), world)
        inner = scope.in_world(world.nearby[key])
        for found, part in zip(values, (node.body, node.by), strict=True):
            found.append(array(evaluate(part, inner)))
    deeper = scope.deeper(1)
    return [np.concatenate([along_first_axis(v, deeper, 1) for v in found]) for found in values]


def _variable(name: str, scope: Scope) -> Array:
    if name not in scope.variables:
        raise Undefined(f"it depends on the free variable {name}")
    return array(scope.variables[name])


def _at(body: Expr, name: str, points: Array, scope: Scope, evaluate: Evaluate) -> Array:
    inner = scope.deeper(len(points)).with_variables({name: points})
    return along_first_axis(array(evaluate(body, inner)), inner, len(points))


@dataclass(frozen=True)
class _Quadratic:
    """height + slopeᵀd - ½ dᵀ curvature d, at a distance d from `centre`."""

    centre: Array
    height: Array
    slope: Array
    curvature: Array

    @property
    def has_peak(self) -> NDArray[np.bool_]:
        spectrum = np.linalg.eigvalsh(self.curvature)
        return np.asarray(spectrum[..., :1] > 1e-9 * np.abs(spectrum[..., -1:]))[..., None]

    @property
    def covariance(self) -> Array:
        return np.linalg.inv(np.where(self.has_peak, self.curvature, np.eye(len(self.centre))))

    @property
    def peak(self) -> Array:
        return self.centre + self.covariance @ self.slope


def _stencil(name: str, scope: Scope) -> tuple[Array, Array]:
    """Return a centre, and the steps from it that fix a quadratic, with three to test it by."""
    usual = _variable(name, scope.root or scope)
    size = usual.shape[-2]
    eye = np.eye(size)
    pairs = [eye[i] + eye[j] for i, j in itertools.combinations(range(size), 2)]
    tests = 3 * np.sin(np.arange(1, 3 * size + 1) ** 2).reshape(3, size)
    steps = REACH * np.vstack([np.zeros(size), eye, -eye, *pairs, tests])[..., None]
    return usual.reshape(-1, size, 1)[0], steps


def _fit(values: Array, centre: Array, steps: Array) -> _Quadratic | None:
    size = len(centre)
    if not np.all(np.isfinite(values)):
        return None
    heights = np.moveaxis(values[..., 0, 0], 0, -1)
    middle, up, down = (
        heights[..., :1],
        heights[..., 1 : size + 1],
        heights[..., size + 1 : 2 * size + 1],
    )
    curvature = (2 * middle - up - down)[..., None] * np.eye(size)
    rows, columns = np.triu_indices(size, 1)
    mixed = up[..., rows] + up[..., columns] - middle - heights[..., 2 * size + 1 : -3]
    curvature[..., rows, columns] = curvature[..., columns, rows] = mixed
    fitted = _Quadratic(
        centre, middle[..., None], (up - down)[..., None] / (2 * REACH), curvature / REACH**2
    )
    for step, seen in zip(steps[-3:], values[-3:], strict=True):
        expected = fitted.height + step.T @ fitted.slope - step.T @ fitted.curvature @ step / 2
        if np.any(np.abs(expected - seen) > 1e-8 * (1 + np.abs(seen))):
            return None
    return fitted


def integral(node: Integral, scope: Scope, evaluate: Evaluate) -> Value:
    """An integral that diverges is NaN, which equals nothing."""
    name = node.variable
    variable = next(v for v in scope.world.notation.variables if v.name == name)
    if variable.rule:
        nodes, weights = variable.rule(scope.world.state)
        values = _at(node.body, name, scope.along(nodes[:, None, None]), scope, evaluate)
        return np.tensordot(weights, values, 1)
    centre, steps = _stencil(name, scope)
    values = _at(node.kernel or node.body, name, scope.along(centre + steps), scope, evaluate)
    if not is_number(values):
        raise Shapes("the Gaussian under an integral is {}", values)
    fitted = _fit(np.log(np.abs(values)), centre, steps)
    if fitted is None or np.any(values * np.sign(values[0]) < 0):
        raise Unreadable(f"the integrand is not a Gaussian in {name}")
    covariance = fitted.covariance
    volume = np.linalg.slogdet(2 * np.pi * covariance)[1][..., None, None]
    total = np.exp(fitted.height + (fitted.slope.mT @ covariance @ fitted.slope + volume) / 2)
    total = np.where(fitted.has_peak, np.sign(values[0]) * total, np.nan)
    if node.kernel is None:
        return total
    coarse, fine = (_mean_of_rest(node, fitted, order, scope, evaluate) for order in (3, 4))
    if not np.allclose(coarse, fine, rtol=1e-8, atol=1e-10):
        raise Unreadable(f"the integrand is not a Gaussian in {name} times a low polynomial")
    return np.asarray(total * fine)


def _mean_of_rest(
    node: Integral, fitted: _Quadratic, order: int, scope: Scope, evaluate: Evaluate
) -> Array:
    """Average the factors that are not Gaussian over those that are, by Gauss-Hermite."""
    size = len(fitted.centre)
    scope.budget.spend(scope.batch * order**size)
    nodes, weights = np.polynomial.hermite_e.hermegauss(order)
    grid = np.array(list(itertools.product(range(order), repeat=size)))
    points = fitted.peak + np.linalg.cholesky(fitted.covariance) @ scope.along(
        nodes[grid][..., None]
    )
    whole, kernel = (
        _at(part, node.variable, points, scope, evaluate)
        for part in (node.body, node.kernel or node.body)
    )
    return np.tensordot((weights / weights.sum())[grid].prod(axis=1), whole / kernel, 1)


def extremum(node: Extremum, scope: Scope, evaluate: Evaluate) -> Value:
    centre, steps = _stencil(node.variable, scope)
    values = _at(node.body, node.variable, scope.along(centre + steps), scope, evaluate)
    number(values, "what is maximised")
    # The logarithm comes first, as a tiny density would pass for a flat quadratic.
    fitted = _fit(node.sign * np.log(values), centre, steps) or _fit(
        node.sign * values, centre, steps
    )
    if fitted is None:
        raise Unreadable("extrema are found only of quadratics and Gaussians")
    spectrum = np.abs(np.linalg.eigvalsh(fitted.curvature))
    if np.any(spectrum.min(axis=-1) <= 1e-9 * spectrum.max(axis=-1)):
        raise Undefined("the extremum is not at one point")
    return np.where(fitted.has_peak, fitted.peak, np.nan)
