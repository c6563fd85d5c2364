"""Running users' formulas, and taking their results as people return them."""

import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayescheck.comparisons.case import Case
from bayescheck.comparisons.model import Model
from bayescheck.problems.arrays import Array
from bayescheck.problems.errors import BayescheckError, InputError

EPSILON = float(np.finfo(np.float64).eps)
TOLERANCE = 1e-8
ITERATED_TOLERANCE = 3e-4  # `scipy.optimize` stops about this far from a mode by default.


class TooLarge(BayescheckError):
    """A formula cannot be evaluated on a problem of this size, which is no mistake in it."""


@dataclass(frozen=True, eq=False)
class Formula:
    """A claim about `quantity`. `function` takes `parameters` by keyword."""

    quantity: str
    function: Callable[..., Any]
    parameters: tuple[str, ...]
    location: str = ""  # "file:line"
    fixed: bool = False  # plain numbers, which hold for the user's own problem only
    rtol: float = 0.0


type Formulas = Mapping[str, Formula]


@dataclass(frozen=True, eq=False)
class Answer:
    """What a formula gave on one problem."""

    raw: Array | None  # as numbers, whatever their shape
    fault: str = ""  # why it is no value of the quantity: a phrase such as "returns NaN"
    location: str = ""
    epsilon: float = EPSILON  # of the coarsest arithmetic behind it
    rtol: float = 0.0
    tolerance: float = TOLERANCE
    error: BaseException | None = None

    @property
    def value(self) -> Array:
        assert self.raw is not None
        return self.raw


class Answers:
    """A set of formulas on one problem. Each takes the others' answers where it asks for them."""

    def __init__(self, case: Case, formulas: Formulas) -> None:
        self.case, self.formulas = case, formulas
        self._answers: dict[str, Answer] = {}

    def __getitem__(self, name: str) -> Answer:
        if name not in self._answers:
            known = name in self.formulas
            self._answers[name] = (
                self._run(self.formulas[name]) if known else Answer(self.case[name])
            )
        return self._answers[name]

    def _run(self, formula: Formula) -> Answer:
        earlier = {name: self[name] for name in formula.parameters if name in self.formulas}
        arguments = {name: self.case.given(name) for name in formula.parameters}
        for name, answer in earlier.items():
            if answer.raw is None:
                fault = f"cannot be worked out, as {name} {answer.fault}"
                return Answer(None, fault, formula.location, error=answer.error)
            arguments[name] = answer.raw[()]
        right = self.case[formula.quantity]
        try:
            with np.errstate(all="ignore"):
                result = formula.function(**{k: _own_copy(v) for k, v in arguments.items()})
        except (Exception, SystemExit) as error:
            fault = f"raises {type(error).__name__}: {' '.join(str(error).split())}".rstrip(":. ")
            return Answer(None, fault, _line_of(error, formula), error=error)
        try:
            raw, epsilon = as_numbers(result)
        except (TypeError, ValueError):
            what = "None. Is a `return` missing" if result is None else f"a {type(result).__name__}"
            return Answer(None, f"returns no array of real numbers but {what}", formula.location)
        if raw.squeeze().shape == right.squeeze().shape:
            raw = raw.reshape(right.shape)
        return Answer(
            raw,
            _fault(raw, right, self.case.model, formula.quantity),
            formula.location,
            max([epsilon, *(answer.epsilon for answer in earlier.values())]),
            max([formula.rtol, *(answer.rtol for answer in earlier.values())]),
            max([_tolerance(formula, self.case.model), *(a.tolerance for a in earlier.values())]),
        )


def as_numbers(result: Any) -> tuple[Array, float]:
    """Return a formula's result in double precision, and the precision that it was made in."""
    if hasattr(result, "toarray"):  # sparse
        result = result.toarray()
    given = np.asarray(np.ma.filled(result, np.nan) if np.ma.is_masked(result) else result)
    if result is None or given.dtype.kind in "USmMb":
        raise TypeError
    if given.dtype.kind == "c":  # `eig` and `sqrtm` leave imaginary parts of round-off
        if np.any(np.abs(given.imag) > 1e-9 * np.abs(given.real).max(initial=0)):
            raise TypeError
        given = given.real
    raw = np.array(given, dtype=np.float64)
    epsilon = float(np.finfo(given.dtype).eps) if given.dtype.kind == "f" else EPSILON
    with np.errstate(over="ignore", invalid="ignore"):
        # Single precision that was turned into a list or widened still shows in the last bits.
        # Round numbers are exact in any precision, so they show nothing.
        if np.all(raw.astype(np.float32) == raw) and np.any(raw * 1024 % 1):
            epsilon = max(epsilon, float(np.finfo(np.float32).eps))
    return raw, max(epsilon, EPSILON)


def rests_on(name: str, formulas: Formulas) -> set[str]:
    """Return every input and quantity that a formula asks for, directly or through others."""

    def visit(current: str, path: tuple[str, ...]) -> set[str]:
        if current in path:
            cycle = " needs ".join((*path[path.index(current) :], current))
            where = f"{formulas[current].location}: " if formulas[current].location else ""
            raise InputError(f"{where}{cycle}. Write one of them from the model's inputs.")
        direct = formulas[current].parameters if current in formulas else ()
        return set(direct).union(*(visit(one, (*path, current)) for one in direct))

    return visit(name, ())


def options_asked(model: Model, name: str, formulas: Formulas) -> frozenset[str]:
    """Return the optional inputs that a formula must allow for on the probes."""
    asked = model.probes.optional & rests_on(name, formulas)
    if model.quantities[name].needs_centred_prior:
        return asked & {"degree"}
    # A formula that takes α is about a prior with that precision, whatever else it takes.
    if "alpha" in asked:
        return asked - {"alpha", "S0", "A"}
    return asked - {"A"} | ({"S0"} if asked >= {"m0", "A"} else set())


def _tolerance(formula: Formula, model: Model) -> float:
    """A formula that is not handed the mode, but has the targets, must search for it itself."""
    searches = formula.fixed or {"t", "problem"} & set(formula.parameters)
    iterates = model.iterated and searches and model.iterated not in formula.parameters
    return ITERATED_TOLERANCE if iterates else TOLERANCE


def _fault(raw: Array, right: Array, model: Model, name: str) -> str:
    quantity = model.quantities[name]
    if raw.shape != right.shape:
        got = f"shape {raw.shape}" if raw.ndim else "one number"
        needed = f"{quantity.shape} = {right.shape}" if right.ndim else "one number"
        return f"returns {got} where {needed} is needed"
    if np.isnan(raw).any():
        return "returns NaN"
    return "returns infinity" if np.isinf(raw).any() and not quantity.may_be_infinite else ""


def _own_copy(value: Any) -> Any:
    return np.array(value) if isinstance(value, np.ndarray) else value


def _line_of(error: BaseException, formula: Formula) -> str:
    """Return the innermost line of the user's own file in the traceback."""
    file = formula.location.rpartition(":")[0]
    frames = list(traceback.walk_tb(error.__traceback__))[1:]
    own = getattr(formula.function, "__code__", None)
    if not own or not file or not own.co_filename.endswith(file):
        return formula.location
    lines = [line for frame, line in frames if frame.f_code.co_filename == own.co_filename]
    return f"{file}:{lines[-1]}" if lines else formula.location
