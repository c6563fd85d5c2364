"""What users may claim about the variables of their own PyMC model."""

import inspect
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayescheck.comparisons.claims import as_numbers
from bayescheck.problems.arrays import Array
from bayescheck.problems.errors import InputError, unknown

EVIDENCE = "log_evidence"
MOMENTS = ("mean", "var", "sd", "cov")
DENSITIES = ("distribution", "logpdf", "log_kernel")


@dataclass(frozen=True, eq=False)
class Claim:
    variables: tuple[str, ...]  # empty for the evidence
    kind: str  # one of MOMENTS or DENSITIES, or EVIDENCE
    content: Any

    @property
    def name(self) -> str:
        return f"{', '.join(self.variables)}.{self.kind}" if self.variables else EVIDENCE

    @property
    def unit(self) -> str:
        """What its sampled error is measured in."""
        if self.kind in ("mean", "distribution"):
            return "sd"
        return "relative" if self.kind in MOMENTS else "nats"

    def numbers(self, shape: tuple[int, ...]) -> tuple[Array, float]:
        """Return the claimed numbers, flattened, and their precision. `shape` is the variable's."""
        size = int(np.prod(shape))
        needed = (size, size) if self.kind == "cov" else shape
        try:
            value, epsilon = as_numbers(self.content)
        except (TypeError, ValueError):
            raise InputError(f"The claim {self.name} must be numbers.") from None
        if value.size == 1 and self.kind != "cov":
            value = np.full(needed, value.item())
        if value.squeeze().shape != np.empty(needed).squeeze().shape:
            raise InputError(f"The claim {self.name} has shape {value.shape}. Give {needed}.")
        return value.reshape(needed if self.kind == "cov" else size), epsilon

    def log_density(self, values: Mapping[str, Array]) -> Array:
        """Return the claimed log density at each point. A function gets one point at a time."""
        function = self.content.logpdf if self.kind == "distribution" else self.content
        order = self.variables
        if len(order) > 1 and set(named := inspect.signature(function).parameters) == set(order):
            order = tuple(named)  # Parameters that are named for the variables get them by name.
        points = zip(*(values[name] for name in order), strict=True)
        with np.errstate(all="ignore"):
            return np.array(
                [np.sum(function(*(np.copy(v)[()] for v in point))) for point in points], float
            )


def read_claims(claims: Mapping[Any, Any], variables: Collection[str]) -> list[Claim]:
    if not isinstance(claims, Mapping) or not claims:
        raise InputError(
            'Nothing is claimed. Pass claims={"name": distribution} or {"name": {"mean": 1}}.'
        )
    read = [claim for key, content in claims.items() for claim in _read(key, content, variables)]
    names = [claim.name for claim in read]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{twice[0]} is claimed twice. Keep one.")
    return read


def moments_of(claim: Claim, shape: tuple[int, ...]) -> Iterator[Claim]:
    """Yield the mean and the spread that a frozen distribution implies, where they are finite."""
    for kind in ("mean", "cov" if hasattr(claim.content, "cov") and len(shape) == 1 else "var"):
        moment = getattr(claim.content, kind, None)
        moment = moment() if callable(moment) else moment
        if moment is not None and np.all(np.isfinite(moment)):
            yield Claim(claim.variables, kind, moment)


def _read(key: Any, content: Any, variables: Collection[str]) -> Iterator[Claim]:
    if key == EVIDENCE:
        yield Claim((), EVIDENCE, content)
        return
    names = tuple(str(getattr(v, "name", v)) for v in (key if isinstance(key, tuple) else (key,)))
    for name in names:
        if name not in variables:
            raise unknown("variable", name, [*variables, EVIDENCE])
    if not isinstance(content, Mapping):
        content = {"distribution" if hasattr(content, "logpdf") else "logpdf": content}
    if not content:
        raise InputError(f"Nothing is claimed about {key}. Give its mean, var, cov or logpdf.")
    for kind, value in content.items():
        claim = Claim(
            names, {"variance": "var", "covariance": "cov", "std": "sd"}.get(kind, kind), value
        )
        if claim.kind not in MOMENTS + DENSITIES:
            raise unknown("kind of claim", str(kind), MOMENTS + DENSITIES)
        usable = {"distribution": hasattr(value, "logpdf")}.get(claim.kind, callable(value))
        if claim.kind in DENSITIES and not usable:
            raise InputError(
                f"The claim about {key} is no continuous SciPy distribution or log density "
                'function. For a moment, write {"mean": value}.'
            )
        if len(names) > 1 and claim.kind not in ("logpdf", "log_kernel"):
            raise InputError(f"A claim about several variables, {key}, must be a log density.")
        yield claim
