"""The format of `result.json`: strict JSON, which every later release must still read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import msgspec

from bayescheck.comparisons.record import Record
from bayescheck.problems.errors import InputError

NAME = "result.json"
FORMAT = "bayescheck"
VERSION = 1


@dataclass(frozen=True)
class Options:
    """What the user adds to a report. It is saved, so that rendering again keeps it."""

    title: str = ""
    author: str = ""
    notes: str = ""  # Markdown
    pdf: bool = False


@dataclass(frozen=True)
class Header:
    """The keys of `result.json` that are not the record's."""

    format: str
    format_version: int
    files: dict[str, str] = field(default_factory=dict)  # the run's other files, with their SHA-256
    report: Options = Options()


def contents(record: Record) -> dict[str, Any]:
    """Return the fields of a `Record`, without any that a subclass adds."""
    return {item.name: getattr(record, item.name) for item in fields(Record)}


def encode(entries: Mapping[str, Any]) -> bytes:
    """Return `entries` as one JSON object, after the format's name and version."""
    stamped = {"format": FORMAT, "format_version": VERSION, **entries}
    return msgspec.json.encode(_strict(msgspec.to_builtins(stamped, enc_hook=_from_numpy)))


def read_header(folder: Path) -> Header:
    """Return the header of the run in `folder`."""
    return _header(folder / NAME)[0]


def read(folder: Path) -> tuple[Header, Record]:
    """Return the run in `folder`, apart from its draws."""
    header, data = _header(folder / NAME)
    try:
        record = msgspec.json.decode(data, type=Record, strict=False)
        record.values.update(_numbers(record.values))
    except (ValueError, TypeError) as error:
        raise damaged(folder / NAME, error) from None
    return header, record


def damaged(path: Path, cause: object) -> InputError:
    """Return the error for a file of a saved run that cannot be believed."""
    return InputError(f"{path} is damaged ({cause}). Restore it, or run the check again.")


def _header(path: Path) -> tuple[Header, bytes]:
    try:
        data = path.read_bytes()
        stamp = msgspec.json.decode(data, type=_Stamp)
        if stamp.format != FORMAT:
            raise InputError(f"{path} is not from bayescheck. Give the folder of a run.")
        if stamp.format_version != VERSION:
            raise InputError(
                f"{path} has format version {stamp.format_version!r}, and this release reads "
                f"version {VERSION}. Upgrade bayescheck, or run the check again."
            )
        return msgspec.json.decode(data, type=Header), data
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the folder of a run.") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise damaged(path, error) from None


@dataclass(frozen=True)
class _Stamp:
    """All that can be assumed of a file until its version is known."""

    format: Any = None
    format_version: Any = None


def _from_numpy(value: Any) -> Any:
    return value.tolist()


def _strict(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become "nan", "inf" and "-inf"."""
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, str):  # A file name that is not UTF-8 holds half characters.
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {_strict(key): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        if set(map(type, value)) == {float} and math.isfinite(sum(value)):
            return value
        return [_strict(item) for item in value]
    return value


def _numbers(value: Any) -> Any:
    """Undo `_strict`, where no declared type does."""
    if isinstance(value, dict):
        return {key: _numbers(item) for key, item in value.items()}
    if isinstance(value, list) and set(map(type, value)) != {float}:
        return [_numbers(item) for item in value]
    return float(value) if value in ("nan", "inf", "-inf") else value
