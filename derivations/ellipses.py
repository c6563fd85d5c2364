"""Reads the dots in `(t_1, …, t_N)` and `w_0 + w_1 x + … + w_M x^M` as a range of an index."""

from collections.abc import Sequence
from dataclasses import dataclass

from bayescheck.derivations.faults import Unreadable
from bayescheck.derivations.syntax import (
    Group,
    Name,
    Numeral,
    Scripted,
    Syntax,
    label,
    names,
    offset,
    rewritten,
    walk,
)

_SIZES = frozenset("NMDKnmdp")


@dataclass(frozen=True)
class Range:
    """`leading` items as they are written, then `template` for `index` from `low` to `high`."""

    leading: Sequence[Syntax]
    template: Syntax
    index: str
    low: int
    high: Syntax


def is_dots(node: Syntax) -> bool:
    """Is it dots, or a row of a matrix with nothing else?"""
    is_row = isinstance(node, Group) and node.kind == "row"
    return (
        all(map(is_dots, node.items))
        if isinstance(node, Group) and is_row
        else node == Name("dots")
    )


def as_range(items: Sequence[Syntax], taken: frozenset[str]) -> Range:
    """Find the one script of the last item that counts the items."""
    dots = [position for position, item in enumerate(items) if is_dots(item)]
    at = offset(items[dots[0]])
    if dots != [len(items) - 2] or not dots[0]:
        raise Unreadable("dots are understood only before the last item of a list", at)
    leading, last = items[:-2], items[-1]
    ends = {script for script in _scripts(last) - _scripts(leading[0]) if names(script) & _SIZES}
    index = next((letter for letter in "abcefgh" if f"{letter}'" not in taken), "") + "'"
    if len(ends) != 1:
        raise Unreadable("it is not clear what the dots stand for", at)
    (high,) = ends

    def counted(value: Syntax) -> Syntax:
        def change(node: Syntax) -> Syntax | None:
            if not isinstance(node, Scripted):
                return None
            sub, *sups = (value if script == high else script for script in (node.sub, *node.sups))
            return Scripted(rewritten(node.base, change), sub, tuple(filter(None, sups)))

        return rewritten(last, change)

    for low in (0, 1):
        if all(
            label(item) == label(counted(Numeral(str(n)))) for n, item in enumerate(leading, low)
        ):
            return Range((), counted(Name(index)), index, low, high)
    if not any(isinstance(node, Scripted) and high in node.sups for node in walk(last)):
        raise Unreadable("the items before the dots do not follow the pattern of the last", at)
    # Powers begin with 1 and x, which are not written as the 0th and the 1st.
    return Range(leading, counted(Name(index)), index, len(leading), high)


def _scripts(node: Syntax) -> set[Syntax]:
    found = (part for part in walk(node) if isinstance(part, Scripted))
    return {script for part in found for script in (part.sub, *part.sups) if script is not None}
