"""One simulation of each kind of calibration, and running many on an executor."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np

from bayescheck.comparisons import ranks, round_off
from bayescheck.comparisons.calibration import Failure, Outcome
from bayescheck.comparisons.case import Case
from bayescheck.comparisons.claims import Answers, Formulas
from bayescheck.comparisons.distance import shape_fault
from bayescheck.comparisons.model import Model
from bayescheck.mcmc import references
from bayescheck.problems import progress
from bayescheck.problems.errors import BayescheckError
from bayescheck.problems.problem import Nodes, Problem

BATCH = 25  # simulations sent to a worker at a time


class _NoDistribution(BayescheckError):
    """A user's formula gave nothing that could be drawn from."""


type Simulation = Callable[[np.random.Generator, Any], dict[str, int]]


@dataclass(frozen=True, eq=False)
class ByNuts:
    """Data from the problem's NumPy generator, and draws from its PyMC model."""

    generative: str
    problem: Problem
    draws: int

    def __call__(self, rng: np.random.Generator, _: None) -> dict[str, int]:
        truth, problem = self.problem.simulate(rng)
        encoding = references.load(self.generative).encode(problem)
        refits = references.load("bayescheck.mcmc.refits")
        draws = refits.independent_draws(encoding.density, None, self.draws, ranks.DRAWS, rng)
        return _rank(truth, {name: draws[name] for name in truth}, problem.log_likelihood, rng)


@dataclass(frozen=True, eq=False)
class ByFormulas:
    """Data from the problem's NumPy generator, and draws from what the user's formulas claim."""

    model: Model
    problem: Problem
    formulas: Formulas

    def __call__(self, rng: np.random.Generator, _: None) -> dict[str, int]:
        truth, problem = self.problem.simulate(rng)
        closed, answers = (
            self.model.part("draws"),
            Answers(Case(self.model, problem), self.formulas),
        )
        for name in closed.built_from:
            case, answer = answers.case, answers[name]
            if not np.isfinite(case[name]).all() or round_off.is_hard(case):
                raise BayescheckError("the prior gave data that are too extreme to work with")
            if fault := answer.fault or shape_fault(case, name, answer):
                raise _NoDistribution(f"{answer.location}: {name} {fault}".lstrip(": "))
        draws = closed.sample({n: answers[n].value for n in closed.built_from}, rng, ranks.DRAWS)
        complete = truth.keys() <= draws.keys()
        return _rank(truth, draws, problem.log_likelihood if complete else None, rng)


@dataclass(frozen=True, eq=False)
class ByOwnModel:
    """Data that were simulated beforehand, and draws from the user's PyMC model."""

    model: Any
    draws: int

    @functools.cached_property
    def refittable(self) -> Any:
        return references.load("bayescheck.mcmc.refits").Refittable(self.model)

    def __call__(self, rng: np.random.Generator, simulated: Nodes) -> dict[str, int]:
        draws = self.refittable.fit(simulated, self.draws, ranks.DRAWS, rng)
        likelihood = functools.partial(self.refittable.log_likelihood, simulated)
        return _rank(simulated, draws, likelihood if self.refittable.observed else None, rng)


def run_all(
    simulation: Simulation, inputs: Sequence[Any], seed: int, executor: Executor | None
) -> list[Outcome]:
    """Run one simulation for each input, here if there is no executor.

    Each has its own random stream, so where and in what order they run changes nothing.
    """
    batches = [list(batch) for batch in itertools.batched(enumerate(inputs), BATCH)]
    outcomes: list[Outcome] = []
    with progress.task("Fitting simulated data", len(inputs)) as advance:
        for done in _results(simulation, batches, seed, executor):
            outcomes += done
            advance(len(done))
    return outcomes


def all_cores() -> Executor | None:
    """Return worker processes that, unlike the standard library's, need no `__main__` guard."""
    import loky

    if loky.cpu_count() == 1:
        return None
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    executor: Executor = loky.get_reusable_executor(env=threads, timeout=60)
    return executor


def _results(
    simulation: Simulation, batches: list[list[Any]], seed: int, executor: Executor | None
) -> Iterator[list[Outcome]]:
    if executor is None:
        yield from (_run_batch(simulation, seed, batch) for batch in batches)
        return
    packed = cloudpickle.dumps(simulation)  # Any executor can carry bytes, but few a lambda.
    futures = [executor.submit(_run_packed, packed, seed, batch) for batch in batches]
    try:
        yield from (future.result() for future in futures)
    finally:
        for future in futures:
            future.cancel()


def _run_packed(packed: bytes, seed: int, batch: list[Any]) -> list[Outcome]:
    return _run_batch(_unpack(packed), seed, batch)


@functools.lru_cache(maxsize=1)
def _unpack(packed: bytes) -> Simulation:
    """A worker keeps the simulation, and with it the compiled model, from batch to batch."""
    simulation: Simulation = cloudpickle.loads(packed)
    return simulation


def _run_batch(simulation: Simulation, seed: int, batch: list[Any]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for index, given in batch:
        try:
            with np.errstate(all="ignore"):
                outcomes.append(simulation(np.random.default_rng([seed, index]), given))
        except (BayescheckError, ArithmeticError, ValueError) as error:
            blame = isinstance(error, _NoDistribution)
            outcomes.append(Failure(f"simulation {index + 1}: {error}", blame))
    return outcomes


def _rank(
    truth: Nodes, draws: Nodes, likelihood: Callable[[Nodes], Any] | None, rng: np.random.Generator
) -> dict[str, int]:
    # Without the likelihood, a posterior that ignores the data would pass.
    if likelihood:
        alone = {name: np.asarray(truth[name])[None] for name in draws}
        truth = {**truth, ranks.LOG_LIKELIHOOD: likelihood(alone)[0]}
        draws = {**draws, ranks.LOG_LIKELIHOOD: likelihood(draws)}
    return ranks.rank(truth, draws, rng)
