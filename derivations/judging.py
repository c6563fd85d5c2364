"""The verdict on one reading of one step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bayescheck.comparisons.record import StepVerdict
from bayescheck.derivations.algebra import Shapes
from bayescheck.derivations.comparing import Comparison, Link, Stated, Trial, compare
from bayescheck.derivations.counterexamples import counterexample
from bayescheck.derivations.faults import Misfit, PastLimit, Undefined, Unreadable
from bayescheck.derivations.tree import Known
from bayescheck.derivations.trials import Trials


@dataclass(frozen=True)
class Outcome:
    verdict: StepVerdict
    message: str = ""
    link: Link | None = None
    remark: str = ""  # on how it was read
    seen: Comparison | None = None  # None if there were no values to compare
    at: int | None = None
    is_conditional: bool = False


@dataclass(frozen=True)
class Judge:
    """Tries steps under what the text has said so far."""

    trials: Trials
    stated: Stated  # its results that may be wrong
    asked: frozenset[str]
    is_optimising: bool = False  # it has set a derivative to zero

    def outcome(self, link: Link) -> Outcome:
        trials = self.trials.usual(self.asked)
        stated = self.stated if link.uses.meanings & self.stated.keys() else {}
        mine = _tried(link, trials, stated)
        if mine.verdict == "holds" or not stated:
            return mine
        if _tried(link, trials, {}).verdict == "holds":
            return self.inherited(mine)
        return mine

    def inherited(self, outcome: Outcome) -> Outcome:
        assert outcome.link is not None
        earlier = sorted(
            {d.text for m, d in self.stated.items() if m in outcome.link.uses.meanings}
        )
        message = f"The step is right, but it uses the wrong {' and '.join(earlier)} from before."
        return replace(outcome, verdict="inherited", message=message)

    def at_an_optimum(self, outcome: Outcome, is_update: bool) -> Outcome | None:
        """Return the verdict on a false step, if it is a condition that an optimum meets."""
        link, notation = outcome.link, self.trials.notation
        if link is None or link.up_to or outcome.seen is None:
            return None
        for optimum in notation.optima:
            trials = self.trials.at(optimum, self.asked)
            for stated in (self.stated, {}) if self.stated else ({},):
                there = _tried(link, trials, stated)
                if there.verdict != "holds" or there.seen is None:
                    continue
                # 2∇E = ∇E is true at the mode too, but only as 0 = 0.
                if there.seen.vanishes and not link.has_zero_side:
                    return None
                is_plain = (
                    link.has_zero_side
                    or is_update
                    or notation.variables[0].name not in link.uses.variables
                )
                is_laplace = notation.at_mode and any(
                    m.kind == "result" for m in link.uses.meanings
                )
                is_solved = isinstance(link.left, Known) and link.left.meaning.kind == "free"
                is_vector = there.seen.left.shape[-2:] != (1, 1) and not link.states
                if not (is_plain or is_laplace or is_solved or is_vector):
                    return None
                # w = βSΦᵀt may be the mode, or a slip for m.
                is_ridge = is_solved and not any(m.kind == "result" for m in link.uses.meanings)
                if optimum.is_approximate or not (
                    is_plain or is_laplace or is_ridge or self.is_optimising
                ):
                    return replace(
                        outcome, verdict="unread", message=f"It is true only {optimum.words}."
                    )
                there = replace(there, remark=f"true {optimum.words}", is_conditional=True)
                return self.inherited(there) if self.stated and not stated else there
        return None

    def explained(self, outcome: Outcome) -> Outcome:
        """Give a step whose sides differ its counterexample."""
        if outcome.message or outcome.link is None or outcome.seen is None:
            return outcome
        small = self.trials.small(self.asked)
        return replace(
            outcome, message=counterexample(outcome.link, small, self.stated, outcome.seen)
        )


def _tried(link: Link, trials: Sequence[Trial], stated: Stated) -> Outcome:
    outcome, reason = None, "there is no problem to try it on"
    for trial in trials:
        try:
            seen = compare(link, trial, stated)
        except Undefined as fault:
            reason = str(fault)
            continue
        except Misfit as fault:
            return Outcome("wrong", misfit_message(fault, trial), link)
        except PastLimit:
            raise  # No other reading would be less work.
        except Unreadable as fault:
            return unread(fault, link)
        if not seen.holds:
            return Outcome("wrong", link=link, seen=seen)
        remark = f"up to a constant {link.up_to} in {seen.constant_in.replace('t*', 't')}" * bool(
            link.up_to
        )
        outcome = outcome or Outcome("holds", link=link, remark=remark, seen=seen)
    return outcome or unread(Unreadable(reason), link)


def misfit_message(fault: Misfit, trial: Trial) -> str:
    words = fault.worded(trial.world.axes) if isinstance(fault, Shapes) else str(fault)
    return f"The shapes do not fit: {words}."


def unread(fault: Unreadable, link: Link | None = None) -> Outcome:
    return Outcome("unread", f"{fault}.", link, at=fault.at)
