"""Draws as `draws.nc`, in the groups that ArviZ expects."""

import io
import re
from collections.abc import Mapping
from typing import Any

import h5netcdf  # type: ignore[import-untyped]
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
    # Not through xarray, whose writer first imports Dask wherever that is installed.
    data = io.BytesIO()
    with h5netcdf.File(data, "w") as file:
        for field, group in GROUPS.items():
            if variables := getattr(draws, field):
                leading = [] if field == "observed" else ["chain", "draw"]
                _write(file.create_group(group), variables, leading)
    return data.getvalue()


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


def _write(group: Any, variables: Mapping[str, NDArray[Any]], leading: list[str]) -> None:
    for name, given in variables.items():
        # A name that netCDF forbids, or that an axis has, is changed; `long_name` keeps it.
        key = re.sub(r"[/\x00-\x1f]|^[\s.]|\s$", "_", name)
        while key in ("", "chain", "draw", *group.variables) or re.search(r"_dim_\d+$", key):
            key += "_"
        values = np.asarray(given)
        axes = leading + [f"{key}_dim_{axis}" for axis in range(values.ndim - len(leading))]
        for axis, length in zip(axes, values.shape, strict=True):
            if axis not in group.dimensions:
                group.dimensions[axis] = length
                group.create_variable(axis, (axis,), data=np.arange(length))
        flags = values.dtype == bool  # netCDF has none; xarray reads them from marked bytes.
        variable = group.create_variable(key, axes, data=values.astype("i1") if flags else values)
        variable.attrs.update({"dtype": "bool"} if flags else {})
        variable.attrs.update({} if key == name else {"long_name": name})
