"""Many short fits of a model that is compiled once, for calibration."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pymc.model.transform.conditioning import remove_value_transforms

from bayescheck.mcmc import nuts, statistics
from bayescheck.mcmc.density import Density, Frame, Program
from bayescheck.mcmc.own_model import compile_model
from bayescheck.mcmc.whitening import whiten
from bayescheck.problems.arrays import Array
from bayescheck.problems.errors import BayescheckError, InputError

# A fit that diverges or mixes slowly is run again: longer, by this factor, and with more care.
ATTEMPTS = ((1, nuts.Tuning(25, 0.6)), (3, nuts.Tuning(200, 0.95)), (10, nuts.Tuning(500, 0.99)))


class FailedFit(BayescheckError):
    """NUTS could not give enough independent draws for one simulated data set."""


def independent_draws(
    density: Density, start: Array | None, draws: int, kept: int, rng: np.random.Generator
) -> dict[str, Array]:
    """Return `kept` draws of each variable, thinned from a chain whose ESS is at least that."""
    frame, settled = whiten(density, start)
    for attempt, (factor, tuning) in enumerate(ATTEMPTS):
        if start is not None and (not settled or attempt == len(ATTEMPTS) - 1):
            frame = Frame(start, np.eye(density.size))  # The mode may be deep in a funnel.
        length, seed = max(draws, kept) * factor, int(rng.integers(2**32))
        try:
            z, stats = nuts.chain(
                density.seen_from(frame), np.zeros(density.size), length, tuning, seed
            )
        except RuntimeError as error:
            raise FailedFit(f"NUTS could not start: {str(error).splitlines()[0]}") from None
        divergences, ess = int(stats["diverging"].sum()), _slowest_ess(z, stats["lp"])
        if not divergences and ess >= kept:
            return density.variables(frame(z[:: -(length // kept)][:kept]))
    raise FailedFit(f"{divergences} divergences and an ESS of {ess:.0f} in {length:,} draws")


def _slowest_ess(z: Array, heights: Array) -> float:
    """Return the ESS of the series, among z, z² and ln p, that is most like its own last value."""
    series = np.column_stack([z, (z - z.mean(axis=0)) ** 2, heights])
    series = series - series.mean(axis=0)
    power = np.sum(series**2, axis=0)
    if not np.all(power > 0):
        return 0.0
    slowest = series[:, np.argmax(np.sum(series[1:] * series[:-1], axis=0) / power)]
    return float(statistics.ess(slowest[None, None], method="mean")[0])


class Refittable:
    """A user's model whose observations can be swapped without compiling it again."""

    def __init__(self, model: pm.Model) -> None:
        self.free = [rv.name for rv in model.free_RVs]
        self.observed = [rv.name for rv in model.observed_RVs]
        slots = {
            rv: pytensor.shared(
                np.asarray(model.rvs_to_values[rv].eval(), rv.dtype), _slot(rv.name)
            )
            for rv in model.observed_RVs
        }
        # PyMC will not copy a model that has initial values, so they are set aside meanwhile.
        initial = dict(model.rvs_to_initial_values)
        model.rvs_to_initial_values.update(dict.fromkeys(initial))
        try:
            refittable = pm.observe(model, slots)
        finally:
            model.rvs_to_initial_values.update(initial)
        self._base, self._start = compile_model(refittable, starts_like=model)
        self._constrained = Program(remove_value_transforms(refittable))

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Return the shape of everything that a simulation must give."""
        variables = self._base.variables(self._start)
        free = {name: variables[name].shape for name in self.free}
        return free | {name: self._base.data[_slot(name)].shape for name in self.observed}

    def fit(
        self, simulated: Mapping[str, Array], draws: int, kept: int, rng: np.random.Generator
    ) -> dict[str, Array]:
        density = Density(self._base.program, self._data(simulated), self._base.shapes)
        variables = independent_draws(density, self._start, draws, kept, rng)
        return {name: variables[name] for name in self.free}

    def log_likelihood(self, simulated: Mapping[str, Array], batch: Mapping[str, Array]) -> Array:
        program, swapped = self._constrained, self._data(simulated)
        data = [swapped[n] if n in swapped else v.get_value() for n, v in program.shared.items()]
        values = [batch[value.name] for value in program.model.value_vars]
        return program.log_terms(values, data)[1]

    def _data(self, simulated: Mapping[str, Array]) -> dict[str, Any]:
        return {_slot(name): simulated[name] for name in self.observed}


def simulate_from_itself(model: pm.Model, count: int, seed: int) -> Sequence[dict[str, Array]]:
    if model.potentials:
        raise InputError("A model with a pm.Potential cannot simulate from itself. Pass simulate=.")
    try:
        columns = pm.draw(model.basic_RVs, draws=count, random_seed=seed)
    except NotImplementedError as error:
        raise InputError(
            f"The model cannot simulate from its prior ({error}). Pass simulate=."
        ) from None
    names = [rv.name for rv in model.basic_RVs]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _slot(name: str) -> str:
    return f"{name} as observed"
