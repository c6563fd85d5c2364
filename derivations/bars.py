"""Pairs up brackets, and tells apart the bars of |A|, ‖w‖ and p(w|t)."""

from bayescheck.derivations import faults
from bayescheck.derivations.faults import PastLimit, Unreadable
from bayescheck.derivations.spelling import Token
from bayescheck.derivations.statements import CLOSERS, OPENERS

_ENDS_OPERAND = frozenset({"NAME", "NUMBER", "BANG", "RBAR", "RNORM", *CLOSERS})


def with_bars(tokens: list[Token]) -> list[Token]:
    """Check the brackets, and decide which bars open, close or condition."""
    out: list[Token] = []
    levels: list[tuple[Token | None, list[int]]] = [(None, [])]
    for token in tokens:
        opener, marks = levels[-1]
        if token.kind in OPENERS:
            levels.append((token, []))
            if len(levels) > faults.NESTING:
                raise PastLimit(f"it is nested past the limit of {faults.NESTING} levels", token.at)
        elif token.kind in CLOSERS:
            paired = {"CLOSE": "OPEN", "RB": "LB", "RMAT": "LMAT"}[token.kind]
            if (
                opener is None
                or opener.kind != paired
                or (paired == "OPEN" and opener.text != token.text)
            ):
                raise Unreadable("the brackets do not pair up", token.at)
            if token.kind == "RMAT" and out[-1].kind == "ROW":
                out.pop()
            _settle(out, levels.pop()[1])
        elif token.kind in ("BAR", "NORM") or token.text == ";":
            marks.append(len(out))
        elif token.kind == "GAP" or (
            token.kind in ("ROW", "COLUMN") and not (opener and opener.kind == "LMAT")
        ):
            continue
        out.append(token)
    if opener := levels[-1][0]:
        raise Unreadable("a bracket is never closed", opener.at)
    _settle(out, levels[0][1])
    return [token for token in out if token.kind]


def _settle(out: list[Token], marks: list[int]) -> None:
    """Give kinds to the bars and semicolons within one pair of brackets."""

    def become(position: int, kind: str) -> None:
        out[position] = out[position]._replace(kind=kind)

    def kind_at(position: int) -> str:
        return out[position].kind if 0 <= position < len(out) else ""

    bars = [position for position in marks if out[position].kind == "BAR"]
    if len(bars) % 2:
        if kind_at(bars[-1] + 1) == "SUB":
            become(bars[-1], "NAME")
        else:
            become(next((p for p in bars if kind_at(p - 1) in _ENDS_OPERAND), bars[0]), "MID")
    elif semicolons := [position for position in marks if out[position].text == ";"]:
        become(semicolons[0], "MID")
    opened: list[str] = []
    for position in marks:
        kind = kind_at(position)
        if kind not in ("BAR", "NORM"):
            continue
        can_close = (kind_at(position - 1) or kind_at(position - 2)) in _ENDS_OPERAND and opened
        if kind == "BAR" == kind_at(position + 1) and not (can_close and opened[-1] == "BAR"):
            kind = "NORM"
            become(position + 1, "")
        if can_close and opened[-1] == kind:
            become(position, "R" + opened.pop())
        else:
            become(position, "L" + kind)
            opened.append(kind)
