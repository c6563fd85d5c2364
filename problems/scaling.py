"""Rescaling inputs whose powers no single prior precision could suit, such as years."""

from dataclasses import dataclass

import numpy as np

from bayescheck.problems.arrays import Array


@dataclass(frozen=True, eq=False)
class Scaling:
    """x ↦ (x - shift)/scale, in each input."""

    shift: Array | float = 0.0
    scale: Array | float = 1.0

    def __call__(self, x: Array) -> Array:
        return x if self is UNSCALED else (x - self.shift) / self.scale

    def notes(self, where: str = "the formulas") -> tuple[str, ...]:
        if self is UNSCALED:
            return ()
        maps = ", ".join(
            f"(x {'+' if shift < 0 else '-'} {abs(shift):.10g})/{scale:.10g}"
            for shift, scale in np.broadcast(self.shift, self.scale)
        )
        return (f"Inputs were rescaled to [-1, 1]: in {where}, x stands for {maps}.",)


UNSCALED = Scaling()


def scaling_for_powers(x: Array, degree: int) -> Scaling:
    """Map each input to [-1, 1] if its powers up to `degree` are far from 1 or nearly parallel.

    Inputs in very different units are mapped too.
    """
    if not len(x) or degree == 0:
        return UNSCALED
    low, high = x.min(axis=0), x.max(axis=0)
    centre, half = (low + high) / 2, (high - low) / 2
    varies = half > 0
    decades = degree * np.abs(np.log10(np.maximum(-low, high)[varies]))
    centred = np.all(np.abs(centre[varies]) <= 10 * half[varies])
    alike = np.all(half.max() <= 20 * half[varies])
    if np.all(decades <= 3) and centred and alike:
        return UNSCALED
    return Scaling(centre, np.where(varies, half, 1.0))
