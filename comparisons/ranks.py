"""Simulation-based calibration: are the truth's ranks among posterior draws uniform?"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from bayescheck.problems.arrays import Array
from bayescheck.problems.problem import Nodes

DRAWS = 31  # kept from each fit, so there are 32 ranks
FALSE_FAILURE_RATE = 1e-4
LOG_LIKELIHOOD = "log likelihood"

_SCORES: Array = special.ndtri((np.arange(DRAWS + 1) + 0.5) / (DRAWS + 1))
_CUTS = np.array([1, 4, 8, 12, 16, 20, 24, 28, 31])


def rank(truth: Nodes, draws: Nodes, rng: np.random.Generator) -> dict[str, int]:
    """Return how many draws are below the truth, for each entry. Ties are broken at random."""
    ranks: dict[str, int] = {}
    for name, values in draws.items():
        true = np.asarray(truth[name])
        below, tied = np.sum(values < true, axis=0), np.sum(values == true, axis=0)
        counts = np.ravel(below + rng.integers(0, tied + 1)).tolist()
        labels = [
            f"{name}[{', '.join(map(str, i))}]" if i else name for i in np.ndindex(true.shape)
        ]
        ranks |= zip(labels, counts, strict=True)
    return ranks


def uniformity(ranks: Sequence[int]) -> tuple[float, str]:
    """Return a p-value for uniform ranks, and what the strongest sign against them means."""
    observed, count = np.asarray(ranks), len(ranks)
    scores, variance = _SCORES[observed], np.mean(_SCORES**2)
    shift = scores.mean() / np.sqrt(variance / count)
    spread = np.std(_SCORES**2) / variance / np.sqrt(count) / 3
    width = (np.cbrt(np.mean(scores**2) / variance) - 1 + spread**2) / spread  # Wilson-Hilferty
    below, levels = np.sum(observed[:, None] < _CUTS, axis=0), _CUTS / (DRAWS + 1)
    tails = np.minimum(
        special.bdtr(below, count, levels), special.bdtr(count - below, count, 1 - levels)
    )
    signs = {
        f"too {'low' if shift > 0 else 'high'}": 2 * special.ndtr(-abs(shift)),
        f"too {'narrow' if width > 0 else 'wide'}": 2 * special.ndtr(-abs(width)),
        "of the wrong shape": 2 * tails.min() * len(_CUTS),
    }
    strongest = min(signs, key=lambda sign: signs[sign])
    return min(1.0, float(signs[strongest]) * len(signs)), strongest


def smallest_shift(quantities: int, simulations: int) -> float:
    """Return the shift of one parameter, in posterior sd, that is caught 9 times in 10."""
    critical = -special.ndtri(FALSE_FAILURE_RATE / quantities / 6)
    # A rank among so few draws is a slightly blurred view of the truth's place.
    return float(1.05 * (critical + 1.3) / np.sqrt(simulations))
