"""From a model and its data to a reference."""

import functools
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
from pytensor.graph import ancestors

from bayescheck.mcmc import nuts, statistics
from bayescheck.mcmc.density import Density, Frame, Program
from bayescheck.mcmc.exact import Reader, inverse_of_lower, read_twice
from bayescheck.mcmc.reference import Exact, Node, Reference, Settings
from bayescheck.mcmc.whitening import lower_triangular, whiten
from bayescheck.problems import progress
from bayescheck.problems.arrays import Array

# Whitening leaves only the step size to tune. Later stages are for when that was not enough.
TUNINGS = (nuts.Tuning(120), nuts.Tuning(500, 0.9), nuts.Tuning(1000, 0.97))

_programs: dict[Callable[..., pm.Model], Program] = {}
_compiling = threading.Lock()


@dataclass(frozen=True, eq=False)
class Encoding:
    """One problem as PyMC sees it. `model(**data)` holds every datum in a `pm.Data`."""

    model: Callable[..., pm.Model]
    data: Mapping[str, Any]
    shapes: Sequence[tuple[int, ...]]  # of the unconstrained free variables, in order
    reader: Reader
    posterior: tuple[str, ...]
    predictive: tuple[str, ...] = ()
    gaussian: bool = True  # if not, quantiles are kept as well as moments

    @functools.cached_property
    def density(self) -> Density:
        """The model is compiled once in a process, whatever the data and their size."""
        with _compiling:
            if self.model not in _programs:
                _programs[self.model] = Program(self.model(**self.data))
            return Density(_programs[self.model], self.data, self.shapes)


def sample(encoding: Encoding, settings: Settings, stage: int, identities: bool) -> Reference:
    """Whiten, run NUTS, and gather what both witnesses need."""
    density = encoding.density
    with progress.task("Finding the posterior's axes"):
        frame, _ = whiten(density)
    z, sample_stats = run_chains(density, [frame], settings, stage, TUNINGS[stage])
    with progress.task("Measuring the draws"):
        exact = read_twice(encoding.reader, density, frame, z, identities)
        variables = density.variables(frame(z))
        kept = {name: variables[name] for name in (*encoding.posterior, *encoding.predictive)}
        nodes = describe_all(density, frame, kept, quantiles=not encoding.gaussian)
    return assemble(density, kept, encoding.predictive, sample_stats, nodes, exact, stage)


def run_chains(
    density: Density, modes: Sequence[Frame], settings: Settings, stage: int, tuning: nuts.Tuning
) -> tuple[Array, dict[str, Any]]:
    """Return z (chain, draw, D) in the first frame. Chains start from each mode in turn."""
    draws = settings.draws_at(stage, density.size)
    # The density enters the seed: whitened Gaussians are all alike, and with one seed every
    # problem would get the same draws and the same luck.
    log_density = density.seen_from(modes[0])
    height = np.float32(log_density(np.zeros(density.size))[0]).view(np.uint32)
    seeds = np.random.SeedSequence([settings.seed, stage, int(height)]).generate_state(
        settings.chains
    )
    starts = [np.linalg.solve(modes[0].root, mode.centre - modes[0].centre) for mode in modes]
    with progress.task("Sampling with NUTS", settings.chains * (draws + tuning.steps)) as advance:
        chains = [
            nuts.chain(log_density, starts[i % len(starts)], draws, tuning, int(seed), advance)
            for i, seed in enumerate(seeds)
        ]
    stats = {name: np.stack([one[name] for _, one in chains]) for name in nuts.STATISTICS}
    return np.stack([z for z, _ in chains]), stats


def describe_all(
    density: Density,
    frame: Frame,
    variables: Mapping[str, Array],
    quantiles: bool,
    lead: int | None = 1,
) -> dict[str, Node]:
    """Return each variable's statistics. The first `lead` vectors, or all, get axes as well."""
    vectors = [name for name, draws in variables.items() if draws.ndim == 3][:lead]
    return {
        name: statistics.describe(
            name, draws, _axes(density, frame, name) if name in vectors else None, quantiles
        )
        for name, draws in variables.items()
        if draws.size
    }


def assemble(
    density: Density,
    variables: dict[str, Array],
    predictive: Sequence[str],
    sample_stats: dict[str, Any],
    nodes: dict[str, Node],
    exact: Exact,
    stage: int,
) -> Reference:
    model = density.program.model
    observed = {}
    for rv in model.observed_RVs:
        value = model.rvs_to_values[rv]
        held = [density.data[v.name] for v in ancestors([value]) if v.name in density.data]
        found = held[0] if len(held) == 1 else getattr(value, "data", None)
        if found is not None:
            observed[rv.name] = np.asarray(found, dtype=float)
    bfmi = statistics.smallest_bfmi(sample_stats["energy"])
    return Reference(variables, list(predictive), observed, sample_stats, nodes, exact, bfmi, stage)


def _axes(density: Density, frame: Frame, name: str) -> tuple[Array, Array]:
    """Whiten a free variable by the frame. Any other is only scaled, as it may be degenerate."""
    if block := density.block(name):
        return frame.centre[block], inverse_of_lower(lower_triangular(frame.root[block]))
    values = density.variables(frame(np.vstack([np.zeros(density.size), np.eye(density.size)])))
    centre = values[name][0]
    scale = np.sqrt(np.sum((values[name][1:] - centre) ** 2, axis=0))
    return centre, np.diag(1 / np.where(scale > 0, scale, 1))
