"""Hypothesis strategies for small problems, well enough conditioned to compare to 1e-8.

>>> from hypothesis import given
>>> import bayescheck as bc
>>> @given(bc.strategies.problems("linear"))
... def test_noise_is_a_floor(problem):
...     assert (bc.closed_forms(problem)["predictive_var"] >= 1 / problem.beta).all()
"""

from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from bayescheck import models
from bayescheck.problems.arrays import Array
from bayescheck.problems.probes import Numbers
from bayescheck.problems.problem import Problem


class _Drawn(Numbers):
    """A probe's numbers, drawn by Hypothesis so that it can shrink them."""

    def __init__(self, draw: st.DrawFn) -> None:
        super().__init__(draw(st.integers(0, 2**16)))
        self._draw = draw

    def values(self, *shape: int, centre: float = 0.4) -> Array:
        return self._floats(shape, centre - 1, centre + 1)

    def precisions(self, count: int, low: float, high: float) -> Array:
        return self._floats((count,), low, high)

    def _floats(self, shape: tuple[int, ...], low: float, high: float) -> Array:
        # Rounded, as a value like 1e-200 tests underflow and not the maths.
        elements = st.floats(low, high).map(lambda value: round(value, 4))
        return self._draw(arrays(np.float64, shape, elements=elements, fill=st.nothing()))


def problems(
    model: str, *, general_prior: bool = False, **fixed: Any
) -> st.SearchStrategy[Problem]:
    """Return a strategy for one model's problems, in many shapes and scales.

    general_prior   for `linear`: draw m0 and S0 in place of α
    fixed           settings to hold, such as rows=5, weights=3, queries=2, alpha=1 or beta=10
    """
    probes = models.find(model).probes
    asked = probes.optional & {"m0", "S0"} if general_prior else frozenset[str]()

    @st.composite
    def drawn(draw: st.DrawFn) -> Problem:
        settings = draw(st.sampled_from([*probes.ladder, *probes.sweep]))
        return probes.make(_Drawn(draw), asked, **{**settings, **fixed})

    return drawn()
