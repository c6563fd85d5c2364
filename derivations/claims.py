"""A step as it is written, in the form of an equation."""

from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import pairwise

from bayescheck.derivations.densities import ANY_CONDITIONS
from bayescheck.derivations.glossary import written
from bayescheck.derivations.syntax import (
    Group,
    Name,
    Run,
    Scripted,
    Syntax,
    Terms,
    items_of,
    label,
    offset,
    rewritten,
    scripted,
    walk,
    word,
)


@dataclass(frozen=True)
class Claim:
    """`first` is the side that its chain begins with, if that could be parsed."""

    left: Syntax
    right: Syntax
    sign: str
    first: Syntax | None

    @property
    def is_first(self) -> bool:
        return self.first is self.left

    @property
    def subjects(self) -> tuple[Syntax, ...]:
        """The variables of the density that the chain is about."""
        items = _leading_items(self.first)
        for name, group in pairwise(items[:3]):
            if word(name) in ("p", "P", "q") and isinstance(group, Group):
                return group.items
        return ()

    @property
    def is_logarithm(self) -> bool:
        openings = (_leading_items(side)[:1] for side in (self.first, self.left))
        return any(word(item) == "ln" for opening in openings for item in opening)

    def with_left(self, left: Syntax) -> "Claim":
        return replace(self, left=left, first=left if self.is_first else self.first)

    def as_update(self) -> "Claim":
        """Return the claim about the new value of its left side."""
        return self.with_left(rewritten(self.left, _tagged_as_new))

    def at_last_row(self, keys: Container[str]) -> "Claim":
        """Read an update from Sₙ₋₁ to Sₙ as that by the last row, and Sₙ₊₁ as that by a new one."""
        parts = [part for side in (self.left, self.right) for part in walk(side)]
        subs = {(word(p), label(p.sub).upper()) for p in parts if isinstance(p, Scripted)}
        shifts = {sub for name, sub in subs if sub in ("N-1", "N+1") and f"{name}_{sub}" in keys}
        if len(shifts) != 1 or any(word(part) in ("sum", "prod") for part in parts):
            return self

        def moved(node: Syntax) -> Syntax | None:
            if not isinstance(node, Scripted) or label(node.sub).upper() not in {"N", *shifts}:
                return None
            assert node.sub is not None
            if isinstance(node.sub, Name) and shifts == {"N-1"} and f"{word(node)}_last" in keys:
                return replace(node, sub=Name("last"))
            return replace(node, sub=rewritten(node.sub, lambda n: Name("N") if word(n) else None))

        return replace(
            self.with_left(rewritten(self.left, moved)), right=rewritten(self.right, moved)
        )

    def as_equation(self) -> "Claim":
        """Write `w ∼ …` as a density and `α ← …` as an update."""
        if self.sign != "∼":
            return self.as_update() if self.sign == "←" else self
        left = self.left
        group = left if isinstance(left, Group) and left.kind == "{" else Group("{", (left,))
        density = Scripted(Name("p", at=offset(left) or 0), Name(ANY_CONDITIONS))
        return self.with_left(Run((density, replace(group, kind="("))))


def _leading_items(side: Syntax | None) -> tuple[Syntax, ...]:
    if side is None:
        return ()
    return items_of(side.items[0] if isinstance(side, Terms) and len(side.items) == 1 else side)


def _tagged_as_new(node: Syntax) -> Syntax | None:
    symbol = written(node)
    if symbol is None or symbol.letter in "/·":
        return None
    return Scripted(scripted(node).base, symbol.sub, (Name("new"), *symbol.powers))
