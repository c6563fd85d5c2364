"""What a model's notation is made of. The notations themselves are in `notations`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from bayescheck.derivations.vocabulary import ACCENTS, GREEK
from bayescheck.problems.arrays import Array
from bayescheck.problems.probes import Numbers, Settings

DATA = "data"  # the role of the observed targets
FIXED = "fixed"  # the role of whatever a density may be conditioned on to no effect


@dataclass(frozen=True, eq=False)
class Meaning:
    """One thing that a symbol can stand for.

    `spellings` lists its keys: `S_N`, `*t` for bold, `w_ml` whether the tag is written below or
    above, `σ^2()` for a function, `φ_#` for a family with an index, `E(m_N)` for fixed arguments.
    `value(state, *variables)` takes what `Notation.solve` returns and the values of `needs`.
    """

    spellings: str
    words: str
    value: Callable[..., Any]
    kind: Literal["given", "free", "result", "density"] = "given"
    needs: tuple[str, ...] = ()  # free variables; a function takes them as its arguments
    role: str = ""  # in a density: a free variable that it can stand in for, DATA or FIXED
    quantity: str = ""  # what a statement of this result is sent on as
    inverse: "Meaning | None" = None  # the result that a statement of its inverse states
    parts: tuple["Meaning", ...] = ()  # the results that a density's parameters state
    sent: Callable[[Array], Array] = np.asarray  # from its value to that of its quantity
    field: str = ""  # the problem's hyperparameter that it follows, for derivatives
    asks: str = ""  # the optional input of the probes that it calls for
    definable: bool = False  # a text may define the symbol afresh
    guess: bool = False  # only a likely meaning, so a step that rests on it is never wrong
    rival: bool = False  # it stays a possible reading after a text has defined the symbol
    whole: bool = False  # it takes no index, unlike another meaning with its spelling
    chosen: bool = False  # a statement of it, such as of the basis, may be the author's choice

    @cached_property
    def key(self) -> str:
        return self.spellings.split()[0]


@dataclass(frozen=True)
class Variable:
    """A free variable. `draw(state, numbers, count)` gives values along a first axis.

    A vector is integrated as a Gaussian's argument, a number by `rule(state)`: nodes and weights.
    """

    name: str
    draw: Callable[[Any, Numbers, int], Any]
    rule: Callable[[Any], tuple[Array, Array]] | None = None
    # For an input: the problem's query points, or the rows of its data. Results are sent at these.
    every: Callable[[Any], Any] | None = None


@dataclass(frozen=True)
class Optimum:
    """Where statements such as ∇E = 0 are true.

    `find(state)` returns a problem and the values of some free variables, or None.
    """

    words: str
    find: Callable[[Any], tuple[Any, Mapping[str, Array]] | None]
    is_approximate: bool = False  # what is true only there is neither right nor wrong


@dataclass(frozen=True, eq=False)
class Notation:
    """A model's symbols. Where two meanings share a spelling, the first is the likelier."""

    solve: Callable[[Any], Any]  # a problem -> the state that values are taken from
    meanings: Sequence[Meaning]
    variables: Sequence[Variable]  # a constant is constant in the first of these that occurs
    shown: Sequence[Meaning]  # in a counterexample
    axes: Callable[[Any], dict[str, int]]  # names for lengths; "N" is that of the data
    # By "subjects|conditions", each a sorted list of roles.
    densities: Mapping[str, Sequence[Meaning]] = field(default_factory=dict)
    other_data: Callable[[Any, Numbers], Any] | None = None  # the problem with other targets
    optima: Sequence[Optimum] = ()
    functions: Mapping[str, str] = field(default_factory=dict)  # spelling -> name in functions.py
    # Settings for the probes of a step with a symbol that asks for them, by the name that it asks.
    special: Mapping[str, Settings] = field(default_factory=dict)
    at_mode: bool = False  # the results are Laplace's, so a free w in one of them is the mode
    weights_from_zero: bool = False
    weight_for_each_row: bool = False  # then a text may count the weights by N

    @cached_property
    def by_key(self) -> dict[str, list[Meaning]]:
        found: dict[str, list[Meaning]] = {}
        for meaning in self.meanings:
            for key in meaning.spellings.split():
                found.setdefault(key, []).append(meaning)
        return found

    def describe(self) -> list[tuple[str, str]]:
        """Return each symbol's spellings as LaTeX, with its meaning."""
        densities = dict.fromkeys(m for listed in self.densities.values() for m in listed)
        return [
            (r",\ ".join(dict.fromkeys(_latex(key, m) for key in m.spellings.split())), _words(m))
            for m in (*self.meanings, *densities)
        ]


given = partial(Meaning, role=FIXED)
result = partial(Meaning, kind="result")
density = partial(Meaning, kind="density")


def free(spellings: str, words: str, variable: str, **options: Any) -> Meaning:
    """Return the meaning of a free variable."""
    return Meaning(
        spellings, words, lambda _, value: value, "free", (variable,), variable, **options
    )


def _words(meaning: Meaning) -> str:
    return meaning.words + ", unless the text defines it" * meaning.definable


def _latex(key: str, meaning: Meaning) -> str:
    arguments = ", ".join(name.replace("t*", "t") for name in meaning.needs)
    text = key.replace("()", f"({arguments})").replace("#", "i")
    text = re.sub(r"(?<![^(|,])\*(.)", r"\\mathbf{\1}", text)
    text = re.sub(r"_([^_^(),|]+)_([^_^(),|]+)", r"_\2^{\\mathrm{\1}}", text)
    text = re.sub(r"_([a-z]{2,})", r"_{\\mathrm{\1}}", text)
    text = re.sub(r"_([^_^(),|{]{2,})", r"_{\1}", text)
    for command, accent in ACCENTS.items():
        text = re.sub(f"(.){accent}", rf"\{command}{{\1}}", text)
    for name, letter in GREEK.items():
        text = text.replace(letter, f"{{\\{name}}}")
    text = re.sub("[𝓐-𝓩]", lambda m: rf"\mathcal{{{chr(ord(m[0]) - ord('𝓐') + 65)}}}", text)
    return text.replace("𝔼", r"\mathbb{E}").replace("|", r"\mid ")
