"""What every benchmark returns, and how one is run alone."""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SHARED = Path(__file__).resolve().parents[2] / "shared"


@dataclass(frozen=True)
class Figure:
    what: str
    goal: str  # empty for a figure that is only reported
    measured: str
    met: bool | None = None


def table(figures: Iterable[Figure]) -> str:
    """Return the figures as a Markdown table."""
    marks = {True: "yes", False: "**no**", None: ""}
    rows = [f"| {f.what} | {f.goal} | {f.measured} | {marks[f.met]} |" for f in figures]
    return "\n".join(["| | Goal | Measured | Met |", "|---|---|---|---|", *rows])


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """Return the median wall time of `work`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def process_seconds(command: Sequence[object], repeats: int = 3, **options: Any) -> float:
    """Return the median wall time of a whole process, which must succeed."""
    words = [str(word) for word in command]
    return seconds(
        lambda: subprocess.run(words, check=True, capture_output=True, **options), repeats
    )
