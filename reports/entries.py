"""The scalar entries of variables, under the labels that ArviZ gives them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


def entries(variables: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Return the draws (chain, draw) of each entry, by labels such as "rate" and "S[0, 1]"."""
    return {
        f"{name}{list(index) if index else ''}": draws[:, :, *index]
        for name, draws in variables.items()
        for index in np.ndindex(draws.shape[2:])
    }
