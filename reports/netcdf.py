"""Draws as `draws.nc`, in the groups that ArviZ expects."""

import io
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bayescheck.comparisons.draws import Draws

GROUPS = {
    "posterior": "posterior",
    "predictive": "posterior_predictive",
    "sample_stats": "sample_stats",
    "observed": "observed_data",
}


def encode(draws: Draws) -> bytes:
    groups = {
        group: _dataset(variables, [] if field == "observed" else ["chain", "draw"])
        for field, group in GROUPS.items()
        if (variables := getattr(draws, field))
    }
    return bytes(xr.DataTree.from_dict(groups).to_netcdf(engine="h5netcdf"))


def decode(data: bytes) -> Draws:
    with xr.open_datatree(io.BytesIO(data), engine="h5netcdf") as tree:
        fields = {
            field: {
                array.attrs.get("long_name", name): array.to_numpy()
                for name, array in (tree[group].data_vars if group in tree else {}).items()
            }
            for field, group in GROUPS.items()
        }
    return Draws(**fields)


def _dataset(variables: Mapping[str, NDArray[Any]], leading: list[str]) -> xr.Dataset:
    arrays: dict[str, Any] = {}
    for name, values in variables.items():
        # A name that netCDF forbids, or that an axis has, is changed; `long_name` keeps it.
        key = re.sub(r"[/\x00-\x1f]|^[\s.]|\s$", "_", name)
        while key in ("", "chain", "draw", *arrays) or re.search(r"_dim_\d+$", key):
            key += "_"
        own = [f"{key}_dim_{axis}" for axis in range(np.ndim(values) - len(leading))]
        arrays[key] = xr.Variable(leading + own, values, {} if key == name else {"long_name": name})
    dataset = xr.Dataset(arrays)
    return dataset.assign_coords({axis: np.arange(n) for axis, n in dataset.sizes.items()})
