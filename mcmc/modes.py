"""Looking for more than one mode. Chains that all start at one would look healthy."""

import numpy as np
from scipy.optimize import minimize

from bayescheck.mcmc.density import Density, Frame
from bayescheck.mcmc.whitening import whiten
from bayescheck.problems.arrays import Array

JITTERS = (1.0, 3.0, 10.0, 100.0)  # in the model's own units, and in standard deviations
STARTS = 4  # for each jitter and unit, and as many again from the opposite side
NEGLIGIBLE = 1e-7  # a mode's mass, over the heaviest one's


def find_modes(density: Density, start: Array) -> list[Frame]:
    """Return the frame of each mode that matters, heaviest first; none if the search runs away."""
    first, settled = whiten(density, start)
    modes = [first] if settled else []
    frame = first if settled else Frame(start, np.eye(density.size))
    rng = np.random.default_rng(0)
    for jitter in JITTERS:
        for shift in jitter * rng.normal(size=(STARTS, density.size)):
            for theta in (start + shift, start - shift, frame(3 * shift), frame(-3 * shift)):
                top = _climb(density, frame, theta)
                if top is not None and len(modes) < 8 and _is_new(top, modes):
                    found, settled = whiten(density, top)
                    modes += [found] if settled and _is_new(found.centre, modes) else []
    origin = np.zeros(density.size)
    masses = [density.seen_from(mode)(origin)[0] + mode.log_volume for mode in modes]
    order = np.argsort(masses)[::-1]
    return [modes[i] for i in order if masses[i] > max(masses) + np.log(NEGLIGIBLE)]


def _climb(density: Density, frame: Frame, theta: Array) -> Array | None:
    log_density = density.seen_from(Frame(theta, frame.root))

    def loss(z: Array) -> tuple[float, Array]:
        height, slope = log_density(np.array(z))
        return (-float(height), -slope) if np.isfinite(height + slope.sum()) else (1e300, 0 * z)

    with np.errstate(all="ignore"):
        found = minimize(
            loss, np.zeros(density.size), jac=True, method="L-BFGS-B", options={"maxfun": 300}
        )
    # Only a point that is level can be a top; the others stalled on the way.
    level = found.fun < 1e300 and np.abs(found.jac).max() < 0.1
    return theta + frame.root @ found.x if level else None


def _is_new(theta: Array, modes: list[Frame]) -> bool:
    return all(np.linalg.norm(np.linalg.solve(m.root, theta - m.centre)) > 1 for m in modes)
