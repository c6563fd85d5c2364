"""A problem's reference: from the cache if it is there, and only otherwise from PyMC."""

import os
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from bayescheck.mcmc import cache
from bayescheck.mcmc.reference import Reference, Settings
from bayescheck.problems import progress
from bayescheck.problems.problem import Problem


def reference(
    module: str, problem: Problem, settings: Settings, stage: int, identities: bool
) -> Reference:
    """Return what the PyMC model in `module` says. `identities` adds its derivative identities."""
    settings.draws_at(stage, sum(n for axis, n in problem.sizes().items() if axis != "N"))
    inputs = [part for item in problem.inputs().items() for part in item]
    sampler = [settings.draws, settings.chains, settings.seed, stage, identities]
    key = cache.key(module, [problem.model, problem.facts(), *inputs, *sampler])
    if settings.cache and (found := cache.read(key)):
        return found
    encoding = load(module).encode(problem)
    fresh: Reference = load("bayescheck.mcmc.sampling").sample(
        encoding, settings, stage, identities
    )
    if settings.cache:
        cache.write(key, fresh)
    return fresh


def load(module: str) -> ModuleType:
    """Import a module that needs PyMC, giving PyTensor somewhere to compile to."""
    if "bayescheck.mcmc.sampling" in sys.modules:
        return import_module(module)
    flags = os.environ.get("PYTENSOR_FLAGS", "")
    if "compiledir" not in flags and not cache.can_write(Path.home() / ".pytensor"):
        os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={cache.scratch_folder()},{flags}"
    with progress.task("Loading PyMC and ArviZ"):
        return import_module(module)
