"""What the function classes accept, in the form that prompts, grammars and schemas are made from."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, get_args, get_origin

from reefsynth_library.functions.base import Arguments
from reefsynth_library.functions.places import Point
from reefsynth_library.quantity import Measure


@dataclass(frozen=True)
class Parameter:
    name: str
    description: str
    required: bool
    measure: Measure | None
    options: tuple[str, ...]
    form: Literal["quantity", "choice", "place", "flag", "kind", "text"]


@cache
def parameters(function: type[Arguments]) -> tuple[Parameter, ...]:
    """A function's parameters, the required ones first."""
    found = []
    for name, field in function.model_fields.items():
        if name != "function":
            parts = list(_parts(field.annotation))
            options = tuple(option for part in parts if get_origin(part) is Literal for option in get_args(part))
            measure = function.measure(name)
            form: Any = "place" if Point in parts else "flag" if bool in parts else "choice" if options else "text"
            form = "quantity" if measure else "kind" if "kind" in (*field.metadata, *parts) else form
            found.append(Parameter(name, field.description or "", field.is_required(), measure, options, form))
    return tuple(sorted(found, key=lambda parameter: not parameter.required))


def summary(function: type[Arguments]) -> str:
    return inspect.cleandoc(function.__doc__ or "")


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    if get_origin(annotation) is not Literal:
        for part in get_args(annotation):
            yield from _parts(part)
