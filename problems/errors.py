"""The errors that bayescheck raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class BayescheckError(Exception):
    """The base of every error that bayescheck raises on purpose."""


class InputError(BayescheckError, ValueError):
    """Bad input. The message is one line: what arrived, what was needed and what to do."""


def closest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Return the known name that `name` is most likely a misspelling of."""
    by_lower_case = {option.lower(): option for option in known}
    matches = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None


def unknown(kind: str, name: str, known: Iterable[str], where: str = "") -> InputError:
    """Return the error for a name that is not one of `known`, with a suggestion."""
    options = list(known)
    match = closest(name, options)
    hint = f' Did you mean "{match}"?' if match else ""
    prefix = f"{where}: unknown" if where else "Unknown"
    return InputError(f'{prefix} {kind} "{name}".{hint} Choose from: {", ".join(options)}.')
