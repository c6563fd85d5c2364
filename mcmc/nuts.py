"""NUTS, by nutpie, over a log density in whitened coordinates."""

import ctypes
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import nutpie
import pyarrow
from nutpie.compiled_pyfunc import from_pyfunc

from bayescheck.mcmc.density import LogDensity
from bayescheck.problems.arrays import Array

# ArviZ's name for each of nutpie's statistics.
STATISTICS = {
    "diverging": "diverging",
    "energy": "energy",
    "lp": "logp",
    "tree_depth": "depth",
    "n_steps": "n_steps",
    "step_size": "step_size",
}


@dataclass(frozen=True)
class Tuning:
    steps: int
    target_accept: float = 0.8


class _Recorder:
    """Hands each draw back to nutpie, and keeps Python's state for its thread alive meanwhile.

    nutpie samples on a thread that Python did not start. Left alone, Python makes and frees a
    thread state for every gradient, which costs several times more than a small model's gradient.
    """

    def __init__(self, draws: int) -> None:
        self._left = draws
        self._thread: int | None = None

    def __call__(self, z: Array) -> dict[str, Array]:
        if self._thread is None:
            self._thread, self._hold = threading.get_ident(), ctypes.pythonapi.PyGILState_Ensure()
        self._left -= 1
        if self._left == 0 and self._thread == threading.get_ident():
            ctypes.pythonapi.PyGILState_Release(self._hold)
        return {"z": z}


def chain(
    log_density: LogDensity,
    start: Array,
    draws: int,
    tuning: Tuning,
    seed: int,
    advance: Callable[[int], None] | None = None,
) -> tuple[Array, dict[str, Any]]:
    """Return one chain of z, (draws, D), and the sampler's statistics. `advance` counts steps."""
    size = len(start)
    model = from_pyfunc(
        size,
        lambda: log_density,
        lambda *_: _Recorder(tuning.steps + draws),
        [np.dtype("float64")],
        [(size,)],
        ["z"],
        make_initial_point_fn=lambda attempt: (
            start + np.random.default_rng(attempt).normal(size=size)
        ),
    )
    counted = 0

    def report(chains: list[Any]) -> None:
        nonlocal counted
        assert advance
        advance(chains[0].finished_draws - counted)
        counted = chains[0].finished_draws

    # Not blocking: nutpie's own wait swallows Ctrl-C and returns the draws so far.
    sampler = nutpie.sample(
        model,
        draws=draws,
        tune=tuning.steps,
        target_accept=tuning.target_accept,
        chains=1,
        cores=1,
        seed=seed,
        progress_bar=False,
        progress_callback=report if advance else None,
        return_raw_trace=True,
        blocking=False,
    )
    try:
        (points,), (statistics,) = sampler.wait().get_arrow_trace()
    except KeyboardInterrupt:
        sampler.cancel()
        raise
    points, statistics = (pyarrow.record_batch(b).slice(tuning.steps) for b in (points, statistics))
    z = points["z"].flatten().to_numpy().reshape(draws, size)
    return z, {
        ours: statistics[theirs].to_numpy(zero_copy_only=False)
        for ours, theirs in STATISTICS.items()
    }
