"""A probe tests one instance of a statement. Its name and arguments are a witness, from which it can be run again.

Arguments reach a probe as they would after a trip through JSON, so a replay sees exactly what the check saw. Arrays
become lists and fractions become text such as "3/5". Four names are rebuilt: `phi` as an activation, `model` as a
model, `X` as an array if it holds floats, and `data` as the output of an experiment.
"""

import numbers
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from widelimit.checks.comparisons import Comparison
from widelimit.checks.experiments import Data, find_experiment
from widelimit.errors import InputError
from widelimit.theory.activations import Activation, activation
from widelimit.theory.models import Model, from_keywords

Probe = Callable[..., Comparison]
Function = TypeVar("Function", bound=Probe)
PROBES: dict[str, Probe] = {}

_REBUILD: dict[str, Callable[[Any], Any]] = {
    "phi": activation,
    "model": lambda keywords: from_keywords(**keywords),
    "X": lambda rows: np.array(rows) if np.array(rows).dtype.kind == "f" else rows,
    "data": lambda recipe: find_experiment(recipe["name"]).run(recipe["keywords"], recipe["sizes"], recipe["seed"]),
}


def _name(function: Probe) -> str:
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"


def probe(function: Function) -> Function:
    """Register a function of keywords that returns a `Comparison`, so that witnesses can name it."""
    PROBES[_name(function)] = function
    return function


def plain(value: Any) -> Any:
    """`value` as JSON-ready data."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Data):
        return plain(value.recipe)
    if isinstance(value, Activation):
        return value.name
    if isinstance(value, Model):
        return {name: plain(field) for name, field in vars(value).items() if field is not None}
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, numbers.Rational):
        return int(value.numerator) if value.denominator == 1 else str(value)
    if hasattr(value, "tolist"):  # a SymPy matrix
        return plain(value.tolist())
    raise TypeError(f"{value!r} cannot be stored; use numbers, text, lists, arrays, activations or models")


def call(function: Probe, arguments: dict[str, Any]) -> Comparison:
    """Run a probe on the stored form of `arguments`."""
    if PROBES.get(_name(function)) is not function:
        raise TypeError(f"{function.__name__} is not a probe; decorate it with @probe, under a name of its own")
    found = function(**{name: _rebuilt(name, value) for name, value in arguments.items()})
    if not isinstance(found, Comparison):
        raise TypeError(f"{function.__name__} returned {found!r}; return a comparison, such as at_most(...)")
    return found


def _rebuilt(name: str, value: Any) -> Any:
    if isinstance(value, Data) and name == "data":
        return value
    return _REBUILD[name](plain(value)) if name in _REBUILD else plain(value)


def witness(function: Probe, arguments: dict[str, Any]) -> dict[str, Any]:
    """The record of a violation, with the code that recomputes it."""
    name, stored = _name(function), plain(arguments)
    lines = "".join(f"    {key}={value!r},\n" for key, value in stored.items())
    snippet = f"from widelimit.checks import replay\n\nprint(replay(\n    {name!r},\n{lines}))"
    if not function.__module__.startswith(("widelimit.", "__main__")):
        snippet = f"import {function.__module__}\n{snippet}"
    return {"probe": name, "arguments": stored, "snippet": snippet}


def find_probe(name: str) -> Probe:
    """The registered probe of this name. Nothing else can be reached from a stored witness."""
    if name not in PROBES:
        raise InputError(f"No probe is called {name!r}; import the module that defines it, or run the check again.")
    return PROBES[name]
