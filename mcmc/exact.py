"""Reading a posterior off the model's log density and gradient, with no Monte Carlo error."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, lstsq, solve_triangular

from bayescheck.mcmc.density import Density, Frame
from bayescheck.mcmc.reference import Exact
from bayescheck.problems.arrays import Array


@dataclass(frozen=True, eq=False)
class Survey:
    """Points z (P, D) at which to question the model, with P more than twice D."""

    density: Density
    frame: Frame
    points: Array
    identities: bool  # whether the quantities that rest on derivative identities are wanted

    def heights_and_slopes(self, points: Array) -> tuple[Array, Array]:
        log_density = self.density.seen_from(self.frame)
        heights, slopes = zip(*map(log_density, np.ascontiguousarray(points)), strict=True)
        return np.array(heights), np.array(slopes)


# The quantities that a survey gives, and its residual.
type Reader = Callable[[Survey], tuple[dict[str, Array], float]]


@dataclass(frozen=True, eq=False)
class GaussianFit:
    """θ ~ N(frame.centre, root·rootᵀ), and the log of the density's integral."""

    density: Density
    frame: Frame
    log_integral: float
    residual: float

    def moments(self, name: str) -> tuple[Array, Array]:
        """Return the mean and a root F of the covariance FFᵀ of a variable that is linear in θ."""
        if block := self.density.block(name):
            return self.frame.centre[block], self.frame.root[block]
        size = self.frame.root.shape[1]
        points = self.frame(np.vstack([np.zeros(size), np.eye(size)]))
        values = self.density.variables(points)[name].reshape(size + 1, -1)
        return values[0], (values[1:] - values[0]).T

    def marginals(self, name: str) -> tuple[Array, Array]:
        """Return the means and variances of a variable that is linear in θ."""
        mean, root = self.moments(name)
        return mean, np.sum(root**2, axis=1)

    def weights(self) -> dict[str, Array]:
        """Return the moments of `w`, which must be the model's first variable."""
        mean, root = self.moments("w")
        inverse = inverse_of_lower(root[:, : len(mean)])
        return {
            "posterior_mean": mean,
            "posterior_cov": root @ root.T,
            "posterior_precision": inverse.T @ inverse,
        }


def fit_gaussian(survey: Survey, held: Array | None = None) -> GaussianFit:
    """Regress the points on the gradients at them: for a Gaussian, z = mean - cov·∇ln p exactly.

    `held` fixes the first coordinates of z; the fit is then conditional on them.
    """
    fixed = np.zeros(0) if held is None else held
    skip = len(fixed)
    points = survey.points.copy()
    points[:, :skip] = fixed
    heights, slopes = survey.heights_and_slopes(points)
    z, regressors = points[:, skip:], np.column_stack([np.ones(len(points)), slopes[:, skip:]])
    coefficients = lstsq(regressors, z, lapack_driver="gelsy")[0]
    mean, cov = coefficients[0], -(coefficients[1:] + coefficients[1:].T) / 2
    root = cholesky(cov, lower=True)
    frame = Frame(survey.frame(np.concatenate([fixed, mean])), survey.frame.root[:, skip:] @ root)
    # ln p(θ, t) - ln q(θ) is the same at every point if q is the posterior.
    squares = np.sum(((z - mean) @ inverse_of_lower(root).T) ** 2, axis=1)
    log_volume = np.sum(np.log(np.diag(frame.root[skip:]))) + len(mean) / 2 * np.log(2 * np.pi)
    integrals = heights + squares / 2 + log_volume
    residual = max(np.sqrt(np.mean((z - regressors @ coefficients) ** 2)), integrals.std())
    return GaussianFit(survey.density, frame, float(integrals.mean()), float(residual))


def read_twice(
    reader: Reader, density: Density, frame: Frame, draws: Array, identities: bool
) -> Exact:
    """Run `reader` on two separate sets of points. Their difference is its round-off."""
    rng = np.random.default_rng(0)
    count = density.size + 8
    answers = []
    for half in np.array_split(draws.reshape(-1, density.size), 2):
        # Fresh points join the draws, so that a short or stuck chain cannot blind this witness.
        points = np.vstack([rng.permutation(half)[:count], rng.normal(size=(count, density.size))])
        try:
            with np.errstate(all="ignore"):
                answers.append(reader(Survey(density, frame, points, identities)))
        except (np.linalg.LinAlgError, ValueError):  # Not of the family, or not even finite.
            return Exact({}, {}, np.inf)
    (first, residual), (second, other_residual) = answers
    values = {name: np.asarray(value, dtype=float) for name, value in first.items()}
    with np.errstate(invalid="ignore"):
        noise = {
            name: np.where(value == second[name], 0.0, np.abs(value - second[name]))
            for name, value in values.items()
        }
    return Exact(
        values, noise, float(np.nan_to_num(np.max([residual, other_residual]), nan=np.inf))
    )


def inverse_of_lower(root: Array) -> Array:
    return np.asarray(solve_triangular(root, np.eye(len(root)), lower=True))
