"""From what is written to what it means: sums, runs of factors, brackets and powers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from bayescheck.derivations import densities, ellipses, operators
from bayescheck.derivations.distributions import DISTRIBUTIONS
from bayescheck.derivations.faults import Unreadable
from bayescheck.derivations.operators import Items, big_operator, loose_indices
from bayescheck.derivations.symbols import SymbolReader, is_name
from bayescheck.derivations.syntax import (
    Group,
    Name,
    Numeral,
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
from bayescheck.derivations.tree import (
    ONE,
    Apply,
    Constant,
    Entry,
    Expr,
    Eye,
    Number,
    Over,
    Product,
    Sum,
    apply,
    power,
    product,
)

_FUNCTIONS = frozenset({"ln", "exp", "det", "tr", "diag", "sin", "cos", "tanh", "sigmoid"})
_PREFIXES = _FUNCTIONS | {"sum", "prod", "int", "∇", "arg", "argmax", "argmin"}
_CONSTANTS = frozenset({"C", "c", "K", "k", "Z"})
_SYNONYMS = {"N": "𝓝", "G": "Gam", "Γ": "Gam", "𝓖": "Gam", "𝓑": "Beta", "𝓓": "Dir"}


class Reader(SymbolReader):
    subject: Syntax | None = None  # the variable of a distribution that names none
    in_exponent = False

    def read(self, node: Syntax) -> Expr:
        if isinstance(node, Terms):
            return self._terms(node)
        return self._run(items_of(node))

    def _terms(self, node: Terms) -> Expr:
        signs, items = list(node.signs), list(node.items)
        if any(map(ellipses.is_dots, items)) and min(signs) > 0:
            parts = self._listed(items, "sum")
            return Sum((1,) * len(parts), tuple(parts))
        first = items_of(items[0])
        if word(first[0]) in ("arg", "argmax", "argmin") and len(items) > 1 and signs[0] > 0:
            count = 1 + (word(first[0]) == "arg")
            body = Terms(node.signs, (run_of(first[count:]), *items[1:]))
            if len(first) == count:  # argmin -ln p
                body = Terms(node.signs[1:], node.items[1:])
            return self._run((*first[:count], Group("(", (body,))))
        if self.notation.weight_for_each_row and label(node) == "N+1":
            return self.read(
                self.choices.pick("weights", [Name("M"), Run((Group("+", node.items),))])
            )
        terms: list[Expr] = []
        while len(terms) < len(items):
            position = len(terms)
            self._widen_sum(signs, items, position)
            is_constant = (
                position and position == len(items) - 1 and self._may_be_constant(items[-1])
            )
            terms.append(self._constant(False) if is_constant else self.read(items[position]))
        return Sum(tuple(signs), tuple(terms))

    def _may_be_constant(self, item: Syntax) -> bool:
        """Is a last term such as C or c₁ a constant of integration?"""
        first, *rest = items_of(item)
        if word(first) == "const":  # as in "terms independent of" w
            return all(word(part) not in ("·", *_PREFIXES) for part in rest)
        name, node = word(item), scripted(item)
        if name not in _CONSTANTS or name in self.bound or any(label(s) != "'" for s in node.sups):
            return False
        if loose_indices(item) or self.glossary.defined(label(item), False):
            return False
        return not self.glossary.meanings(label(item), False) or self.choices.pick(
            "constant", (False, True)
        )

    def _is_normaliser(self, items: Items) -> bool:
        """Is the first item a constant factor, such as Z or the C of C exp(…)?"""
        name = word(items[0])
        if name not in _CONSTANTS or name in self.bound or self.glossary.defined(name, False):
            return False
        after = [word(item) for item in items[1:] if not is_name(item, "·")][:1]
        return name == "Z" or (after in (["exp"], ["e"]) and not loose_indices(items[0]))

    def _constant(self, is_factor: bool) -> Expr:
        self.uses.up_to = "factor" if is_factor or self.in_exponent else "term"
        return Constant(is_factor)

    def _widen_sum(self, signs: list[int], items: list[Syntax], position: int) -> None:
        """Let Σₙ aₙ - bₙ reach over the terms that have its index."""
        run = items_of(items[position])
        start = next((p for p, item in enumerate(run) if big_operator(item) == "sum"), None)
        if start is None or start == len(run) - 1 or position == len(items) - 1:
            return
        indices = set(operators.summed_indices(self, run[start:])) - self.bound
        last = max(
            (
                p
                for p in range(position + 1, len(items))
                if indices & set(loose_indices(Run((items[p],))))
            ),
            default=0,
        )
        if last:
            inside = (run_of(run[start + 1 :]), *items[position + 1 : last + 1])
            body = Group("(", (Terms((1, *signs[position + 1 : last + 1]), inside),))
            items[position : last + 1] = [Run((*run[: start + 1], body))]
            del signs[position + 1 : last + 1]
            self.doubt("A sum with no brackets was taken to reach over the terms after it")

    def _run(self, items: Items) -> Expr:
        if len(items) > 1 and word(items[-1]) == "|":
            return operators.evaluated_at(self, self._run(items[:-1]), items[-1])
        if len(items) == 1 and word(items[0]) == "const":
            return self._constant(False)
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
                        if is_name(items[p], "·", "/") or word(items[p]) in _PREFIXES
                    ),
                    len(items),
                )
                if (
                    word(items[1]) in _PREFIXES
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
            (
                p
                for p, item in enumerate(rest)
                if is_name(item, "·", "/") or word(item) in _PREFIXES
            ),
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
            return operators.repeated(self, items)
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
        if name == "const" or self._is_normaliser(items):
            return self._constant(True), items[1:]
        is_own = self.glossary.defined(name + "()", False) is not None
        if name in _FUNCTIONS and not is_own:
            return self._function(name, items)
        if (
            name == "e"
            and scripted(item).sups
            and not self.glossary.defined("e", False)
            and label(scripted(item).sups[0]) != "T"
        ):
            first, *others = scripted(item).sups
            return self._powers(self._exponential(first), others), items[1:]
        if (
            group
            and following
            and not is_own
            and (value := self._applied(scripted(item), group, at))
        ):
            return self._scripts(value, following), items[2:]
        if not name:
            return self._scripts(
                self._atom(scripted(item).base), scripted(item), bool(items[1:])
            ), items[1:]
        value, powers, is_call = self.symbol(item, group)
        value = self._powers(value, powers)
        return (
            (self._scripts(value, following), items[2:])
            if is_call and following
            else (value, items[1:])
        )

    def _applied(self, item: Scripted, group: Group, at: int) -> Expr | None:
        """Return a density, a distribution, a moment or a function of the notation's, if it is one."""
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
        value = apply("exp", self.read(node))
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
                name, self._sized(argument) if name in ("det", "tr") else self.read(argument)
            )
        return self._powers(self._scripts(value, outside), operator.sups), rest[end:]

    def _diagonal(self, node: Syntax) -> Expr:
        """diag(αᵢ) lists the entries over the index."""
        before = list(self.free_indices)
        self.free_indices = []
        value = self.read(node)
        inside, self.free_indices = self.free_indices, before
        if len(inside) > 1:
            raise Unreadable("diag has more than one index to run over", offset(node))
        return Over("column", inside[0], value) if inside else value

    def _sized(self, node: Syntax) -> Expr:
        """In |αI| only the rest of the step can tell how large I is."""
        value = self.read(node)
        if not _is_multiple_of_identity(value):
            return value
        axes = ["weights", "N"] if "α" in names(node) else ["N", "weights"]
        return Product((value, Eye(self.choices.pick(("size", label(node)), axes))))

    def _atom(self, node: Syntax) -> Expr:
        if isinstance(node, Numeral):
            if node.bold and float(node.text):
                raise Unreadable(f"a bold {node.text} has no known length")
            return Number(float(node.text))
        if not isinstance(node, Group):
            return self.read(node)
        kind, items = node.kind, node.items
        if node.given or kind in ("=", "≠", "<", "∝", "≈", "∼", "←", "∈", "≐"):
            raise Unreadable(
                "a bar or a relation stands within brackets that are not a density's", offset(node)
            )
        match kind:
            case "frac":
                return apply("divide", *map(self.read, items))
            case "binom":
                return apply("binom", *map(self.read, items))
            case "root":
                return apply(
                    "power", self.read(items[1]), apply("divide", ONE, self.read(items[0]))
                )
            case "!":
                return apply("Γ", Sum((1, 1), (self.read(items[0]), ONE)))
            case "+":
                return Sum((1, 1), tuple(map(self.read, items)))
            case "|":
                return apply("bars", self._sized(items[0]))
            case "‖":
                return apply("norm", self.read(items[0]))
            case "⟨" if len(items) == 2:
                return apply("dot", *map(self.read, items))
            case "⟨":
                return densities.moment(self, "𝔼", node, offset(node) or 0)
            case "matrix":
                rows = self._listed(items, "column")
                return apply(
                    "transpose", apply("beside", *(apply("transpose", row) for row in rows))
                )
        if len(items) == 1:
            return self.read(items[0])
        columns = self._listed(items, "column")
        if any(map(ellipses.is_dots, items)):
            columns[-1] = apply("transpose", columns[-1])
        else:
            self.doubt("A list of a fixed length cannot be compared with the probes")
        row = apply("beside", *columns)
        is_column = kind != "row" and self.choices.pick(("list", id(node)), (True, False))
        return apply("transpose", row) if is_column else row

    def _listed(self, items: Sequence[Syntax], kind: Literal["sum", "column"]) -> list[Expr]:
        if not any(map(ellipses.is_dots, items)):
            return [self.read(item) for item in items]
        span = ellipses.as_range(items, self.bound)
        doubt = self.uses.doubt
        leading = [self.read(item) for item in span.leading]
        self.uses.doubt = doubt
        limits: tuple[Expr, Expr] | None = Number(span.low), self.read(span.high)
        if self.notation.weight_for_each_row and label(span.high) in ("N", "N+1") and not leading:
            limits = self.choices.pick(("weights", label(span.template)), (limits, None))
        with self.binding(span.index):
            return [*leading, Over(kind, span.index, self.read(span.template), limits)]

    def _scripts(self, value: Expr, item: Scripted, is_factor: bool = False) -> Expr:
        base = item.base
        if isinstance(base, Group) and base.kind == "{" and (item.sups or is_factor):
            self.doubt("Braces, which are not printed, were read as brackets")
        is_norm = isinstance(base, Group) and base.kind in ("‖", "|")
        if item.sub is not None and not (is_norm and label(item.sub) == "2"):
            if is_norm or not loose_indices(replace(item, base=Name("")), self.bound):
                raise Unreadable(f"the subscript {label(item.sub)} is not understood", offset(item))
            value = Entry(value, self.indices(item.sub))
        return self._powers(value, item.sups)

    def _powers(self, value: Expr, sups: Sequence[Syntax]) -> Expr:
        for sup in sups:
            text = label(sup)
            if text in ("T", "'") or (text == "t" and self.choices.pick("^t", (True, False))):
                value = apply("transpose", value)
            elif text == "-T":
                value = power(apply("transpose", value), -1)
            elif text == "†":
                gram = Product((apply("transpose", value), value))
                value = Product((power(gram, -1), apply("transpose", value)))
            elif text == "-1":
                value = power(value, -1)
            else:
                value = apply("power", value, self.read(sup))
        return value


def _is_bracketed(item: Syntax) -> bool:
    base = scripted(item).base
    return isinstance(base, Group) and base.kind in "([{"


def _is_multiple_of_identity(node: Expr) -> bool:
    match node:
        case Product(parts) | Apply("divide" | "power" | "dot", parts):
            return any(map(_is_multiple_of_identity, parts))
    return isinstance(node, Eye)
