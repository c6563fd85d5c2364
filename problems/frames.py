"""Column names of pandas and Polars objects, found without importing either library."""

from typing import Any


def column_names(x: Any, t: Any) -> tuple[tuple[str, ...], str]:
    """Return the names of the inputs and of the target, or `((), "t")` where they have none."""
    target = _names(t)
    return _names(x), target[0] if len(target) == 1 else "t"


def _names(value: Any) -> tuple[str, ...]:
    # Ask the type: pandas also serves a series' entries as attributes of the object.
    names = value.columns if hasattr(type(value), "columns") else [getattr(value, "name", None)]
    # Unnamed columns are None or numbers in pandas, and "" in Polars.
    if not any(isinstance(name, str) and name.strip() for name in names):
        return ()
    return tuple(str(name).strip() for name in names)
