"""Large inputs, and refusals

The command as a whole process on fresh simulated data, with no cache and with its report: one run
each, with its peak memory. Each pair is a usual size and ten times it. Refusals run under a 2 GB
cap on memory.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from figure import Figure, table

CAP = 2 * 1024**3
# The model, rows, inputs and options.
SIZES = [
    ("linear", 10_000, 50, ""),
    ("linear", 100_000, 50, ""),
    ("linear", 500, 100, ""),
    ("linear", 500, 1000, ""),
    ("rvm", 1000, 1, ""),
    ("rvm", 10_000, 1, ""),
    ("gp", 200, 1, ""),
    ("gp", 2000, 1, ""),
    ("logistic", 1000, 10, ""),
    ("logistic", 10_000, 10, ""),
]
REFUSALS = [
    ("curve-fit", 10, 1, "--degree 100000"),
    ("rvm", 1_000_000, 1, ""),
    ("curve-fit", 10, 1, "--draws 1000000000"),
]


def run(model: str, rows: int, inputs: int, options: str, cap: int) -> tuple[int, float, float]:
    """Return the exit status, the seconds and the peak megabytes."""
    rng = np.random.default_rng()
    x = rng.uniform(-3, 3, (rows, inputs))
    t = np.sin(2 * x[:, 0]) + x.mean(axis=1) + rng.normal(0, 0.3, rows)
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "data.csv"
        np.savetxt(data, np.column_stack([x, t > 0 if model == "logistic" else t]), "%.6g", ",")
        command = [sys.executable, "-m", "bayescheck", "verify", model, data, "--no-cache"]
        start = time.perf_counter()
        process = subprocess.Popen(
            [*command, *options.split()],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)),
        )
        _, status, usage = os.wait4(process.pid, 0)
        return (
            os.waitstatus_to_exitcode(status),
            time.perf_counter() - start,
            usage.ru_maxrss / 1024,
        )


def measure() -> list[Figure]:
    figures = []
    for case in [*SIZES, *REFUSALS]:
        model, rows, inputs, options = case
        refused = case in REFUSALS
        status, taken, peak = run(*case, CAP if refused else resource.RLIM_INFINITY)
        what = f"`{f'{model} {options}'.strip()}`, {rows:,} rows by {inputs:,}"
        met = (status == 2 and taken < 2) if refused else status == 0
        goal = "refused within 2 s" if refused else "passes"
        figures.append(Figure(what, goal, f"{taken:.1f} s, {peak:,.0f} MB, status {status}", met))
    return figures


if __name__ == "__main__":
    print(table(measure()))
