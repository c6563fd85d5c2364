"""The value of an expression in a scope."""

from dataclasses import replace

import numpy as np

from bayescheck.derivations import algebra, calculus
from bayescheck.derivations.algebra import Identity, Point, Shapes, Value, Zero, array, matrix
from bayescheck.derivations.distributions import DISTRIBUTIONS
from bayescheck.derivations.faults import Undefined, Unreadable
from bayescheck.derivations.functions import FUNCTIONS, log_determinant
from bayescheck.derivations.indexing import argument, entry, over
from bayescheck.derivations.meanings import Meaning
from bayescheck.derivations.scopes import Index, Scope
from bayescheck.derivations.tree import (
    Apply,
    Call,
    Constant,
    Defined,
    Definition,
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


def evaluate(node: Expr, scope: Scope) -> Value:
    value = _value(node, scope)
    scope.budget.spend(value.size if isinstance(value, np.ndarray) else 0)
    return value


def _value(node: Expr, scope: Scope) -> Value:
    match node:
        case Known(meaning):
            return _known(meaning, scope)
        case Apply():
            return _application(node, scope)
        case Product(factors):
            return algebra.multiply([evaluate(factor, scope) for factor in factors])
        case Number(value):
            return matrix(value) if value else Zero()
        case Sum(signs, terms):
            return algebra.add(signs, [evaluate(term, scope) for term in terms])
        case Defined(definition):
            return _defined(definition, scope)
        case Call(body, variables, names):
            inner = scope.with_variables({k: evaluate(v, scope) for k, v in variables})
            if names:
                inner = inner.with_locals({k: argument(v, scope, evaluate) for k, v in names})
            return evaluate(body, inner)
        case Entry():
            return entry(node, scope, evaluate)
        case Over():
            return over(node, scope, evaluate)
        case Local(name):
            local = scope.locals[name]
            return (
                local.numbers[..., None, None].astype(float) if isinstance(local, Index) else local
            )
        case Eye(axis):
            if not axis:
                return Identity(matrix(1))
            size = scope.world.axes.get(axis, list(scope.world.axes.values())[-1])
            algebra.make_room(size**2)
            return np.eye(size)
        case Constant(is_factor):
            return matrix(1) if is_factor else Zero()
        case Derivative():
            return calculus.derivative(node, scope, evaluate)
        case Integral():
            return calculus.integral(node, scope, evaluate)
        case Extremum():
            return calculus.extremum(node, scope, evaluate)


def _known(meaning: Meaning, scope: Scope) -> Value:
    world = scope.world
    if meaning in world.held and world.origin:
        return _known(meaning, scope.in_world(world.origin))
    if meaning in scope.stated:
        return _defined(scope.stated[meaning], scope)
    cache = scope.cache if meaning.needs else world.values
    if meaning not in cache:
        if missing := [name for name in meaning.needs if name not in scope.variables]:
            raise Undefined(f"it depends on the free variable {missing[0]}")
        given = [scope.variables[name] for name in meaning.needs]
        if meaning.kind != "free":
            given = [_in_place_of(name, scope) for name in meaning.needs]
        value = meaning.value(world.state, *given)
        cache[meaning] = value if isinstance(value, Point | Zero) else matrix(value)
    return cache[meaning]


def _in_place_of(name: str, scope: Scope) -> Value:
    """Return a variable's value, having checked that what was put in its place can stand there."""
    value, usual = scope.variables[name], (scope.root or scope).variables.get(name)
    if isinstance(usual, Point) and not isinstance(value, Point):
        raise Unreadable(f"only an input can stand in place of {name}")
    if isinstance(usual, np.ndarray):
        value = array(value, usual)
        if value.shape[-2:] != usual.shape[-2:]:
            raise Shapes(f"{{}} stands in place of {name}, which is {{}}", value, usual)
    return value


def _defined(definition: Definition, scope: Scope) -> Value:
    if not definition.is_closed:
        return evaluate(definition.body, scope)
    if definition in _home(definition, scope).cache:
        return _home(definition, scope).cache[definition]
    # Earliest first and without recursion, so that a long chain of definitions has no depth.
    waiting = [(definition, iter(definition.uses.definitions))]
    while waiting:
        current, earlier = waiting[-1]
        needed = next((d for d in earlier if d.is_closed and d not in _home(d, scope).cache), None)
        if needed:
            waiting.append((needed, iter(needed.uses.definitions)))
            scope.budget.spend(0)
            continue
        home = _home(waiting.pop()[0], scope)
        home.cache[current] = evaluate(current.body, replace(home, by_entry=False))
    return _home(definition, scope).cache[definition]


def _home(definition: Definition, scope: Scope) -> Scope:
    return scope.root if scope.root and not scope.moved & definition.uses.variables else scope


def _application(node: Apply, scope: Scope) -> Value:
    function, first = node.function, node.arguments[0]
    if function == "ln" and isinstance(first, Apply):  # These would overflow on the way.
        if first.function == "exp":
            return evaluate(first.arguments[0], scope)
        if first.function == "Γ":
            return evaluate(Apply("lnΓ", first.arguments), scope)
        if first.function in ("det", "bars"):
            inside = array(evaluate(first.arguments[0], scope))
            if inside.shape[-1] == inside.shape[-2] > 1:
                return log_determinant(inside)
            return np.log(array(FUNCTIONS[first.function](inside)))
    inner = replace(scope, by_entry=True) if function == "diag" else scope
    values = [evaluate(operand, inner) for operand in node.arguments]
    if function in ("power", "divide"):
        vector = values[function == "divide"]
        if scope.by_entry and isinstance(vector, np.ndarray) and vector.shape[-1] == 1:
            by_entry = np.power if function == "power" else np.divide
            return np.asarray(by_entry(array(values[0]), array(values[1])))
        operation = algebra.power if function == "power" else algebra.divide
        return operation(values[0], values[1], scope.budget.on_probe)
    if function in DISTRIBUTIONS:
        return DISTRIBUTIONS[function][0](*values)
    return FUNCTIONS[function](*values)
