"""Class labels, given as numbers, booleans or words."""

import math
from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from bayescheck.problems.arrays import Array
from bayescheck.problems.errors import InputError

# How people and programs write "no value". "none" is left out: it is often a real class.
MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "?", "."})

# Pairs whose order everyone knows, as (class 0, class 1). Any other pair is sorted.
OPPOSITES: tuple[tuple[float | str, float | str], ...] = (
    (0.0, 1.0),
    (-1.0, 1.0),
    ("false", "true"),
    ("no", "yes"),
    ("n", "y"),
    ("tails", "heads"),
    ("tail", "head"),
    ("t", "h"),
    ("f", "t"),
    ("failure", "success"),
    ("fail", "success"),
    ("fail", "pass"),
    ("failed", "passed"),
    ("negative", "positive"),
    ("neg", "pos"),
    ("-", "+"),
    ("absent", "present"),
    ("off", "on"),
    ("low", "high"),
    ("bad", "good"),
    ("loss", "win"),
    ("lose", "win"),
    ("lost", "won"),
    ("miss", "hit"),
    ("incorrect", "correct"),
    ("wrong", "right"),
    ("rejected", "accepted"),
    ("ham", "spam"),
    ("control", "case"),
    ("benign", "malignant"),
    ("falsch", "wahr"),
    ("nein", "ja"),
    ("faux", "vrai"),
    ("non", "oui"),
    ("否", "是"),
    ("反", "正"),
)
# Alone, these could be either side: T is true or tails, F false or female.
UNCLEAR_ALONE = frozenset({"t", "f", "h", "n"})
NEGATIONS = ("not ", "not_", "not-", "non-", "non_", "non ", "non", "no ", "no_", "un", "不", "非")

# Words are compared in lower case and numbers by value, so "1.0" is "1" and "YES " is "yes".
type Key = float | str


def quote(text: str) -> str:
    """Return a user's text in quotes, on one short line and with no terminal codes."""
    line = "".join(char if char.isprintable() else "?" for char in " ".join(text.split())[:61])
    return f'"{line if len(line) <= 60 else line[:57] + "..."}"'


def two_classes(t: Any) -> tuple[Array, tuple[str, str]]:
    """Return the labels as 0 and 1, shape (N,), and the names of class 0 and class 1."""
    codes, names = _classes(t)
    keys = list(names)
    if len(keys) > 2:
        rarest = int(np.bincount(codes).argmin())
        shown = ", ".join(quote(name) for name in list(names.values())[:5])
        raise InputError(
            f"t has {len(keys):,} classes ({shown}{', ...' * (len(keys) > 5)}) and this model "
            f"takes two. The rarest, {quote(names[keys[rarest]])}, is first in data row "
            f"{np.argmax(codes == rarest) + 1}. Correct the labels or choose another column."
        )
    zero, one = _sides(names)
    targets = np.array([key == one for key in keys], dtype=np.float64)[codes]
    targets.flags.writeable = False
    return targets, (names.get(zero, _spell(zero)), names.get(one, _spell(one)))


def class_counts(t: Any) -> tuple[Array, tuple[str, ...]]:
    """Return how often each class occurs, and the classes' names: numbers first, then A to Z."""
    codes, names = _classes(t)
    counts = np.bincount(codes).astype(np.float64)
    counts.flags.writeable = False
    return counts, tuple(names.values())


def are_opposites(labels: Iterable[str]) -> bool:
    """Say whether every label is one side of a single well-known pair, such as yes and no."""
    keys = set(map(_key, set(labels)))
    return any(keys <= set(pair) for pair in OPPOSITES)


def _sides(names: dict[Key, str]) -> tuple[Key, Key]:
    keys = list(names)
    known = next((pair for pair in OPPOSITES if set(keys) <= set(pair)), None)
    if known and not (len(keys) == 1 and keys[0] in UNCLEAR_ALONE):
        return known
    if len(keys) == 1:
        raise InputError(
            f"Every label in t is {quote(names[keys[0]])}, which could be either class. "
            "Write the labels as 0 and 1."
        )
    first, second = keys
    negated = any(second == f"{negation}{first}" for negation in NEGATIONS)
    return (second, first) if negated else (first, second)


def _classes(t: Any) -> tuple[NDArray[np.intp], dict[Key, str]]:
    """Return each row's class number, and the name of each class in sorted order."""
    labels = _labels(t)
    key_of = {label: _key(label) for label in dict.fromkeys(labels)}
    names: dict[Key, str] = {}
    for label, key in key_of.items():
        if key in MISSING or (isinstance(key, float) and not math.isfinite(key)):
            raise InputError(
                f't has no label in data row {labels.index(label) + 1} (it holds "{label}"). '
                "Fill it in or delete the row."
            )
        name = " ".join(label.split()) if isinstance(key, str) else _spell(key)
        names[key] = min(name, names.get(key, name))
    order = sorted(names, key=lambda key: (isinstance(key, str), key))
    code_of = {key: code for code, key in enumerate(order)}
    codes = np.array([code_of[key_of[label]] for label in labels], dtype=np.intp)
    return codes, {key: names[key] for key in order}


def _labels(t: Any) -> list[str]:
    given = np.ma.asarray(t, dtype=object).filled("") if np.ma.is_masked(t) else t
    values = np.asarray(given, dtype=object)
    if values.ndim == 0 or sum(length != 1 for length in values.shape) > 1:
        raise InputError(f"t has shape {values.shape}. Give a list with one label for each row.")
    labels = values.ravel().tolist()
    if any(issubclass(kind, list | tuple | np.ndarray) for kind in set(map(type, labels))):
        raise InputError("t holds lists of different lengths. Give one label for each row.")
    return ["" if label is None else str(label) for label in labels]


def _key(label: str) -> Key:
    word = " ".join(normalize("NFKC", label).split()).casefold()
    try:
        return float(word.replace("−", "-")) + 0.0  # adding zero turns -0.0 into 0.0
    except ValueError:
        return word


def _spell(key: Key) -> str:
    return key if isinstance(key, str) else f"{key:.15g}"
