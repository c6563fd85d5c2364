"""A user's own PyMC model. Its draws are never cached: no key is sure to see every change."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
import pymc as pm
from pytensor.gradient import NullTypeGradError

from bayescheck.mcmc import integrals, nuts, sampling
from bayescheck.mcmc.density import Density, Frame, Program
from bayescheck.mcmc.exact import Survey, read_twice
from bayescheck.mcmc.modes import find_modes
from bayescheck.mcmc.reference import Exact, Reference, Series, Settings
from bayescheck.problems import limits, progress
from bayescheck.problems.arrays import Array
from bayescheck.problems.errors import InputError

TUNINGS = (nuts.Tuning(500, 0.85), nuts.Tuning(1000, 0.95), nuts.Tuning(1000, 0.99))
POINTS = 200  # at which a claimed density is set against the model's
LEAST_BFMI = 0.3


def compile_model(model: pm.Model, starts_like: pm.Model | None = None) -> tuple[Density, Array]:
    """Return a model's density, and its initial point in the unconstrained space."""
    if discrete := [model.values_to_rvs[value].name for value in model.discrete_value_vars]:
        raise InputError(
            f"NUTS cannot sample the discrete parameter {', '.join(discrete)}. "
            "Sum it out, for instance with pm.Mixture."
        )
    if not model.free_RVs:
        raise InputError("The model has no free variable, so no posterior. Give it a prior.")
    with progress.task("Compiling the model"):
        point = (starts_like or model).initial_point(random_seed=0)
        values = [np.asarray(point[value.name], dtype=float) for value in model.value_vars]
        limits.within("parameters", sum(v.size for v in values), limits.WEIGHTS, "Use fewer.")
        shapes = [value.shape for value in values]
        try:
            density = Density(Program(model, shapes), {}, shapes)
        except (NotImplementedError, NullTypeGradError) as error:
            raise InputError(f"NUTS needs the model's gradient, and it has none: {error}") from None
    return density, np.concatenate([value.ravel() for value in values])


class OwnModel:
    """The live PyMC side of one check. `wanted` names the deterministics that claims are about."""

    def __init__(self, model: pm.Model, settings: Settings, wanted: Collection[str]) -> None:
        self.settings = settings
        self.density, self.start = compile_model(model)
        self.free = [rv.name for rv in model.free_RVs]
        self.names = list(dict.fromkeys([*self.free, *wanted]))
        self._plain = Frame(self.start, np.eye(self.density.size))
        if not np.isfinite(self.density.seen_from(self._plain)(0 * self.start)[0]):
            raise InputError("The model's density is 0 or NaN where it starts. See model.debug().")
        self._theta: dict[int, Array] = {}
        self._evidence: dict[int, Series] = {}
        self._frames: dict[int, Frame] = {}
        self._diverged = self._poor_energy = False

    @cached_property
    def modes(self) -> list[Frame]:
        with progress.task("Looking for the posterior's modes"):
            return find_modes(self.density, self.start)

    @property
    def blind_spot(self) -> str:
        """Why even healthy-looking chains may have missed part of the posterior, or nothing."""
        if len(self.modes) > 1:
            return f"The posterior has {len(self.modes)} modes or more, and NUTS cannot weigh them."
        if self._diverged or self._poor_energy or not self.modes:
            return "The posterior has a funnel or an edge that NUTS may not have explored."
        return ""

    def reference(self, stage: int) -> Reference:
        # In a funnel the mode is deep in the neck, so the last try does without its frame.
        whitened = self.modes and (stage < len(TUNINGS) - 1 or len(self.modes) > 1)
        frames = self.modes if whitened else [self._plain]
        z, stats = sampling.run_chains(self.density, frames, self.settings, stage, TUNINGS[stage])
        frame = self._frames[stage] = frames[0]
        self._theta[stage] = frame(z)
        with progress.task("Measuring the draws"):
            exact = Exact({}, {}, np.inf)
            if stage == 0 and len(self.modes) == 1:
                exact = read_twice(integrals.read_any, self.density, frame, z, identities=False)
            variables = self.density.variables(self._theta[stage])
            kept = {name: variables[name] for name in self.names}
            nodes = sampling.describe_all(self.density, frame, kept, quantiles=True, lead=None)
        reference = sampling.assemble(self.density, kept, (), stats, nodes, exact, stage)
        self._diverged |= bool(stats["diverging"].mean() > 1e-3)
        self._poor_energy |= (reference.min_bfmi or 1) < LEAST_BFMI
        return reference

    def evidence(self, stage: int) -> Series:
        """Return the log evidence as estimated from one stage's draws."""
        if stage not in self._evidence:
            frame = self._frames[stage]
            z = (self._theta[stage] - frame.centre) @ np.linalg.inv(frame.root).T
            survey = Survey(self.density, frame, z[0], identities=False)
            self._evidence[stage] = integrals.bridge_evidence(survey, z)
        return self._evidence[stage]

    @cached_property
    def points(self) -> Array:
        """Draws, and as many points around the modes, so that stuck chains hide nothing."""
        rng = np.random.default_rng(0)
        theta = self._theta[0].reshape(-1, self.density.size)
        frames = self.modes or [self._plain]
        around = [
            frames[i % len(frames)](rng.normal(size=theta.shape[1])) for i in range(POINTS // 2)
        ]
        points = np.vstack([rng.choice(theta, POINTS // 2), around])
        return points[np.isfinite(self._slopes(points).sum(axis=1))]

    @cached_property
    def noise(self) -> float:
        """The round-off in ln p, whose terms may be far larger than their sum."""
        log_density = self.density.seen_from(self._plain)
        points = self.points[:50] - self.start
        nudge = 1e-6 * np.median(np.abs(np.diff(points, axis=0)), axis=0)
        up, here, down = (
            np.array([log_density(z + k * nudge)[0] for z in points]) for k in (1, 0, -1)
        )
        return float(np.quantile(np.abs(up - 2 * here + down), 0.9))

    def stands_apart(self, names: Sequence[str], entry_by_entry: bool) -> bool:
        """Say whether free variables are independent of the rest, and if asked of each other.

        They are if the gradient in them stays the same when everything else is changed.
        """
        if not set(names) <= set(self.free):
            return False
        own = np.flatnonzero(self._mask(names))
        values = zip(self.density.program.model.free_RVs, self.density.shapes, strict=True)
        shapes = {rv.name: shape for rv, shape in values}
        variables = self.density.variables(self.points[:1])
        if entry_by_entry and any(variables[name].shape[1:] != shapes[name] for name in names):
            return False  # Its entries are tied, as on a simplex.
        points, others = self.points[-6:], self.points[-12:-6]
        slopes = self._slopes(points)
        for group in own[:, None] if entry_by_entry else [own]:
            mixed = others.copy()
            mixed[:, group] = points[:, group]
            change = np.abs(self._slopes(mixed) - slopes)[:, group]
            if not np.all(change <= 1e-10 * np.abs(slopes[:, group]).max(axis=0)):
                return False
        return True

    def log_joint(self, names: Sequence[str]) -> tuple[dict[str, Array], Array]:
        """Return the variables and ln p, without Jacobians, where only `names` change."""
        points = np.where(self._mask(names), self.points, self.points[0])
        data = list(self.density.data.values())
        heights = self.density.program.log_terms(self.density.split(points), data)[0]
        return self.density.variables(points), heights

    def _mask(self, names: Sequence[str]) -> Array:
        return np.repeat([name in names for name in self.free], np.diff(self.density.ends))

    def _slopes(self, points: Array) -> Array:
        log_density = self.density.seen_from(Frame(0 * self.start, self._plain.root))
        return np.array([s + 0 * h for h, s in map(log_density, np.ascontiguousarray(points))])
