"""Why a step that is false as it stands may still be no mistake. Such a step is left unread."""

from bayescheck.derivations import heads
from bayescheck.derivations.claims import Claim
from bayescheck.derivations.judging import Outcome
from bayescheck.derivations.meanings import Meaning
from bayescheck.derivations.syntax import Numeral, Syntax, names
from bayescheck.derivations.tree import ONE, Apply, Call, Entry, Expr, Known, Number, Over


def is_numerical(side: Syntax) -> bool:
    return names(side) <= {"·", "/", "e", "∞", "I"}


def lone_meaning(side: Expr) -> Meaning | None:
    """Return the model's symbol that a side is, apart from an index, arguments or a power."""
    match side:
        case Known(meaning):
            return meaning
        case (
            Call(inner)
            | Entry(inner)
            | Apply("power" | "transpose", (inner, *_))
            | Apply("divide", (Number(), inner))
        ):
            return lone_meaning(inner)
    return None


def excuse(claim: Claim, outcome: Outcome, displayed: bool, at_mode: bool) -> str:
    link = outcome.link
    if link is None:
        return ""
    meaning = lone_meaning(link.left) if claim.is_first else None
    is_result = meaning is not None and meaning.kind in ("result", "density")
    if claim.sign == "≈" and not (at_mode and link.states):
        return "The sides are not equal, and how close an approximation is cannot be checked."
    if meaning and is_numerical(claim.right) and not (is_result and displayed):
        return "It gives a symbol a particular value, which is a setting and not a claim."
    if (
        meaning
        and not displayed
        and heads.head(claim.right)
        and (not is_result or not link.uses.meanings - {meaning} - _sizes(link.uses.meanings))
    ):
        return "It sets one symbol equal to another, which is a special case and not a claim."
    if meaning and meaning.chosen:
        return "It makes a choice, such as of the basis, that the probes do not share."
    if doubt := link.uses.doubt or (outcome.seen is None and link.uses.shape_doubt):
        return f"It is false as it was read, but the reading is not certain. {doubt}."
    if outcome.seen is None:
        return ""
    if claim.sign == "∝" and (claim.is_logarithm or not link.is_density) and outcome.seen.is_affine:
        return "It holds only if ∝ hides a constant term as well as a factor. Write + const."
    if (
        meaning
        and meaning.kind == "density"
        and not meaning.parts
        and _has_only_results(link.right)
    ):
        return "It gives the posterior's symbols to another distribution. Map them with --symbol."
    if (
        meaning
        and (other := lone_meaning(link.right))
        and other.parts
        and not meaning.parts
        and other.needs == meaning.needs
    ):
        return "It takes the posterior as a new prior, which is a change of name and not a claim."
    if link.has_zero_side and link.uses.differentiates:
        return "It sets a derivative to zero, at a point that is none of this model's optima."
    if claim.right == Numeral("1") and link.right == ONE and isinstance(link.left, Over):
        return "It sets a sum to 1, which is a condition that the probes do not meet."
    return ""


def _sizes(meanings: set[Meaning]) -> set[Meaning]:
    return {meaning for meaning in meanings if meaning.key in ("N", "M")}


def _has_only_results(side: Expr) -> bool:
    """Is it a Gaussian such as N(w|μ, Σ), with a lone result for each parameter?"""
    parameters = side.arguments[1:] if isinstance(side, Apply) and side.function == "𝓝" else [side]
    return len(parameters) > 1 and all(
        isinstance(p, Known) and p.meaning.kind == "result" for p in parameters
    )
