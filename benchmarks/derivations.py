"""Derivations

The equations in `tests/derivations/corpus.txt` are model-labelled and are each read alone. They
were written after the grammar and are now among its tests, so other people's notes will be read
less often. An equation is misread if a right one is called wrong or a wrong one passes. Slips are
planted one at a time, at every place in the three examples where the pattern of one fits. The
commands are whole processes with a warm cache.
"""

import os
import sys
import tempfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from figure import Figure, process_seconds, seconds, table

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "derivations"))
from corpus import equations, marked
from planting import DERIVATIONS, EXAMPLES, first_faulted, is_caught, slips


def corpus() -> list[Figure]:
    listed, read, misread = list(equations("corpus.txt")), 0, 0
    for equation in listed:
        verdicts = {step.verdict for step in marked(f"$${equation.latex}$$", equation.model).steps}
        read += "unread" not in verdicts
        misread += "wrong" in verdicts if equation.is_right else not verdicts & {"wrong", "unread"}
    return [
        Figure("Equations read", "95%", f"{read} of {len(listed)}", read >= 0.95 * len(listed)),
        Figure("Equations misread", "none", str(misread), not misread),
    ]


def planted(folder: Path) -> list[Figure]:
    count = caught = wrong = 0
    for name, model in DERIVATIONS.items():
        for slip in slips((EXAMPLES / name).read_text("utf-8")):
            step = first_faulted(model, slip, folder / name)
            count += 1
            caught += is_caught(slip, step)
            wrong += is_caught(slip, step) and step.verdict == "wrong"
    measured = f"{wrong} of {count}; {caught - wrong} more, w for m, are unread at that step"
    return [Figure("Planted slips marked wrong at their step", "all", measured, wrong == count)]


def right_steps(count: int) -> str:
    """Return the corpus's right equations of one step that define nothing, over and over."""
    single = []
    for equation in equations("corpus.txt"):
        if equation.model == "linear" and equation.is_right:
            steps = marked(f"$${equation.latex}$$").steps
            single += [equation.latex] * ([step.verdict for step in steps] == ["holds"])
    return "\n\nSo\n\n".join(f"$$ {latex} $$" for latex in islice(cycle(single), count))


def growth(few: float, many: float) -> str:
    return f"{many / few:.1f}x ({many:.2f} s and {few:.2f} s)"


def speed(folder: Path) -> list[Figure]:
    os.environ["BAYESCHECK_CACHE"] = str(folder / "cache")
    notes = folder / "notes.md"
    notes.write_text(right_steps(50), "utf-8")
    plain = [sys.executable, "-m", "bayescheck", "verify", "linear", "--no-report"]
    commands = [plain, [*plain, "--formulas", notes]]
    for command in commands:
        process_seconds(command, 1)
    cached, derived = (process_seconds(command, 9) for command in commands)
    whole, alone = [], []
    for count in (200, 2000):
        notes.write_text(text := right_steps(count), "utf-8")
        whole.append(process_seconds(commands[1]))
        alone.append(seconds(partial(marked, text)))
    return [
        Figure(
            "50 steps, against a cached `verify`",
            "at most 2x",
            f"{derived / cached:.2f}x ({derived:.2f} s and {cached:.2f} s)",
            derived <= 2 * cached,
        ),
        Figure(
            "2,000 steps, against 200", "at most 10x", growth(*whole), whole[1] <= 10 * whole[0]
        ),
        Figure("The same, for the reader alone", "", growth(*alone)),
    ]


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as name:
        return [*corpus(), *planted(Path(name)), *speed(Path(name))]


if __name__ == "__main__":
    print(table(measure()))
