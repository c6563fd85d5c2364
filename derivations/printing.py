"""An expression in plain text, with every bracket that it takes to show how it was read."""

from bayescheck.derivations.tree import (
    Apply,
    Call,
    Constant,
    Defined,
    Derivative,
    Entry,
    Expr,
    Extremum,
    Eye,
    Integral,
    Known,
    Local,
    Number,
    Over,
    Product,
    Sum,
)

_INFIX = {"divide": "/", "dot": "·"}
_HELD = {"none": "", "means": ", the mean held fixed", "all": ", the results held fixed"}


def show(node: Expr) -> str:
    match node:
        case Number(value):
            return "π" if abs(value - 3.141592653589793) < 1e-15 else f"{value:g}"
        case Constant():
            return "const"
        case Eye(axis):
            return f"I_{axis}" if axis else "I"
        case Known(meaning, text):
            return text or meaning.key
        case Defined(definition):
            return definition.text
        case Local(name):
            return name
        case Call(body, text=text):
            return text or show(body)
        case Sum(signs, terms):
            shown = [f"({show(t)})" if isinstance(t, Sum) else show(t) for t in terms]
            text = " ".join(f"{'+−'[s < 0]} {t}" for s, t in zip(signs, shown, strict=True))
            return text[2:] if signs[0] > 0 else "−" + text[2:]
        case Product(factors):
            return " ".join(_factor(factor) for factor in factors)
        case Entry(base, indices):
            return f"{_tight(base)}[{', '.join(map(show, indices))}]"
        case Over(kind, index, body, limits, skipped):
            span = index + (f"={show(limits[0])}..{show(limits[1])}" if limits else "")
            span += f", not {show(skipped)}" if skipped else ""
            return f"{ {'sum': 'Σ', 'prod': 'Π'}.get(kind, kind) }[{span}]({show(body)})"
        case Derivative(body, by, _, held):
            return f"∂[{show(by)}{_HELD[held]}]({show(body)})"
        case Integral(body, variable):
            return f"∫({show(body)})d{variable}"
        case Extremum(body, variable, sign):
            return f"arg{'max' if sign > 0 else 'min'}[{variable}]({show(body)})"
    return _application(node)


def _application(node: Apply) -> str:
    first = node.arguments[0]
    match node.function:
        case "transpose" if isinstance(first, Apply) and first.function == "transpose":
            return _tight(first.arguments[0])
        case "transpose":
            return f"{_tight(first)}ᵀ"
        case "power":
            exponent = _tight(node.arguments[1])
            return _tight(first) + {"-1": "⁻¹", "2": "²"}.get(exponent, f"^{exponent}")
        case "divide" | "dot":
            return _INFIX[node.function].join(map(_tight, node.arguments))
        case "bars":
            return f"|{show(first)}|"
        case "norm":
            return f"‖{show(first)}‖"
        case "beside":
            return f"[{', '.join(map(show, node.arguments))}]"
    return f"{node.function}({', '.join(map(show, node.arguments))})"


def _factor(node: Expr) -> str:
    is_loose = isinstance(node, Sum) or (isinstance(node, Apply) and node.function in _INFIX)
    return f"({show(node)})" if is_loose else show(node)


def _tight(node: Expr) -> str:
    is_power = isinstance(node, Apply) and node.function == "power"
    return f"({show(node)})" if is_power or isinstance(node, Product) else _factor(node)
