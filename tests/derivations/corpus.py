"""Loads the lists of labelled equations. The benchmarks use it too."""

from dataclasses import dataclass
from pathlib import Path

from bayescheck.derivation import read_derivation
from bayescheck.models import find


@dataclass(frozen=True)
class Equation:
    model: str
    is_right: bool
    latex: str


def equations(name):
    model = ""
    for line in Path(__file__).with_name(name).read_text("utf-8").splitlines():
        if line.startswith("["):
            model = line[1:-1]
        elif line.startswith(("+", "-")):
            yield Equation(model, line[0] == "+", line[2:])


def marked(latex, model="linear", **symbols):
    return read_derivation(find(model), path=None, latex=latex, symbols=symbols)


def verdicts(latex, model="linear", **symbols):
    return " ".join(step.verdict for step in marked(latex, model, **symbols).steps)
