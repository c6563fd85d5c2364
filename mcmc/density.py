"""A PyMC model compiled once, with its data as arguments, and evaluated in whitened coordinates."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.graph import ancestors, graph_replace, vectorize_graph
from pytensor.tensor.sharedvar import TensorSharedVariable

from bayescheck.problems import progress
from bayescheck.problems.arrays import Array

type LogDensity = Callable[[Array], tuple[float, Array]]  # with its gradient

# For functions that are called only a few times, compiling costs more than it saves.
INTERPRETED = pytensor.compile.mode.Mode(linker="py", optimizer="fast_compile")


@dataclass(frozen=True, eq=False)
class Frame:
    """Coordinates z, with θ = centre + root·z in the model's unconstrained space.

    `root` is lower triangular, so the model's first variables depend on the first z alone.
    """

    centre: Array
    root: Array

    def __call__(self, z: Array) -> Array:
        return self.centre + z @ self.root.T

    @property
    def log_volume(self) -> float:
        return float(np.sum(np.log(np.abs(np.diag(self.root)))))


class Program:
    """The compiled functions of one model. They hold no data, so threads may share them."""

    def __init__(self, model: pm.Model, shapes: Sequence[tuple[int, ...]] | None = None) -> None:
        """`shapes` fixes those of the free variables; without it, vectors take any length."""
        self.model = model
        self.shared = _shared_variables(model)
        self.data = {name: datum.type(name) for name, datum in self.shared.items()}
        self._lock = threading.Lock()
        self._shapes = shapes
        self.compiled = False

    @cached_property
    def _log_joint(self) -> Any:
        """ln p(θ, data), with the Jacobian of every transformed variable."""
        return pm.pytensorf.rewrite_pregrad(self._unshared([self.model.logp(jacobian=True)])[0])

    @cached_property
    def whitened(self) -> Callable[..., tuple[float, Array]]:
        """(ends, *data, centre, root, z) -> ln p and its gradient in z."""
        ends, centre, z = pt.lvector("ends"), pt.dvector("centre"), pt.dvector("z")
        root, theta = pt.dmatrix("root"), pt.dvector("theta")
        pieces = {}
        for i, value in enumerate(self.model.value_vars):
            piece = theta[ends[i] : ends[i + 1]] if value.ndim else theta[ends[i]]
            shaped = piece.reshape(self._shapes[i]) if self._shapes else piece
            pieces[value] = pt.specify_shape(shaped.astype(value.dtype), value.type.shape)
        logp = graph_replace(self._log_joint, pieces, strict=False)
        outputs = [logp, pytensor.grad(logp, theta, disconnected_inputs="ignore") @ root]
        function = pm.compile(
            [ends, *self.data.values(), centre, root, z],
            graph_replace(outputs, {theta: centre + root @ z}, strict=False),
            mode="NUMBA",
            on_unused_input="ignore",
        )
        # The bare Numba function, as nutpie takes it: several times quicker, and without state.
        return function.vm.jit_fn  # type: ignore[no-any-return]

    def variables(self, values: Sequence[Array], data: Sequence[Array]) -> dict[str, Array]:
        """Return the free and deterministic variables, for a batch of each value variable."""
        with self._lock:
            results = self._variables(*values, *data)
        return {rv.name: result for rv, result in zip(self.named, results, strict=True)}

    def log_terms(self, values: Sequence[Array], data: Sequence[Array]) -> list[Array]:
        """Return ln p without Jacobians, and the log-likelihood, for a batch of each value."""
        with self._lock:
            return [
                np.broadcast_to(term, len(values[0])) for term in self._log_terms(*values, *data)
            ]

    def data_gradients(self, values: Sequence[Array], data: Sequence[Array]) -> dict[str, Array]:
        """Return the derivative of ln p in each datum that is a number or a vector."""
        with self._lock:
            results: dict[str, Array] = self._data_gradients(*values, *data)
        return results

    @property
    def named(self) -> list[Any]:
        return [*self.model.free_RVs, *self.model.deterministics]

    @cached_property
    def _variables(self) -> Any:
        outputs = self._unshared(self.model.replace_rvs_by_values(self.named))
        return self._batched(outputs)

    @cached_property
    def _log_terms(self) -> Any:
        terms = self._unshared([self.model.logp(jacobian=False), self.model.datalogp])
        return self._batched([pm.pytensorf.rewrite_pregrad(term) for term in terms])

    def _batched(self, outputs: Sequence[Any]) -> Any:
        batched = {
            value: pt.tensor(value.name, dtype=value.dtype, shape=(None, *value.type.shape))
            for value in self.model.value_vars
        }
        return self._interpret(batched.values(), vectorize_graph(outputs, batched))

    @cached_property
    def _data_gradients(self) -> Any:
        wanted = {name: datum for name, datum in self.data.items() if datum.ndim < 2}
        slopes = pytensor.grad(self._log_joint, list(wanted.values()))
        function = self._interpret(self.model.value_vars, slopes)
        return lambda *arguments: dict(zip(wanted, function(*arguments), strict=True))

    def _interpret(self, inputs: Any, outputs: Any) -> Any:
        return pytensor.function(
            [*inputs, *self.data.values()],
            outputs,
            mode=INTERPRETED,
            on_unused_input="ignore",
            allow_input_downcast=True,
        )

    def _unshared(self, outputs: Sequence[Any]) -> list[Any]:
        swaps = {datum: self.data[name] for name, datum in self.shared.items()}
        return list(graph_replace(list(outputs), swaps, strict=False))


class Density:
    """A program with its data. `shapes` are those of the unconstrained free variables."""

    def __init__(
        self, program: Program, data: Mapping[str, Any], shapes: Sequence[tuple[int, ...]]
    ) -> None:
        self.program, self.shapes = program, shapes
        # Copies of one layout, as Numba compiles again for each new one.
        self.data = {
            name: np.array(
                data[name] if name in data else datum.get_value(), datum.dtype, order="C"
            )
            for name, datum in program.shared.items()
        }
        self.ends = np.cumsum([0, *map(math.prod, shapes)])
        self.size = int(self.ends[-1])
        if not program.compiled:
            with progress.task("Compiling the model (slow only the first time on a machine)"):
                self.seen_from(Frame(np.zeros(self.size), np.eye(self.size)))(np.zeros(self.size))
            program.compiled = True

    def seen_from(self, frame: Frame) -> LogDensity:
        """Return z -> (ln p(θ), its gradient in z). The frame's own Jacobian is left out."""
        centre, root = np.ascontiguousarray(frame.centre), np.ascontiguousarray(frame.root)
        compiled = partial(self.program.whitened, self.ends, *self.data.values(), centre, root)

        def log_density(z: Array) -> tuple[float, Array]:
            try:
                return compiled(z)
            except np.linalg.LinAlgError:  # A matrix overflowed, far out in the tails.
                return -np.inf, np.zeros_like(z)

        return log_density

    def block(self, name: str) -> slice | None:
        """Return where a free variable sits in θ, unless it is transformed or not free."""
        names = [value.name for value in self.program.model.value_vars]
        return slice(*self.ends[names.index(name) :][:2]) if name in names else None

    def variables(self, theta: Array) -> dict[str, Array]:
        """Return the model's named variables at points θ (…, D), keeping the leading axes."""
        lead = theta.shape[:-1]
        flat = self.program.variables(
            self.split(theta.reshape(-1, self.size)), list(self.data.values())
        )
        count = math.prod(lead)
        named = {}
        for rv in self.program.named:
            batch = np.asarray(flat[rv.name], dtype=np.float64)
            shape = batch.shape[batch.ndim - rv.ndim :]
            named[rv.name] = np.broadcast_to(batch, (count, *shape)).reshape((*lead, *shape))
        return named

    def data_gradients(self, theta: Array) -> dict[str, Array]:
        return self.program.data_gradients(self.split(theta), list(self.data.values()))

    def split(self, theta: Array) -> list[Array]:
        pieces = np.split(theta, self.ends[1:-1], axis=-1)
        return [
            piece.reshape((*theta.shape[:-1], *shape))
            for piece, shape in zip(pieces, self.shapes, strict=True)
        ]


def _shared_variables(model: pm.Model) -> dict[str, Any]:
    """Return `pm.Data`, the lengths of dimensions and any other shared input, by unique names."""
    observed = [model.rvs_to_values[rv] for rv in model.observed_RVs]
    graph = ancestors([*model.basic_RVs, *model.deterministics, *model.potentials, *observed])
    shared: dict[str, Any] = {}
    for variable in dict.fromkeys([*model.data_vars, *graph]):
        if isinstance(variable, TensorSharedVariable):
            taken = not variable.name or variable.name in shared
            shared[f"shared {len(shared)}" if taken else variable.name] = variable
    return shared
