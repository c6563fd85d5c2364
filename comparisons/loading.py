"""Finding the formulas in a file, or among keyword arguments."""

import contextlib
import inspect
import sys
import traceback
import types
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from bayescheck.comparisons.case import named_probes
from bayescheck.comparisons.claims import Formula, rests_on
from bayescheck.comparisons.model import Model
from bayescheck.problems.errors import InputError, closest, unknown
from bayescheck.problems.text import read_text

MODULE = "bayescheck_formulas"


def from_keywords(model: Model, claims: Mapping[str, Any], rtol: float) -> dict[str, Formula]:
    """Return a formula for each keyword: a function, or plain numbers."""
    formulas = {}
    for name, claim in claims.items():
        if name not in model.quantities:
            raise unknown(f"quantity of {model.name}", name, model.quantities)
        formulas[name] = (
            _from_function(model, name, claim) if callable(claim) else _constant(name, claim, rtol)
        )
    for name in formulas:
        rests_on(name, formulas)
    return formulas


def from_file(model: Model, path: Path) -> tuple[dict[str, Callable[..., Any]], list[str]]:
    """Run a Python file. Return its functions that are named for quantities, and notes."""
    source = read_text(path)
    module = types.ModuleType(MODULE)
    module.__file__ = str(path)
    sys.modules[MODULE] = module  # Dataclasses look their module up.
    try:
        code = compile(source, path, "exec", dont_inherit=True)
        with beside(path):
            exec(code, vars(module))
    except SyntaxError as error:
        raise InputError(f"{path}:{error.lineno}: {error.msg}. Mend the Python first.") from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = [frame.lineno for frame in frames if frame.filename == str(path)][-1:] or [1]
        raise InputError(
            f"{path}:{line[0]}: running the file raises {error!r}. Mend it, or move it under "
            "`if __name__ == '__main__':`."
        ) from None
    finally:
        del sys.modules[MODULE]
    defined = vars(module)
    found = {name: defined[name] for name in model.quantities if callable(defined.get(name))}
    strays = _unused_functions(defined, str(path), code, found)
    for name, function in strays.items():
        if match := closest(name, model.quantities.keys() - found.keys(), cutoff=0.8):
            raise InputError(
                f'{_location(function)}: "{name}" is not a quantity of {model.name}. Did you mean '
                f'"{match}"? If it is only a helper, start its name with an underscore.'
            )
    if not found:
        raise InputError(
            f"{path} has no formula. Define a function named one of: {', '.join(model.quantities)}."
        )
    unchecked = [*strays, *(name for name in model.quantities if name in defined.keys() - found)]
    note = f"Not checked, as no function named for a quantity: {', '.join(unchecked)}."
    return found, [note] if unchecked else []


@contextlib.contextmanager
def beside(path: Path) -> Iterator[None]:
    """Let a file import its neighbours, as it could if it were run as a script."""
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)
    try:
        yield
    finally:
        sys.path.remove(folder)


def _from_function(model: Model, name: str, function: Callable[..., Any]) -> Formula:
    location = _location(function)
    known = [*model.inputs, *model.quantities]
    signature = inspect.signature(function).parameters.values()
    parameters: list[str] = []
    for parameter in signature:
        if parameter.kind is parameter.VAR_KEYWORD:
            parameters += next(iter(named_probes(model, frozenset()).values())).inputs
        elif parameter.name in known:
            parameters.append(parameter.name)
        elif (
            parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL
        ):
            raise unknown(f"parameter of {name}", parameter.name, known, where=location)
    positional = [p.name for p in signature if p.kind is p.POSITIONAL_ONLY and p.name in known]

    def by_position(**given: Any) -> Any:
        return function(*[given.pop(one) for one in positional], **given)

    called = by_position if positional else function
    return Formula(name, called, tuple(dict.fromkeys(parameters)), location)


def _constant(name: str, numbers: Any, rtol: float) -> Formula:
    return Formula(name, lambda: numbers, (), fixed=True, rtol=rtol)


def _location(function: Callable[..., Any]) -> str:
    inner = inspect.unwrap(getattr(function, "func", function))
    code = getattr(inner, "__code__", None)
    if code is None:
        return ""
    file = Path(code.co_filename)
    shown = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
    return f"{shown}:{code.co_firstlineno}"


def _unused_functions(
    defined: Mapping[str, Any], file: str, code: types.CodeType, found: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the file's public functions that are no formula and that no other function calls."""
    used = {name for inner in _nested(code) for name in inner.co_names}
    return {
        name: value
        for name, value in defined.items()
        if inspect.isfunction(value)
        and value.__code__.co_filename == file
        and not name.startswith(("_", "test"))
        and name not in {*used, "main"}
        and value not in found.values()
    }


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield constant
            yield from _nested(constant)
