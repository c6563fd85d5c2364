"""A Gaussian held as its mean and the triangular root of its precision."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, qr, solve_triangular

from bayescheck.problems.arrays import Array


@dataclass(frozen=True, eq=False)
class Gaussian:
    """N(mean, S) with S⁻¹ = RᵀR. `precision_root` is R, upper triangular: (M,), (M, M)."""

    mean: Array
    precision_root: Array

    @classmethod
    def independent(cls, mean: Array, precision: float | Array) -> "Gaussian":
        """Return N(mean, diag(precision)⁻¹), PRML (3.52) and (7.80)."""
        return cls(mean, np.diag(np.broadcast_to(np.sqrt(precision), mean.shape)))

    @classmethod
    def from_covariance(cls, mean: Array, cov: Array) -> "Gaussian":
        """Return N(mean, cov), PRML (3.48)."""
        # Factorising in reverse order gives cov = UUᵀ with U upper triangular, so R = U⁻¹.
        upper = cholesky(cov[::-1, ::-1], lower=True)[::-1, ::-1]
        return cls(mean, solve_triangular(upper, np.eye(len(mean))))

    @cached_property
    def cov(self) -> Array:
        whitened = self.whiten(np.eye(len(self.mean)))
        return whitened.T @ whitened

    @property
    def precision(self) -> Array:
        return self.precision_root.T @ self.precision_root

    @property
    def log_det_precision(self) -> float:
        return float(2 * np.sum(np.log(np.abs(np.diag(self.precision_root)))))

    def whiten(self, design: Array) -> Array:
        """Return R⁻ᵀφ for each row φ, as columns: (K, M) -> (M, K). Their products are φᵀSφ'."""
        return np.asarray(
            solve_triangular(self.precision_root, design.T, trans="T", check_finite=False)
        )

    def variance_along(self, design: Array) -> Array:
        """Return φᵀSφ for each row φ: (K, M) -> (K,)."""
        # A sum of squares; forming S first loses up to six digits.
        return np.asarray(np.sum(self.whiten(design) ** 2, axis=0))

    def squared_distance(self, w: Array) -> float:
        """Return (w - mean)ᵀ S⁻¹ (w - mean), PRML (2.44)."""
        return float(np.sum((self.precision_root @ (w - self.mean)) ** 2))

    def observe(self, design: Array, targets: Array) -> "Gaussian":
        """Condition on targets ~ N(design·w, I), PRML (2.116): (N, M), (N,)."""
        # The mean solves the least-squares problem [Φ; R]w = [t; Rm]. Its QR gives the new root
        # without forming ΦᵀΦ, which would square the condition number.
        size = len(self.mean)
        prior_rows = np.column_stack([self.precision_root, self.precision_root @ self.mean])
        stacked = np.vstack([np.column_stack([design, targets]), prior_rows])
        factor = qr(stacked, mode="r", overwrite_a=True, check_finite=False)[0]
        root = factor[:size, :size].copy()
        return Gaussian(solve_triangular(root, factor[:size, size], check_finite=False), root)
