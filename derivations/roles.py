"""What part an argument plays: the weights, an input, the data, or a hyperparameter."""

from collections.abc import Sequence

from bayescheck.derivations.meanings import DATA, FIXED
from bayescheck.derivations.tree import (
    Defined,
    Definition,
    Entry,
    Expr,
    Known,
)


def role(node: Expr) -> str:
    """Return the part that an argument can play in a density or a function."""
    match node:
        case Known(meaning):
            return meaning.role
        case Entry(Known(meaning), _, of_family):
            return meaning.role if of_family or meaning.role in ("", FIXED) else meaning.role + "_#"
        case Defined(definition):
            if found := role(definition.body):
                return found
            return (
                FIXED
                if all(m.role == FIXED for m in definition.uses.meanings)
                and not _has_data(definition)
                else ""
            )
    return ""


def _has_data(definition: Definition) -> bool:
    return any(not meaning.field for meaning in definition.uses.meanings)


def by_role(variables: Sequence[str], arguments: list[Expr]) -> tuple[tuple[str, Expr], ...] | None:
    """Pair arguments with the variables that they stand in for, or return None if some do not."""
    left, pairs = list(variables), []
    for argument in arguments:
        part = role(argument).rstrip("'")
        name = next((name for name in left if name.rstrip("'") == part), None)
        if name:
            left.remove(name)
            pairs.append((name, argument))
        elif part not in (FIXED, DATA):
            return None
    return tuple(pairs) if pairs or not variables else None
