"""From what is written to what it means: runs of factors, and the functions among them."""

from collections.abc import Sequence

from bayescheck.derivations import densities, operators
from bayescheck.derivations.brackets import atom, sized, with_powers, with_scripts
from bayescheck.derivations.distributions import DISTRIBUTIONS
from bayescheck.derivations.faults import Unreadable
from bayescheck.derivations.sums import Items, big_operator, repeated
from bayescheck.derivations.symbols import SymbolReader, is_name
from bayescheck.derivations.syntax import (
    Group,
    Name,
    Run,
    Scripted,
    Syntax,
    Terms,
    items_of,
    label,
    names,
    offset,
    run_of,
    scripted,
    word,
)
from bayescheck.derivations.terms import FUNCTION_NAMES, PREFIXES, constant, is_normaliser, sum_of
from bayescheck.derivations.tree import (
    ONE,
    Apply,
    Expr,
    Number,
    Over,
    Product,
    apply,
    product,
)

_SYNONYMS = {"N": "𝓝", "G": "Gam", "Γ": "Gam", "𝓖": "Gam", "𝓑": "Beta", "𝓓": "Dir"}


class Reader(SymbolReader):
    subject: Syntax | None = None  # the variable of a distribution that names none

    def read(self, node: Syntax) -> Expr:
        if isinstance(node, Terms):
            return sum_of(self, node)
        return self._run(items_of(node))

    def _run(self, items: Items) -> Expr:
        if len(items) > 1 and word(items[-1]) == "|":
            return operators.evaluated_at(self, self._run(items[:-1]), items[-1])
        if len(items) == 1 and word(items[0]) == "const":
            return constant(self, False)
        factors: list[Expr] = []
        while items:
            if is_name(items[0], "/", "·") and (not factors or len(items) < 2):
                raise Unreadable("an operand is missing", offset(items[0]))
            if is_name(items[0], "/"):
                below, items = self._denominator(items[1:], factors)
                factors = [apply("divide", product(factors), below)]
            elif is_name(items[0], "·"):
                end = next(
                    (
                        p
                        for p in range(2, len(items))
                        if is_name(items[p], "·", "/") or word(items[p]) in PREFIXES
                    ),
                    len(items),
                )
                if (
                    word(items[1]) in PREFIXES
                    or word(items[1]) == "const"
                    or operators.derivative_fraction(items[1])
                ):
                    items = items[1:]
                else:
                    factors, items = (
                        [apply("dot", product(factors), self._run(items[1:end]))],
                        items[end:],
                    )
            else:
                factor, items = self._factor(items)
                factors.append(factor)
        return product(factors)

    def _denominator(self, items: Items, above: list[Expr]) -> tuple[Expr, Items]:
        """a/bc is ambiguous, unless bc is 2π or c begins with an operator."""
        if [label(item) for item in items[:2]] == ["2", "π"]:
            items = (Group("(", (Run(tuple(items[:2])),)), *items[2:])
        below, rest = self._factor(items)
        end = next(
            (p for p, item in enumerate(rest) if is_name(item, "·", "/") or word(item) in PREFIXES),
            len(rest),
        )
        if not end:
            return below, rest
        # Nobody who writes 1/2 wᵀw means to divide by wᵀw.
        is_coefficient = (
            isinstance(below, Number)
            and above[-1] == ONE
            and any("T" in names(item) or label(item).startswith(("‖", "(")) for item in rest[:end])
        )
        if is_coefficient or not self.choices.pick(
            ("slash", id(items[-1]), len(rest)), (False, True), strict=True
        ):
            return below, rest
        return Product((below, self._run(rest[:end]))), rest[end:]

    def _factor(self, items: Items) -> tuple[Expr, Items]:
        """Read the factor that `items` begins with, and return the items after it."""
        item, name = items[0], word(items[0])
        following = scripted(items[1]) if len(items) > 1 else None
        group = (
            following.base
            if following and isinstance(following.base, Group) and following.base.kind in "(["
            else None
        )
        at = offset(item) or 0
        if big_operator(item):
            return repeated(self, items)
        if name == "int":
            return operators.integral(self, items)
        if name in ("arg", "argmax", "argmin"):
            return operators.extremum(self, items)
        if name in ("∇", "∂"):
            variables, rest = operators.gradient_variables(self, items)
            return self._derivative(variables, rest, at)
        if fraction := operators.derivative_fraction(item):
            if fraction[0]:
                return operators.derivative(
                    self, run_of(list(fraction[0])), fraction[1], at
                ), items[1:]
            return self._derivative(fraction[1], items[1:], at)
        if name == "const" or is_normaliser(self, items):
            return constant(self, True), items[1:]
        is_own = self.glossary.defined(name + "()", False) is not None
        if name in FUNCTION_NAMES and not is_own:
            return self._function(name, items)
        if (
            name == "e"
            and scripted(item).sups
            and not self.glossary.defined("e", False)
            and label(scripted(item).sups[0]) != "T"
        ):
            first, *others = scripted(item).sups
            return with_powers(self, self._exponential(first), others), items[1:]
        if (
            group
            and following
            and not is_own
            and (value := self._applied(scripted(item), group, at))
        ):
            return with_scripts(self, value, following), items[2:]
        if not name:
            return with_scripts(
                self, atom(self, scripted(item)), scripted(item), bool(items[1:])
            ), items[1:]
        value, powers, is_call = self.symbol(item, group)
        value = with_powers(self, value, powers)
        return (
            (with_scripts(self, value, following), items[2:])
            if is_call and following
            else (value, items[1:])
        )

    def _applied(self, item: Scripted, group: Group, at: int) -> Expr | None:
        """Return the density, distribution, moment or function that a call is, if any."""
        name = word(item)
        if self.glossary.meanings(name + self.signature(group), False):
            return None
        if name in ("p", "P") and not item.sups:
            return densities.density(
                self, group, at, loose=label(item.sub) == densities.ANY_CONDITIONS
            )
        listed = len(group.items) + len(group.given) > 1
        if (named := _SYNONYMS.get(name, name) if listed else name) in DISTRIBUTIONS:
            return densities.distribution(self, named, group, self.subject, at)
        if name in ("𝔼", "var", "cov") or (
            name == "E" and group.kind == "[" and not self.glossary.defined("E", False)
        ):
            return densities.moment(self, "𝔼" if name == "E" else name, group, at)
        function = (
            "Γ" if name == "Gam" else self.notation.functions.get(name, name if name == "Γ" else "")
        )
        if function and not item.sub and not item.sups and (function == "B" or not listed):
            return Apply(function, tuple(self.read(node) for node in group.items))
        return None

    def _derivative(self, variables: Sequence[Syntax], items: Items, at: int) -> tuple[Expr, Items]:
        if not items:
            raise Unreadable("nothing follows the derivative", at)
        end = next((p + 1 for p, item in enumerate(items) if _is_bracketed(item)), len(items))
        if end < len(items):
            end = self.choices.pick(("reach", id(items[0])), (len(items), end))
        body = run_of(list(items[:end]))
        call = items[1] if end == 2 and word(items[0]) else None
        if (
            isinstance(call, Group)
            and call.kind == "("
            and len(call.items) == 1
            and word(call.items[0])
            and not call.given
        ):
            usual = Name(self.notation.variables[0].name)
            if word(call.items[0]) in (
                "m",
                "μ",
                usual.text,
                usual.text + "\u0302",
            ) and not self.variable_named(call.items[0]):
                # ∇E(m) is the gradient at m.
                slope = operators.derivative(
                    self, Run((items[0], Group("(", (usual,)))), variables, at
                )
                return operators.evaluated_at(
                    self, slope, Scripted(Name("|"), call.items[0])
                ), items[end:]
        return operators.derivative(self, body, variables, at), items[end:]

    def _exponential(self, node: Syntax) -> Expr:
        before, self.in_exponent = self.in_exponent, True
        value, self.uses.exponentiates = apply("exp", self.read(node)), True
        self.in_exponent = before
        return value

    def _function(self, name: str, items: Items) -> tuple[Expr, Items]:
        operator, rest = scripted(items[0]), items[1:]
        if name == "exp" and len(operator.sups) == 1 and not (rest and _is_bracketed(rest[0])):
            return self._exponential(operator.sups[0]), rest
        if not rest or label(operator.sub) not in ("", "e"):
            raise Unreadable(f"this use of {name} is not understood", offset(operator))
        first, outside = scripted(rest[0]), Scripted(Name(""))
        end = 1
        if not _is_bracketed(first) or (name == "ln" and first.sups):
            # ln 2π is ln(2π), and ln (2π)^N is the logarithm of the power.
            ends = (p for p in range(1, len(rest)) if word(rest[p]) == name or word(rest[p]) == "|")
            end = next(ends, len(rest))
            end -= end > 1 and is_name(rest[end - 1], "·")
            if end > 1 and isinstance(first.base, Group) and first.base.kind != "frac":
                end = self.choices.pick(("reach", id(rest[0])), (end, 1))
            argument = run_of(list(rest[:end]))
        else:
            argument, outside = first.base, first
        if name == "exp":
            value = self._exponential(argument)
        elif name == "diag":
            value = apply(name, self._diagonal(argument))
        else:
            value = apply(
                name, sized(self, argument) if name in ("det", "tr") else self.read(argument)
            )
        return with_powers(self, with_scripts(self, value, outside), operator.sups), rest[end:]

    def _diagonal(self, node: Syntax) -> Expr:
        """diag(αᵢ) lists the entries over the index."""
        before = list(self.free_indices)
        self.free_indices = []
        value = self.read(node)
        inside, self.free_indices = self.free_indices, before
        if len(inside) > 1:
            raise Unreadable("diag has more than one index to run over", offset(node))
        return Over("column", inside[0], value) if inside else value


def _is_bracketed(item: Syntax) -> bool:
    base = scripted(item).base
    return isinstance(base, Group) and base.kind in "([{"
